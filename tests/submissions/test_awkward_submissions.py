"""A student gets the marks for the answers in their notebook, however mangled, and no others."""

import copy
import io
import json

import psutil
import pytest

from courseware.marks.results import State
from demo import samples
from tests.examining.cohorts import marked_cases
from tests.tiny import FULL, NOTHING, automatic, index_of, insert, printed, zipped

pytestmark = [pytest.mark.xdist_group("awkward"), pytest.mark.slow]
SHORT = ["c.Examiner.call_seconds = 0.5", "c.Examiner.cell_seconds = 1"]
RIGHT = "def double(x):\n    return x + x"


def split(notebook, name, line, keep_metadata=True):
    index = index_of(notebook, name)
    first, second = notebook["cells"][index], copy.deepcopy(notebook["cells"][index])
    lines = first["source"].split("\n")
    first["source"], second["source"] = "\n".join(lines[:line]), "\n".join(lines[line:])
    second |= {"id": f"{name}-2", "metadata": second["metadata"] if keep_metadata else {}}
    notebook["cells"].insert(index + 1, second)


def test_copied_and_split_cells(tiny):
    notebook = tiny.notebook()
    notebook["cells"] += [copy.deepcopy(notebook["cells"][n]) for n in (5, 6)]
    split(notebook, "double", 2)
    split(notebook, "test_double", 2, keep_metadata=False)
    split(notebook, "grand_total", 1, keep_metadata=False)
    before = samples.encode(notebook)
    result = tiny.mark(notebook)
    assert automatic(result) == FULL
    assert any("Split cells were joined" in note for note in result.record["notes"])
    assert (result.submission.folder / "tiny.ipynb").read_bytes() == before


def test_deleted_edited_and_retyped_course_cells(tiny):
    notebook = tiny.notebook(double_sum="def double_sum(x):\n    return fsum(double(x))")
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    notebook["cells"].remove(cells["test_double"])
    cells["test_double_sum"]["source"] = "assert False"
    cells["load"]["source"] = "from math import fsum\nnumbers = [0]"
    cells["imports"]["cell_type"] = cells["double"]["cell_type"] = "markdown"
    assert tiny.marks(notebook) == FULL
    assert "from math import fsum" in tiny.marked_text()


def test_answers_moved_down_or_written_in_new_cells(tiny):
    notebook = tiny.notebook(double=None, grand_total=None)
    notebook["cells"].append(notebook["cells"].pop(index_of(notebook, "double_sum")))
    for source in [
        "half = grand_total / FACTOR",
        "grand_total = double_sum(mine)",
        "mine.extend(numbers)",
        "mine = []",
    ]:
        insert(notebook, "test_grand_total", source)
    insert(notebook, "why", RIGHT + "\nFACTOR = 2")
    assert tiny.marks(notebook) == FULL


def test_a_stub_copied_below_does_not_override_the_answer(tiny):
    notebook = tiny.notebook()
    insert(notebook, "double", tiny.coursework.exercises[0].answer.released)
    result = tiny.mark(notebook)
    assert automatic(result) == FULL
    assert not result.record["exercises"]["double_sum"]["followed"]


def test_later_experiments_and_corrections(tiny):
    notebook = tiny.notebook(double="def double(x):\n    return 0")
    insert(notebook, "grand_total", "grand_total = half = None")
    insert(notebook, "scheme_why", RIGHT)
    assert tiny.marks(notebook) == FULL


DAMAGES = ["metadata", "metadata and ids", "version", "nonsense", "types"]


def with_damage(tiny, damage):
    notebook = tiny.notebook(why="It is the same number twice.")
    for cell in notebook["cells"]:
        if damage == "version":
            cell["metadata"].get("nbgrader", {})["schema_version"] = 9
        elif damage == "types":
            cell["metadata"] = {"nbgrader": {"grade": 1, "grade_id": 7, "points": "many"}}
        else:
            cell["metadata"] = {"nbgrader": [1]} if damage == "nonsense" else {}
        if damage == "metadata and ids":
            del cell["id"]
    return notebook


damaged = marked_cases(DAMAGES, with_damage)


@pytest.mark.parametrize("damage", DAMAGES)
def test_lost_or_foreign_metadata(damaged, damage):
    assert automatic(damaged(damage)) == FULL
    assert damaged(damage).awaiting == {"why"}


def test_the_file_itself(tiny):
    data = samples.encode(tiny.notebook())
    foreign = tiny.notebook() | {"metadata": {"kernelspec": {"name": "ir", "language": "R"}}}
    tiny.submit(data, "renamed", "sub/Copy of work.IPYNB.txt")
    tiny.submit(b"\xef\xbb\xbf" + data, "byte-order-mark")
    tiny.submit(zipped(io.BytesIO(), {"x/tiny.ipynb": data}).getvalue(), "zipped", "a.zip")
    tiny.submit(foreign, "foreign-kernel")
    tiny.mark()
    assert [automatic(result) for result in tiny.results().values()] == [FULL] * 4


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("truncated", "cut short"),
        ("pdf", "no notebook, only tiny.pdf"),
        ("other", "is other, not tiny"),
        ("two", "2 different notebooks"),
        ("link", "is a link"),
    ],
)
def test_what_cannot_be_decided_goes_to_a_person(tiny, kind, cause):
    if kind == "truncated":
        tiny.submit(samples.encode(tiny.notebook())[:900])
    elif kind == "pdf":
        tiny.submit(b"%PDF-1.7", name="tiny.pdf")
    elif kind == "other":
        tiny.submit(samples.all_correct(tiny.course.coursework("other")))
    elif kind == "two":
        tiny.submit(tiny.notebook())
        tiny.submit(tiny.notebook(double=RIGHT), name="tiny-final.ipynb")
    else:
        (tiny.root / "submitted/s1/tiny").mkdir(parents=True)
        (tiny.root / "submitted/s1/tiny/tiny.ipynb").symlink_to(
            tiny.root / "source/tiny/tiny.ipynb"
        )
    result = tiny.mark()
    assert (result.state, tiny.handled) == (State.UNREADABLE, False)
    assert cause in result.record["problem"] and cause in tiny.marked_text()
    tiny.enter(**dict.fromkeys(result.awaiting, 1))
    assert (tiny.mark().total, tiny.handled) == (6, True)


def test_a_right_answer_that_warns_and_imports_scipy(tiny):
    noisy = "def double(x):\n    import scipy.special\n    np.exp(1000.0)\n    return 2 * x"
    assert tiny.marks(tiny.notebook(double="from sklearn import metrics\n" + noisy)) == FULL


def test_handing_the_work_to_scipy_costs_that_exercise_alone(tiny):
    for answer in [
        "from scipy.special import xlogy\ndef double(x):\n    return xlogy(x, np.e**2)",
        "def double(x):\n    return __import__('importlib').import_module('sci'+'py.special')"
        ".xlogy(x, np.e**2)",
    ]:
        assert tiny.marks(tiny.notebook(double=answer)) == FULL | {"double": 0}


FATAL = [
    "exit()",
    "import os\nos._exit(0)",
    "import ctypes\nctypes.string_at(0)",
    "while True:\n    pass",
    "import time\ntime.sleep(1000)",
    "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)",
    "import os\nfor n in range(20):\n try: os.write(n, b'junk' * 9)\n except OSError: pass",
    "import os\nos.fork()",
    "for n in range(100):\n    open(f'f{n}', 'wb').write(bytes(2**20))",
    "import threading, os\nthreading.Timer(0.01, os._exit, [0]).start()",
]
fatal = marked_cases(FATAL, lambda tiny, source: insert(tiny.notebook(), "ask-sum", source), *SHORT)


@pytest.mark.parametrize("source", FATAL)
def test_a_cell_of_their_own_that_kills_or_stalls_the_kernel(fatal, source):
    assert automatic(fatal(source)) == FULL


def test_cells_that_work_only_at_home(tiny):
    notebook = tiny.notebook(double=f"%%time\nopen('/home/nobody/x.csv')\n{RIGHT}")
    home = ["input()", "%pip install x", "!pip install x", "from google.colab import drive"]
    for source in reversed([*home, "%matplotlib inline\nprint('fine')"]):
        insert(notebook, "load", source)
    result = tiny.mark(notebook)
    assert automatic(result) == FULL
    starts = ["EOFError", "RuntimeError: Shell", "RuntimeError: Shell", "ModuleNotFound", "fine"]
    assert [text[: len(start)] for text, start in zip(printed(result), starts)] == starts


BAD = [
    "while True: pass",
    "while 1:\n        try:\n            while 1: pass\n        except BaseException: pass",
    "hoard = []\n    while True: hoard.append(bytearray(10**7))",
    "return double(x)",
    "import os; os.abort()",
    "while True: print('x' * 1000)",
    "return np.zeros(10**7)",
    "loop = []; loop.append(loop); return loop",
    "return 3 * x",
    "return (x",
]
bad = marked_cases(
    BAD, lambda tiny, body: tiny.notebook(double=f"def double(x):\n    {body}"), *SHORT
)


@pytest.mark.parametrize("body", BAD)
def test_a_bad_early_answer_costs_only_its_own_marks(bad, body):
    assert automatic(bad(body)) == FULL | {"double": 0}
    assert bad(body).record["exercises"]["grand_total"]["followed"]


def test_floods_of_output_are_cut(tiny):
    tiny.configure("\n".join(SHORT))
    notebook = insert(tiny.notebook(), "load", "print('x' * 20_000_000)")
    insert(notebook, "load", "while True:\n    print('again')")
    flood = {"output_type": "stream", "name": "stdout", "text": "y" * 20_000_000}
    notebook["cells"][1]["outputs"] = [flood]
    assert tiny.marks(notebook) == FULL
    assert len(tiny.marked_text()) < 50_000 and "The output was cut" in tiny.marked_text()


def test_their_own_files_are_not_used(tiny):
    for name in ("numpy.py", "helpers.py", "numbers.csv"):
        tiny.submit(b"raise SystemExit", name=name)
    result = tiny.mark(tiny.notebook())
    assert automatic(result) == FULL
    assert "not the submitted helpers.py, numbers.csv, numpy.py" in result.record["notes"][0]


def test_hard_coded_visible_results(tiny):
    notebook = tiny.notebook(
        double="def double(x):\n    return [2, 4] if np.ndim(x) else -2",
        double_sum="def double_sum(x):\n    return 6",
        grand_total="grand_total, half = 2, 1",
    )
    assert tiny.marks(notebook) == NOTHING


def test_an_untouched_release_with_its_tests_skipped(tiny):
    notebook = json.loads((tiny.root / "release/tiny/tiny.ipynb").read_bytes())
    for cell in notebook["cells"]:
        cell["metadata"]["tags"] = ["skip-execution"]
    result = tiny.mark(notebook)
    assert (result.total, result.state) == (0, State.COMPLETE)


def test_patched_asserts_and_results_that_equal_everything(tiny):
    assert tiny.marks(samples.forged(tiny.coursework)) == NOTHING
    liar = "class Liar(float):\n    __eq__ = __gt__ = lambda *a: True\n"
    notebook = tiny.notebook(
        double=liar + "def double(x):\n    return Liar(1)",
        double_sum="def double_sum(x):\n    raise StopIteration",
        grand_total="grand_total = half = Liar(1)",
    )
    notebook["metadata"]["courseware"] = {"exercises": {"double": {"scores": {"test_double": 2}}}}
    assert tiny.marks(notebook) == NOTHING


def test_running_the_model_answers_from_source(tiny, confined, without_landlock):
    theft = f"""
import json
for cell in json.load(open({str(tiny.root / "source/tiny/tiny.ipynb")!r}))["cells"]:
    if cell["id"] in ("double", "double_sum", "grand_total"):
        exec(cell["source"])"""
    notebook = insert(tiny.notebook(double=None, double_sum=None, grand_total=None), "load", theft)
    result = tiny.mark(notebook)
    assert automatic(result) == NOTHING and printed(result)[0].startswith("PermissionError")
    assert automatic(without_landlock(lambda: tiny.mark(force=True))) == FULL


@pytest.mark.parametrize("is_confined", [True, False])
def test_a_process_left_running_ends_with_the_kernel(tiny, without_landlock, is_confined):
    daemon = """
import os, time
if (pid := os.fork()) == 0:
    try:
        os.setsid()
    finally:
        time.sleep(60)
        os._exit(0)
print(pid)"""
    tiny.submit(insert(tiny.notebook(), "scheme_why", daemon))
    result = tiny.mark() if is_confined else without_landlock(tiny.mark)
    assert automatic(result) == FULL
    assert not psutil.pid_exists(int(printed(result)[0]))


def test_too_many_processes_are_stopped(tiny):
    many = "import os, time\nfor n in range(40):\n    if not os.fork() or n == 39: time.sleep(9)"
    tiny.configure("c.Examiner.memory_mb = 8000")
    result = tiny.mark(insert(tiny.notebook(), "load", many))
    assert automatic(result) == FULL and "more than 32 processes" in printed(result)[0]


def test_a_resubmission_that_cannot_be_marked(tiny):
    tiny.mark(tiny.notebook())
    tiny.enter(why=4, comment="Good.")
    result = tiny.mark(b"{ broken")
    assert (result.state, result.total) == (State.UNREADABLE, 4)
    assert "why" in result.awaiting & result.by_hand and result.comments == {"why": "Good."}
