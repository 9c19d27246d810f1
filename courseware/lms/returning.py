"""Name and wrap each student's feedback as their platform's importer needs it."""

import io
import zipfile
from itertools import starmap
from pathlib import PurePosixPath

from courseware.errors import CourseError
from courseware.lms.downloads import moodle_prefix
from courseware.lms.feedback_files import page_of
from courseware.lms.filling import Filled
from courseware.lms.roster import Roster
from courseware.marks.results import Result
from courseware.pages import feedback_page
from courseware.submissions.submission import UPLOAD

WHICH_MOODLE = """
No feedback zip was written. These are teams, and Moodle's versions read the number in a file's
name differently: the wrong one sends a team's feedback to members of another.
To find out, ask Moodle's administrator whether mod/assign/feedback/file/importziplib.php has a
function get_participant_mapping. If it has, use `--teams group`. If not, as in the first builds of
4.1 and before, use `--teams participant`. Or try one in a test course with two teams."""
MAY_BE_TEAMS = (
    "Only a worksheet shows whether these are teams, so the pages are not named for Moodle's "
    "importer. To upload them, give --worksheet here or to `collect`."
)
BY_HAND = "The platform cannot take these pages from a zip. Attach them by hand:"


def require_fit(teams: str | None, roster: Roster | None) -> None:
    if teams and not roster:
        raise CourseError("--teams needs Moodle's --worksheet, which says who is in each team.")
    if teams == "group" and roster and any(starmap(roster.is_own_copy, roster.students.items())):
        raise CourseError(
            "This download has a copy for each member and no team's number, as an older "
            "Moodle gives. Use `--teams participant`."
        )


def is_from_moodle(results: list[Result]) -> bool:
    return any(r.submission.receipt and r.submission.receipt.platform == "moodle" for r in results)


def entry_names(
    filled: Filled, results: list[Result], roster: Roster | None, teams: str | None, is_known: bool
) -> dict[str, list[str]] | None:
    """The names in the zip for each student's page. None for teams, until `teams` is given.

    `is_known` says that a worksheet has shown whether these are teams.
    """
    receipts = [receipt for result in results if (receipt := result.submission.receipt)]
    if not (roster.has_teams if roster else any(receipt.team for receipt in receipts)):
        teams = None
    elif not teams:
        return None
    names: dict[str, list[str]] = {s: [] for s in filled.exported if s in filled.with_page}
    if teams == "participant":
        for given in filled.given.values():
            if given.student in names and given.prefix:
                names[given.student].append(f"{given.prefix}feedback.html")
        return names
    for student in names:
        receipt = filled.exported[student].submission.receipt
        if receipt and receipt.platform != "moodle":
            names[student] = _for_canvas(filled.exported[student])
        elif receipt:
            names[student] = [f"{receipt.prefix if is_known else student + '_'}feedback.html"]
        elif not student.startswith(("moodle-", "canvas-")):
            names[student] = [] if teams else [f"{student}_feedback.html"]
        elif student.startswith("moodle-") and not teams:  # put there by hand
            names[student] = [f"{moodle_prefix('', student.removeprefix('moodle-'))}feedback.html"]
    return names


def left_out(filled: Filled, names: dict[str, list[str]] | None) -> list[str]:
    """The pages that may go, but for which the platform's importer has no name."""
    results = [filled.exported[student] for student, some in (names or {}).items() if not some]
    return [f"{r.label}: {page_of(r).relative_to(r.submission.course.root)}" for r in results]


def _for_canvas(result: Result) -> list[str]:
    """The name for a page on Canvas, which must be of the same kind as the student's upload."""
    receipt, folder = result.submission.receipt, result.submission.folder / UPLOAD
    assert receipt
    sent = [receipt.upload] if receipt.upload else [path.name for path in folder.glob("*")]
    kinds = {PurePosixPath(name).suffix.lower() for name in sent}
    fits = receipt.prefix and len(kinds) == 1 and kinds <= {".ipynb", ".zip", ".html", ".htm"}
    return [f"{receipt.prefix}feedback{kinds.pop()}"] if fits else []


def wrapped(name: str, result: Result, page: bytes) -> bytes:
    if name.endswith(".ipynb"):
        return feedback_page.as_notebook(result)
    if not name.endswith(".zip"):
        return page
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        add(archive, "feedback.html", page)
    return buffer.getvalue()


def add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    entry = zipfile.ZipInfo(name)  # undated, so that the same feedback gives the same file
    entry.external_attr = 0o100644 << 16
    archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
