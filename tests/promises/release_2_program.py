"""A lecturer's program that uses each public name of version 2. Run it in the stored course.

It changes only as CHANGELOG.md tells users to change theirs.
"""

import inspect
from pathlib import Path

from courseware import cli, files
from courseware.build import build
from courseware.collect import collect
from courseware.course import Course
from courseware.errors import CourseError, MachineFault, Unmarkable
from courseware.explain import explain
from courseware.export import export
from courseware.feedback import feedback
from courseware.init import init
from courseware.mark import mark
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.results import cohort
from courseware.model.coursework import Coursework, Json, Role
from courseware.plugin import AnyNotebook, Examine
from courseware.prove import prove
from courseware.report import report
from courseware.review import enter, review
from courseware.submissions.submission import Submission
from courseware.text.spreadsheet import encode

course = Course(Path.cwd())
build(course, names=["tiny"])
coursework: Coursework = course.coursework("tiny")
assert sum(cell.role is Role.TEST for cell in coursework.cells) == 4

submission = Submission(course, coursework, "moodle-2")
outcome: Json = read_marked(submission)["metadata"]["courseware"]["exercises"]["double"]
assert sum(outcome["scores"].values()) == outcome["slip"]["marks"] == 1.5

notebook = (submission.folder / "tiny.ipynb").read_bytes()
files.write_all(Path("download"), {"tiny.ipynb": notebook})
assert files.read_all(Path("download")) == {"tiny.ipynb": notebook}
try:
    collect(course, "tiny", download=Path("download/tiny.ipynb"), worksheet=None)
except (MachineFault, Unmarkable):
    raise
except CourseError as error:
    assert "zip" in str(error)
else:
    raise AssertionError("A notebook was taken for a download.")

assert mark(course, "tiny", jobs=1, force=False, scheduler=None)
enter(course, "tiny", "moodle-4", "why", "Marker 1", items=[2], comment="Half of it.")
assert feedback(course, "tiny") and report(course, "tiny")
assert explain(course, "tiny", "moodle-2", exercise="1")
assert export(course, "tiny", Path("again"), worksheet=None, column=None, teams=None)
assert cli.main(["report", "tiny"]) == 0
with open_gradebook(course) as gradebook:
    assert gradebook.book.find_submission("tiny", "moodle-4").score == 10
totals = [[r.submission.student, f"{r.total:g}"] for r in cohort(course, coursework)]
files.write(Path("totals.csv"), encode(totals))

init(Path("another"), empty=True)
assert prove(Course(Path("another")), names=["example"])

# These two serve until they are stopped, or are called by nbgrader.
inspect.signature(review).bind(course, "tiny", port=8765, markers=["Marker 1"])
assert Examine.preprocess and AnyNotebook.from_filename
