"""One assignment with all that tests do in nbgrader, marked by it and by us."""

import copy
import json
import shutil

import pytest

from courseware import files
from courseware.build import build
from courseware.course import Course
from courseware.feedback import feedback
from courseware.mark import mark
from courseware.marks.marked_files import read_marked
from courseware.marks.results import cohort
from tests.course import ordinary, stock
from tests.tiny import cell, graded

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ordinary-features")]
CONFIG = """
c.IncludeHeaderFooter.header = "source/top.ipynb"
c.IncludeHeaderFooter.footer = "source/end.ipynb"
c.ClearSolutions.begin_solution_delimeter = "ANSWER FROM"
c.ClearSolutions.end_solution_delimeter = "ANSWER TO"
c.ClearHiddenTests.begin_test_delimeter = "HIDE FROM"
c.ClearHiddenTests.end_test_delimeter = "HIDE TO"
c.Autograde.exclude_overwriting = {"lab": ["editable.py"]}
c.IgnorePattern.enabled, c.IgnorePattern.pattern = True, "^chatter"
c.Examiner.barred_packages = ["scipy", "sklearn"]
c.Examiner.allow_unconfined = True
"""
# By id: the model answer, a wrong one, and the tests of it, which are worth 2 each.
WORK = {
    "table": (
        "table = pd.read_csv('data/points.csv').rename(columns={'y': 'height'})",
        "table = pd.read_csv('data/points.csv')",
        ["assert list(table.columns) == ['x', 'height']", "rows = len(table); assert rows == N"],
    ),
    "a-class": (
        "class Empty(Exception): pass\nclass Stack(list):\n    def top(self):\n"
        "        if not self: raise Empty\n        return self[-1]",
        "class Empty(Exception): pass\nclass Stack(list):\n    def top(self): return self[-1]",
        [
            "assert Stack([1, rows]).top() == 3",
            "try:\n    Stack().top()\nexcept Empty:\n    pass\nelse:\n    assert False",
        ],
    ),
    "evens": (
        "def evens(n):\n    yield from range(0, n, 2)\ndef unique(xs):\n    return set(xs)",
        "def evens(n):\n    return [0, 2]\ndef unique(xs):\n    return set(xs)",
        [
            "assert unique(evens(4)) == {0, 2}\n# HIDE FROM\n"
            "print('secret', 31337)\nassert len(list(evens(31337))) == 15669, 'secret'\n# HIDE TO",
            "assert next(evens(2)) == 0",
        ],
    ),
    "greet": (
        "def greet():\n    print(unique('a'), input())",
        "def greet():\n    print({'a'}, input())",
        [
            "from unittest.mock import patch\n"
            "with patch('__main__.unique') as spy, patch('builtins.input', lambda: 'x'):\n"
            "    greet()\nspy.assert_called_once()",
            "import inspect\nassert 'unique' in inspect.getsource(greet)",
        ],
    ),
    "axes": (
        "ax = plt.subplots()[1]\nax.plot([1, 2])\nax.set_xlabel('x')",
        "ax = plt.subplots()[1]\nax.plot([1, 2])",
        ["assert ax.get_xlabel() == 'x'", "assert len(ax.lines) == 1 and not plt.get_fignums()"],
    ),
    "fit": (
        "from scipy import stats\nfrom sklearn.linear_model import LinearRegression\n"
        "fit = LinearRegression().fit([[0], [1]], [0, stats.norm.cdf(0)])",
        "from sklearn.linear_model import Ridge\nfit = Ridge().fit([[0], [1]], [0, 1])",
        ["assert abs(fit.coef_[0] - 0.5) < 1e-9"],
    ),
    "score": (
        "score = 2",
        "score = 0.5",
        [
            "score", "score;", "np.float64(score)", "score > 1", "-score", "str(score)",
            "print(score)", "float('nan') * score", "int(score)",
            "if score < 2: print('too low', file=sys.stderr)",
            "print('chatter', score, file=sys.stderr)",
        ],
    ),
    "shell": (
        "!echo saved > data/out.txt\nlines = !cat data/points.csv",
        "!echo lost > data/out.txt\nlines = []",
        ["assert len(lines) == 4", "%%time\nassert os.environ['NBGRADER_EXECUTION'] and lines"],
    ),
}  # fmt: skip
SECOND = {
    "own": (
        "from editable import LEVEL\nfrom fixed import SAFE\nword = 'mine'",
        "from editable import LEVEL\nfrom fixed import SAFE\nword = ''",
        ["assert SAFE and word == 'mine'", "assert 'sav' in open('data/out.txt').read()", "LEVEL"],
    ),
}  # fmt: skip
IMPORTS = "%matplotlib inline\nimport os, sys, numpy as np, pandas as pd, matplotlib.pyplot as plt"


def cells_for(work):
    for name, (model, _, tests) in work.items():
        yield cell(name, f"# ANSWER FROM\n{model}\n# ANSWER TO", solution=True)
        yield from (graded(f"{name}-{n}", 2, test) for n, test in enumerate(tests))


def answers(which):
    return {name: texts[which] for name, texts in (WORK | SECOND).items()}


def lay_out(root):
    given = [cell("imports", IMPORTS), cell("raises", "N = 3\n1 / 0", locked=True)]
    task = cell("task", "Explore.", "markdown", task=True, locked=True, points=3)
    words = cell("words", "Model words.", "markdown", solution=True, grade=True, points=1)
    for path, cells in {
        "top": [cell("name", "NAME = ''")],
        "end": [graded("footer", 1, "assert NAME == ''")],
        "lab/A first": [*given, *cells_for(WORK), words, task],
        "lab/b.second": list(cells_for(SECOND)),
    }.items():
        ordinary.write_notebook(root / "source" / f"{path}.ipynb", cells)
    beside = {"data/points.csv": b"x,y\n1,2\n3,4\n5,6\n", "fixed.py": b"SAFE = True"}
    files.write_all(root / "source/lab", beside | {"editable.py": b"LEVEL = 2"})
    (root / "nbgrader_config.py").write_text(CONFIG)


def find(notebook, id_):
    return next(one for one in notebook["cells"] if one["id"] == id_)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    root, theirs = tmp_path_factory.mktemp("ours"), tmp_path_factory.mktemp("stock") / "course"
    lay_out(root)
    shutil.copytree(root, theirs)
    ordinary.spare_solutions(root, "lab")
    build(Course(root))
    own = {"own": "from editable import LEVEL\nfrom fixed import SAFE\nfrom lib.mine import word"}
    right = ordinary.answered(root, answers(0) | own | {"words": "Mine."}, "lab")
    right["A first.ipynb"]["cells"].append(cell("prying", "print(*In, sep='\\n')"))
    right |= {"lib/mine.py": b"word = open('my.txt').read()", "my.txt": b"mine"}
    right |= {"editable.py": b"LEVEL = 1.5", "fixed.py": b"SAFE = False"}
    wrong = ordinary.answered(root, answers(1) | {"table-0": "pass"}, "lab")
    find(wrong["A first.ipynb"], "name")["source"] = "NAME = 'changed'"
    del wrong["b.second.ipynb"]
    for student, contents in {"right": right, "wrong": wrong}.items():
        for course in (root, theirs):
            ordinary.submit(course, student, copy.deepcopy(contents), "lab")
    stock.run(theirs, "lab", "lab/right", "lab/wrong")
    course = Course(root)
    assert mark(course, "lab")
    return (
        course,
        theirs,
        {r.submission.student: r for r in cohort(course, course.coursework("lab"))},
    )


def test_the_marks_are_nbgraders_cell_for_cell(marked):
    course, theirs, _ = marked
    ours = stock.marks(course.root, "lab")
    assert ours == stock.marks(theirs, "lab")
    short = {cell: score for cell, score in ours["right"].items() if score not in (1, 2)}
    assert short == {"A first/words": None, "A first/task": None, "b.second/own-2": 1.5}
    scores = [ours["wrong"][f"A first/score-{n}"] for n in range(11)]
    assert scores == [0.5, 2, 2, 2, 2, 2, 2, 2, 0, 0, 2]


def test_the_release_has_nbgraders_cells(marked):
    for name in ("A first", "b.second"):
        paths = [root / f"release/lab/{name}.ipynb" for root in (marked[0].root, marked[1])]
        ours, theirs = (json.loads(path.read_bytes())["cells"] for path in paths)
        assert ours == theirs and "31337" not in str(ours)


def test_a_hidden_test_reaches_staff_alone(marked):
    course, _, results = marked
    verdict = results["wrong"].record["exercises"]["A first/evens"]["verdicts"]["A first/evens-0"]
    assert "15669" in verdict["detail"] and "A hidden case failed" in verdict["message"]
    feedback(course, "lab")
    for student, result in results.items():
        page = next((course.feedback / student).rglob("lab.html")).read_text()
        outputs = str([one.get("outputs") for one in read_marked(result.submission)["cells"]])
        assert not any(word in page + outputs for word in ("31337", "15669", "secret"))
        assert ("assert unique(evens(4))" in outputs) == (student == "right")


def test_each_notebook_is_stored_apart_and_read_as_one(marked):
    course, _, results = marked
    parts = [
        json.loads(p.read_bytes()) for p in sorted(course.autograded.glob("right/lab/*.ipynb"))
    ]
    assert [sum("own" in c["metadata"] for c in part["cells"]) for part in parts] == [1, 0]
    ids = [one["id"] for one in read_marked(results["right"].submission)["cells"]]
    known = [one.id for one in course.coursework("lab").cells]
    assert [id_ for id_ in ids if id_ in known] == known and len(set(ids)) == len(ids)
    assert "b.second.ipynb was not handed in" in results["wrong"].record["notes"][0]
