"""What nbgrader's exchange needs, to return our pages on a JupyterHub."""

import secrets

from courseware import files
from courseware.marks.results import Result
from courseware.submissions.submission import SECRET, TIMESTAMP, copy_stamps

MAX_PAGES = 20  # for notebooks under a student's own names


def prepare(result: Result) -> None:
    """Complete the folder of a page that has just been written, for `release_feedback`."""
    submission, coursework = result.submission, result.submission.coursework
    if submission.receipt:  # it came from a platform, and goes back there
        return
    folder = submission.course.feedback / submission.student / coursework.name
    copy_stamps(submission, folder)
    # A student fetches one page for each notebook that they sent, by that notebook's name.
    names = set(coursework.notebooks)
    if (submission.folder / SECRET).exists():
        names.update(sorted(path.stem for path in submission.folder.glob("*.ipynb"))[:MAX_PAGES])
    page = (folder / f"{coursework.name}.html").read_bytes()
    for old in list(folder.glob("*.html")):
        if old.stem not in {coursework.name, *names}:
            old.unlink()
    files.write_all(folder, {f"{name}.html": page for name in names})
    # One folder without these, such as emailed work's, stops nbgrader releasing the others.
    for name, stand_in in {TIMESTAMP: "", SECRET: secrets.token_hex(64)}.items():
        if not (folder / name).exists():
            files.write(folder / name, stand_in.encode())
