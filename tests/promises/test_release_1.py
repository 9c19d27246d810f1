import csv
import io
import zipfile
from pathlib import Path

import pytest

from courseware import cli, files
from courseware.course import Course
from courseware.examining.hosts import Job, examine
from courseware.marks.results import State
from courseware.submissions.locating import find_notebook
from tests.tiny import ROOT, Tiny

STORED = zipfile.ZipFile(Path(__file__).with_name("release-1.zip"))


def rows(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def graded_rows(data):
    """Earlier versions also sent back the rows that they did not mark."""
    headings, *others = rows(data)
    return [row for row in others if row[headings.index("Grade")]]


@pytest.mark.slow
def test_the_stored_course_keeps_its_totals_and_comments(tmp_path, monkeypatch):
    STORED.extractall(tmp_path)
    monkeypatch.chdir(root := tmp_path / "course")
    tiny, expected = Tiny(root), graded_rows(STORED.read("course/upload/grades.csv"))
    comments = {"moodle-1": "Clear and complete.", "moodle-2": "Consider $x = 0$."}
    comments |= {"moodle-4": "Nothing was written here.", "moodle-5": "Marked from the PDF."}
    Course(root)  # which migrates it
    gradebook = (root / "gradebook.db").read_bytes()
    assert cli.main(["report", "tiny"]) == cli.main(["feedback", "tiny"]) == 0
    assert (root / "gradebook.db").read_bytes() == gradebook, "reading marks wrote something"

    for words in ["report tiny", "build", "mark tiny", "mark tiny --force"]:
        assert cli.main(words.split()) == 0
        assert cli.main("export tiny --worksheet grades.csv --out again".split()) == 0
        assert graded_rows((root / "again/grades.csv").read_bytes()) == expected, words
        results = tiny.results()
        assert {result.state for result in results.values()} == {State.COMPLETE}
        assert {s: r.comments["why"] for s, r in results.items() if r.comments} == comments
        with zipfile.ZipFile(root / "again/tiny-feedback.zip") as archive:
            pages = "".join(archive.read(name).decode() for name in archive.namelist())
        assert all(comment[:8] in pages for comment in comments.values())
    assert (
        files.read_all(root / "submitted").items()
        <= {
            name.removeprefix("course/submitted/"): STORED.read(name) for name in STORED.namelist()
        }.items()
    )


COURSE = Course(ROOT)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["coursework9", "coursework10"])
def test_an_old_notebook_earns_full_marks_and_no_blame(name):
    coursework, file = COURSE.coursework(name), f"{name}.ipynb"
    found, _ = find_notebook({file: STORED.read(f"solved/{file}")}, coursework, [])
    marked = examine(Job(coursework, COURSE.settings.limits, [], True, found.pieces, found.notes))
    record = marked["metadata"]["courseware"]
    scores = [s for outcome in record["exercises"].values() for s in outcome["scores"].values()]
    assert sum(filter(None, scores)) == pytest.approx(85) and scores.count(None) in (2, 3)
    assert record["notes"] == [] and not any(c["metadata"].get("own") for c in marked["cells"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["coursework9", "coursework10"])
def test_an_old_notebook_runs_beside_the_new_helpers(name, tmp_path):
    import nbclient
    import nbformat

    files.write_all(tmp_path, COURSE.coursework(name).files)
    notebook = nbformat.reads(STORED.read(f"solved/{name}.ipynb").decode(), as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    summary = "".join(output.text for output in notebook.cells[-1].outputs)
    assert "✓" in summary and "✗" not in summary
