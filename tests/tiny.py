"""A tiny course, for the tests in which the real notebooks would add only time."""

import json
import zipfile
from pathlib import Path

from courseware import files
from courseware.course import Course
from courseware.mark import mark
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.results import cohort
from demo import samples

ROOT = Path(__file__).parents[1]
CONFIG = """
c.Examiner.call_seconds = 1
c.Examiner.cell_seconds = 2
c.Examiner.memory_mb = 400
c.Examiner.scratch_mb = 5
c.Examiner.allow_unconfined = True
c.Examiner.slip_share = 0
"""
FULL = {"double": 3, "double_sum": 4, "grand_total": 5}
NOTHING = dict.fromkeys(FULL, 0)


def cell(name, source, cell_type="code", tags=(), **flags):
    made = samples.code_cell(source.strip("\n")) | {"id": name, "cell_type": cell_type}
    if cell_type != "code":
        del made["outputs"], made["execution_count"]
    if flags:
        defaults = {"grade": False, "locked": False, "solution": False, "task": False}
        made["metadata"]["nbgrader"] = {"grade_id": name, "schema_version": 3, **defaults, **flags}
    if tags:
        made["metadata"]["tags"] = list(tags)
    return made


def graded(name, points, source):
    return cell(name, source, grade=True, locked=True, points=points)


def solution(text, indent=""):
    return f"{indent}### BEGIN SOLUTION\n{text}\n{indent}### END SOLUTION"


def source_cells():
    """Some tests use `checks` and some plain asserts, since the examiner must know neither."""
    return [
        cell("intro", "# A tiny coursework\n\nIt's about doubling: $y = 2x$.", "markdown"),
        cell("imports", "import checks\nimport helpers\nimport numpy as np", locked=True),
        cell("load", "numbers = helpers.load()\nprint(len(numbers))", locked=True),
        cell("show", "print('illustrated')", tags=["illustration"], locked=True),
        cell(
            "ask-double",
            "### Exercise 1: doubling (3 marks)\n\nFind $2x$.",
            "markdown",
            locked=True,
        ),
        cell(
            "double",
            'def double(x):\n    """Twice x."""\n'
            + solution("    model_only = 2 * x\n    return model_only", "    "),
            solution=True,
        ),
        graded(
            "test_double",
            2,
            """
@checks.criterion("double")
def _test(check):
    check.call(double, np.array([1, 2])).equals([2, 4])
    ### BEGIN HIDDEN TESTS
    check.hide()
    check.call(double, np.array([31337, 5, 6])).equals([62674, 10, 12])
    ### END HIDDEN TESTS""",
        ),
        graded(
            "test_double-negative",
            1,
            """
assert double(-1) == -2
### BEGIN HIDDEN TESTS
np.testing.assert_allclose(double(-31337), -62674)
### END HIDDEN TESTS""",
        ),
        cell("ask-sum", "### Exercise 2: a sum (4 marks)", "markdown"),
        cell(
            "double_sum",
            "def double_sum(x):\n" + solution("    return np.sum(double(x))", "    "),
            solution=True,
        ),
        graded(
            "test_double_sum",
            4,
            """
assert double_sum(np.array([1, 2])) == 6
### BEGIN HIDDEN TESTS
assert double_sum(np.array([31337, 1])) == 62676
### END HIDDEN TESTS""",
        ),
        cell("ask-total", "### Exercise 3: the total (5 marks)", "markdown"),
        cell(
            "grand_total",
            solution("grand_total = double_sum(numbers)\nhalf = grand_total / 2"),
            solution=True,
        ),
        graded(
            "test_grand_total",
            5,
            """
assert grand_total > half > 0
### BEGIN HIDDEN TESTS
assert (grand_total, half) == (2468, 1234)
### END HIDDEN TESTS""",
        ),
        cell("ask-picture", "### Exercise 4: a picture (2 marks)", "markdown"),
        cell(
            "picture",
            "# Draw it.\n"
            + solution("import matplotlib.pyplot as plt\n\nplt.plot([0, grand_total]);"),
            solution=True,
            grade=True,
            points=2,
        ),
        cell("ask-why", "### Exercise 5: why? (5 marks)", "markdown"),
        cell(
            "why",
            "**Your answer:**\n\n=== BEGIN SOLUTION ===\nBecause $x+x=2x$.\n=== END SOLUTION ===",
            "markdown",
            solution=True,
            grade=True,
            points=5,
        ),
        cell(
            "scheme_why",
            "By a person.\n=== BEGIN MARK SCHEME ===\nSecret scheme\n=== END MARK SCHEME ===",
            "markdown",
            task=True,
            locked=True,
            points=0,
        ),
    ]


def write_source(root, cells, name="tiny"):
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
    notebook |= {"nbformat": 4, "nbformat_minor": 5}
    files.write(root / "source" / name / f"{name}.ipynb", samples.encode(notebook))


def lay_out(root):
    write_source(root, source_cells())
    other = [
        cell("triple", "def triple(x):\n" + solution("    return 3 * x", "    "), solution=True),
        graded("test_triple", 1, "assert triple(2) == 6"),
    ]
    write_source(root, other, "other")
    folder = root / "source" / "tiny"
    (folder / "numbers.csv").write_text("1000\n200\n34\n")
    (folder / "helpers.py").write_text(
        "import numpy as np\n\n\ndef load():\n    return np.loadtxt('numbers.csv')\n"
    )
    (root / "nbgrader_config.py").write_text((ROOT / "nbgrader_config.py").read_text() + CONFIG)


def index_of(notebook, name):
    return next(n for n, found in enumerate(notebook["cells"]) if found.get("id") == name)


def insert(notebook, after, source, cell_type="code"):
    new = cell("own", source, cell_type)
    del new["id"]
    notebook["cells"].insert(index_of(notebook, after) + 1, new)
    return notebook


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, samples.encode(data) if isinstance(data, dict) else data)
    return path


class Tiny:
    def __init__(self, root):
        self.root = root

    @property
    def course(self):
        return Course(self.root)

    @property
    def coursework(self):
        return self.course.coursework("tiny")

    def notebook(self, **answers):
        """Right answers, but for those given. None leaves the stub."""
        coursework = self.coursework
        answers = samples.model_answers(coursework) | {"picture": None} | answers
        answers["double"] = answers["double"] and answers["double"].replace("model_only", "y")
        return samples.notebook(coursework, {k: v for k, v in answers.items() if v is not None})

    def submit(self, notebook, student="s1", name="tiny.ipynb"):
        data = samples.encode(notebook) if isinstance(notebook, dict) else notebook
        files.write(self.root / "submitted" / student / "tiny" / name, data)

    def mark(self, notebook=None, **options):
        if notebook is not None:
            self.submit(notebook)
        self.handled = mark(self.course, "tiny", **options)
        return self.results().get("s1")

    def results(self):
        course = self.course
        return {r.submission.student: r for r in cohort(course, course.coursework("tiny"))}

    def marks(self, notebook=None):
        return automatic(self.mark(notebook))

    def marked_text(self, student="s1"):
        return json.dumps(read_marked(self.results()[student].submission), ensure_ascii=False)

    def enter(self, student="s1", comment=None, **scores):
        """Do what formgrader does when a person enters marks."""
        with open_gradebook(self.course) as gradebook:
            notebook = gradebook.book.find_submission_notebook("tiny", "tiny", student)
            for grade in notebook.grades:
                if grade.name in scores:
                    grade.manual_score, grade.needs_manual_grade = scores[grade.name], False
            if comment:
                next(c for c in notebook.comments if c.name == "why").manual_comment = comment
            gradebook.commit()

    def configure(self, line):
        with open(self.root / "nbgrader_config.py", "a") as config:
            config.write(line + "\n")

    def edit_source(self, old, new):
        path = self.root / "source" / "tiny" / "tiny.ipynb"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))


def automatic(result):
    assert not result.record["problem"]
    return {e.id: result.score(e) for e in result.submission.coursework.exercises if e.tests}


def printed(result):
    """What each of the student's own cells gave, as text."""
    cells = [c for c in read_marked(result.submission)["cells"] if c["metadata"].get("own")]
    return [
        "".join("".join(o.get("text", o.get("traceback", ""))) for o in c["outputs"]).strip()
        for c in cells
    ]
