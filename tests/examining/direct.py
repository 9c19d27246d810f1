"""Mark one notebook with no build and no gradebook, which would take most of a test's time."""

from courseware.course import Course
from courseware.examining import hosts
from courseware.submissions.submission import Submission
from tests.course import ordinary
from tests.tiny import write_source

CONFIG = """
c.Examiner.allow_unconfined = True
c.Examiner.call_seconds = c.Examiner.cell_seconds = 60
"""


def job_for(root, way, cells, edits=(), own=(), config=""):
    """`edits` are the student's texts by cell id, and `own` their cells above all the others."""
    write_source(root, cells)
    ways = f"c.Build.ways = {{'tiny': '{way}'}}"
    (root / "nbgrader_config.py").write_text("\n".join([CONFIG, ways, config]))
    course = Course(root)
    coursework = course.coursework("tiny")
    texts = {c.id: c.source if c.role == "answer" else c.released for c in coursework.cells}
    sent = [one | {"source": (texts | dict(edits))[one["id"]]} for one in cells]
    added = [{"cell_type": "code", "source": source, "metadata": {}} for source in own]
    ordinary.submit(root, "s1", {"tiny.ipynb": {"cells": added + sent}}, "tiny")
    return Submission(course, coursework, "s1").job()


def surveyed(*arguments):
    return hosts.examine(job_for(*arguments).with_answers(model=True))["metadata"]["survey"]


def marked(*arguments, **keywords):
    """Return the outcomes by exercise, and what each of the student's own cells gave."""
    notebook = hosts.examine(job_for(*arguments, **keywords))
    hosts.stop_all()  # as `mark` does, so that no later test inherits a cold examiner
    record = notebook["metadata"]["courseware"]
    assert not record["problem"], record
    own = (cell["outputs"] for cell in notebook["cells"] if cell["metadata"].get("own"))
    texts = ["".join("".join(o.get("text", o.get("traceback", ""))) for o in each) for each in own]
    return record["exercises"], [text.strip() for text in texts]
