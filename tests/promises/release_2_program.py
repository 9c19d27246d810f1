"""A lecturer's program that uses each public name of version 2. Run it in the stored course.

It was written against that version, so it is never changed to suit a later one.
"""

import inspect
from dataclasses import replace
from pathlib import Path

from courseware.lms.spreadsheet import encode

from courseware import cli, files
from courseware.build import build
from courseware.collect import collect
from courseware.course import Course
from courseware.errors import CourseError, MarkerFault, Unmarkable
from courseware.examining import job
from courseware.examining.pool import local_jobs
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
from courseware.sandbox.confinement import why_unavailable
from courseware.sandbox.connection import Connection, Reply
from courseware.sandbox.nursery import Nursery
from courseware.submissions.submission import Submission

course = Course(Path.cwd())
build(course, names=["tiny"])
coursework: Coursework = course.coursework("tiny")
assert sum(cell.role is Role.TEST for cell in coursework.cells) == 4

submission = Submission(course, coursework, "moodle-2")
task = submission.job()
by_hand = job.Job(coursework, task.limits, task.secrets, True, task.pieces, notes=[])
for marked in (job.examine(task), job.examine(by_hand), read_marked(submission)):
    outcome: Json = marked["metadata"]["courseware"]["exercises"]["double"]
    assert sum(outcome["scores"].values()) == outcome["slip"]["marks"] == 1.5
answers = ["def double(x):\n    return x + x", "def double(x):\n    return x"]
for tried in (
    job.try_answers(by_hand, "double", answers, quick=True),
    job.examine(replace(by_hand, trial=("double", answers, True)))["outcomes"],
):
    assert [sum(outcome["scores"].values()) for outcome in tried] == [3, 0]

notebook = (submission.folder / "tiny.ipynb").read_bytes()
files.write_all(Path("download"), {"tiny.ipynb": notebook})
assert files.read_all(Path("download")) == {"tiny.ipynb": notebook}
try:
    collect(course, "tiny", download=Path("download/tiny.ipynb"), worksheet=None)
except (MarkerFault, Unmarkable):
    raise
except CourseError as error:
    assert "zip" in str(error)
else:
    raise AssertionError("A notebook was taken for a download.")

assert mark(course, "tiny", jobs=local_jobs(1, 400), force=False, scheduler=None)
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

nursery = Nursery()
files.write(nursery.folder / "files/empty.txt", b"")
secrets = None if why_unavailable() else [course.root]
connection = Connection(nursery, nursery.folder / "files", task.limits, secrets)
reply = connection.request(("calm",), 10)
assert isinstance(reply, Reply) and reply.error is None
connection.reset()
nursery.close()

# These two serve until they are stopped, or are called by nbgrader.
inspect.signature(review).bind(course, "tiny", port=8765, markers=["Marker 1"])
assert Examine.preprocess and AnyNotebook.from_filename
job.stop_all()
