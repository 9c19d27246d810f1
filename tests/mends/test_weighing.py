"""Which mends are shown and paid for. The answers are model-written, and run in this process."""

import sys
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from checks.edits.code import spliced
from checks.edits.repertoire import CONSTANT, FACTOR, OUT_BY_ONE, EditDoubt
from courseware.mends import bench
from courseware.mends.borrowing import borrowed
from courseware.mends.finding import MendWeigher, SearchTask, find
from courseware.mends.guide import Guide
from courseware.mends.idle import behind_right_results
from courseware.mends.program import Asked, Start
from courseware.mends.versions import BORROWED, Version
from courseware.sandbox import trial_runs

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ASKED = Asked(frozenset("f"), frozenset())
X, Y = np.array([0.5, -1.25, 2.5]), np.array([1.5, 0.25, -3.5])
# The model answer, the typical calls, and the special ones.
LOGISTIC = "return np.exp(-np.logaddexp(0, -x))", [(X, 0)], [(np.array([-1e3, 1e3]), 0)]
MEAN_GAP = "gaps = x - y\ntotal = np.sum(gaps**2)\nreturn total / len(x)", [(X, Y), (Y, 2 * X)], []
SHIFT = "return [v + y for v in x]", [([4, 9, 5], 1), ([7, 3, 8, 1], 2)], [([], 1)]
PLACE = (
    "for i, v in enumerate(x):\n    if y <= v:\n        return i\nreturn len(x)",
    [([2, 4, 6], y) for y in (1, 3, 6, 9)] + [([], 1)],
    [([5], 1)],
)
STABLE = "e = np.exp(-np.abs(x))\nreturn np.where(x >= 0, 1 / (1 + e), 1 / (1 + e))"


class Kernel:
    """Stands for a session and its connection, with no process of its own."""

    limits, seconds, seconds_a_request = SimpleNamespace(call_seconds=60), 0, 0

    def __init__(self):
        self.connection, self.names = self, {"np": np}

    def copy(self):
        return nullcontext(SimpleNamespace(process=psutil.Process()))

    def ask(self, *message):
        pass

    def request(self, message, seconds):
        self.seconds += self.seconds_a_request
        return SimpleNamespace(value=getattr(trial_runs, message[1])(self.names, *message[2:]))

    def test_of(self, calls):
        def passes(source):
            exec(source, self.names)
            return all(self.names["f"](*call) is not None for call in calls)

        return passes


@pytest.fixture
def kernel(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, getattr(sys, name))
    monkeypatch.setattr(trial_runs, "prepare", lambda names: None)
    monkeypatch.setattr(trial_runs, "_probes", [])
    monkeypatch.setattr(bench, "SPARE_MB", 2000)
    return Kernel()


def function(body):
    return "def f(x, y):\n    " + body.replace("\n", "\n    ")


def edited(answer, *edits):
    """Each edit is a part of the answer, what takes its place, and perhaps its doubt and kind."""
    start = Start(function(answer), function(answer))
    version = Version(start.source, start)
    for old, new, *more in edits:
        doubt, kind = [*more, *[EditDoubt.SELDOM, "an edit"][len(more) :]]
        answer = answer.replace(old, new)
        version = Version(function(answer), start, version, kind, doubt)
    return version


@contextmanager
def guide_to(kernel, model, typical, special=()):
    guide = Guide(bench.Bench(kernel), ASKED, [function(model)])
    with guide.bench.opened():
        guide.learn(kernel.test_of(typical), [kernel.test_of(special)])
        yield guide


def weighed(kernel, exercise, versions):
    with guide_to(kernel, *exercise) as guide:
        for row in guide.bench.run([version.source for version in versions], guide.typical):
            assert all(map(guide.is_right, row, guide.typical)), "the mend does not pass"
        return list(MendWeigher(guide).weigh(versions))


TRUE = {
    "a step that right answers take": (
        MEAN_GAP,
        "return np.sum((x - y) ** 2)",
        ("2)", "2) / len(x)", EditDoubt.OFTEN, FACTOR),
    ),
    "a stable formula kept": (LOGISTIC, STABLE, ("1 / (1 + e))", "e / (1 + e))", EditDoubt.OFTEN)),
    "a spare print beside it": (
        MEAN_GAP,
        "print('working')\nreturn np.sum((x - y) ** 2)",
        ("np.sum", "np.mean"),
    ),
    "zeros that are now all overwritten": (
        ("return x * y", *MEAN_GAP[1:]),
        "t = np.zeros(len(x))\nfor i in range(len(x) - 1):\n    t[i] = x[i] * y[i]\nreturn t",
        ("len(x) - 1", "len(y)"),
    ),
    "the best so far starts at infinity": (
        ("return np.min(x * y)", [(X, X), (Y, Y)], []),
        "low = 0\nfor v in x * y:\n    if v < low:\n        low = v\nreturn low",
        ("low = 0", 'low = float("inf")', EditDoubt.SOMETIMES),
    ),
    "a sign": (LOGISTIC, "return 1 / (1 + np.exp(x))", ("exp(x)", "exp(-x)", EditDoubt.OFTEN)),
    "a line taken out": (PLACE, "i = sum(v < y for v in x)\ni -= 1\nreturn i", ("i -= 1\n", "")),
    "a spare term taken out": (
        MEAN_GAP,
        "extra = x @ y\nreturn np.mean((x - y) ** 2) + extra",
        (" + extra", "", EditDoubt.SOMETIMES),
    ),
}
UNTRUE = {
    "a right step is spoilt, to make up for a later one": (
        MEAN_GAP,
        "total = np.sum((x - y) ** 2)\nreturn -total / len(x)",
        ("np.sum((x - y) ** 2)", "np.dot(x - y, y - x)"),
    ),
    "it writes over an argument": (
        ("return x * y", *MEAN_GAP[1:]),
        "t = np.zeros(len(x), int)\nfor i in range(len(x)):\n    t[i] = x[i] * y[i]\nreturn t",
        ("np.zeros(len(x), int)", "x"),
    ),
    "a factor undoes a spare divisor": (
        MEAN_GAP,
        "n = x.size\nreturn np.mean((x - y) ** 2) / n",
        ("np.mean((x - y) ** 2) / n", "n * (np.mean((x - y) ** 2) / n)", EditDoubt.OFTEN),
    ),
    "a factor makes floats by accident": (
        ("return x * y", *MEAN_GAP[1:]),
        "t = np.zeros(len(x), int)\nfor i in range(len(x)):\n    t[i] = x[i] * y[i]\nreturn t",
        ("int)", "int) / 2", EditDoubt.OFTEN, FACTOR),
    ),
    "one is added where one was wrongly taken away": (
        PLACE,
        "i = sum(v < y for v in x)\nreturn i - 1",
        ("i - 1", "i - 1 + 1", EditDoubt.SELDOM, OUT_BY_ONE),
    ),
    "a reversal undoes a list that was built backwards": (
        SHIFT,
        "t = []\nfor v in x:\n    t.insert(0, v + y)\nreturn t",
        ("return t", "return t[::-1]", EditDoubt.OFTEN),
    ),
    "the changed step gives a value that no right answer has": (
        MEAN_GAP,
        "total = np.sum((x - y) ** 2)\nhalf = total + 1\nreturn half * 2 / len(x)",
        ("total + 1", "total / 2", EditDoubt.SOMETIMES),
    ),
    "a step that it adds is needless": (
        MEAN_GAP,
        "t = 0\nfor i in range(1, len(x)):\n    t += (x[i] - y[i]) ** 2\nreturn t / len(x)",
        ("range(1, len(x))", "reversed(range(len(x)))"),
    ),
    "a call that it adds only spoils the result's type": (
        ("return x * y", *MEAN_GAP[1:]),
        "t = np.abs(x) * np.sign(x) + y\nreturn t",
        ("+ y\nreturn t", "* y\nreturn tuple(t)"),
    ),
    "it has the result before the student's loop begins": (
        ("return np.min(np.abs(x - y) * np.exp(x))", *MEAN_GAP[1:]),
        "t = np.abs(x - y) * np.exp(x)\nlow = np.max(t)\n"
        "for v in t:\n    v = min(v, low)\nreturn low",
        ("np.max", "np.min"),
    ),
    "a count becomes a flag": (
        ("return any(v > y for v in x)", [([1, 5, 6], 2), ([1, 5], 2), ([1, 2], 3)], []),
        "n = 0\nfor v in x:\n    if v > y:\n        n += 1\nreturn n == 1",
        ("+=", "=", EditDoubt.SOMETIMES),
    ),
    "a borrowed step takes the place of the student's": (
        MEAN_GAP,
        "gaps = np.abs(x) + np.abs(y)\nreturn np.mean(gaps**2)",
        ("np.abs(x) + np.abs(y)", "x - y", EditDoubt.OFTEN, BORROWED),
    ),
    "False stands for 0": (
        PLACE,
        "if not x:\n    return None\nreturn sum(v < y for v in x)",
        ("None", "False"),
    ),
    "a line is left unused": (
        MEAN_GAP,
        "n = x[0] + y[0] * 2\nreturn np.sum((x - y) ** 2) / n",
        ("/ n", "/ len(x)"),
    ),
    "a line is made harmless": (PLACE, "i = sum(v < y for v in x)\ni -= 1\nreturn i", ("-=", "*=")),
    "a guard closes the student's `else`": (
        PLACE,
        "if x:\n    return sum(v < y for v in x if v or y)\nelse:\n    return x",
        ("if x:", "if len(x) == 0:\n    return 0\nif x:"),
    ),
    "it fails where the answer was right": (
        PLACE,
        "for i in range(len(x)):\n    if y <= x[i]:\n        return i\n"
        "    if y <= x[i + 1]:\n        return i + 1\nreturn len(x)",
        ("range(len(x))", "range(len(x) - 1)"),
    ),
    "it fails on fresh inputs": (
        MEAN_GAP,
        "return np.sum((x - y) ** 2) / 4",
        ("4", "3", EditDoubt.SOMETIMES),
    ),
    "a new `return` goes round a guard that is never met": (
        (PLACE[0], PLACE[1], []),
        "for i, v in enumerate(x):\n    if x == ():\n        return 0\n    if y <= v:\n"
        "        return i\n    if i == len(x) - 1:\n        return i + 1",
        ("return i + 1", "return i + 1\nreturn 0"),
    ),
}


@pytest.mark.parametrize("name", TRUE | UNTRUE)
def test_only_a_true_mend_is_shown_but_either_is_paid_for(kernel, name):
    exercise, answer, edit = (TRUE | UNTRUE)[name]
    [found] = weighed(kernel, exercise, [edited(answer, edit)])
    assert (found.is_true, found.edits) == (name in TRUE, 1)


def test_the_mend_is_made_at_the_first_step_that_goes_wrong(kernel):
    answer = "gaps = (x - y) / 2\nsquares = gaps**2\nreturn np.mean(squares)"
    late = edited(answer, ("(squares)", "(squares) * 4", EditDoubt.OFTEN, FACTOR))
    first = edited(answer, ("(x - y) / 2", "x - y", EditDoubt.OFTEN))
    assert weighed(kernel, MEAN_GAP, [late, first])[0].version is first


GUESSES = "np.mean(np.abs(x - y))", "np.mean((x - y) ** 2)", "np.sum((x - y) ** 2)"
LIST = ", ".join(f"lambda: {guess}" for guess in GUESSES)
UNREACHED = "".join(f"if len(x) > 10:\n    return {guess}\n" for guess in GUESSES[::2])


@pytest.mark.parametrize(
    ("answer", "edit"),
    [
        (f"return [{LIST}][0]()", ("[0]", "[1]")),
        (f"return [{LIST}][3]()", ("[3]", "[1]")),
        (f"if len(x) > 10:\n    return {GUESSES[1]}\nreturn {GUESSES[0]}", ("> 10", "< 10")),
        (f"{UNREACHED}return x * y", ("x * y", GUESSES[1])),
    ],
)
def test_code_that_did_not_run_earns_nothing(kernel, answer, edit):
    assert weighed(kernel, MEAN_GAP, [edited(answer, edit)]) == []


def test_a_number_that_is_tuned_to_the_tests_earns_nothing(kernel):
    version = edited("return np.sum((x - y) ** 2) / 4", ("4", "3", EditDoubt.SOMETIMES, CONSTANT))
    assert weighed(kernel, MEAN_GAP, [version]) == []


def test_the_same_change_in_two_places_is_one_edit():
    answer = "n = len(y)\na = np.sum(x)\nb = x @ y\nreturn a + b"
    mean, divided, sign = ("np.sum", "np.mean"), ("x @ y", "x @ y / n"), ("a + b", "a - b")
    assert edited(answer, mean, divided).edits == 1
    assert edited(answer, mean, sign).edits == 2


DESCENT = """w = x
for _ in range(3):
    w = w - 0.1 * np.sum(w - y) * y / len(y)
return w, np.mean((w - y) ** 2)"""
SLIPS = """w = x
for _ in range(3):
    loss = np.sum((w - y) ** 2)
    w = w - 0.1 * np.sum(w - y) * y
return loss, w"""


def test_slips_are_mended_one_after_another_and_a_repeat_is_free(kernel, monkeypatch):
    """A sum for a mean twice, a stale loss, and the results in the wrong order."""
    model, calls = function(DESCENT), MEAN_GAP[1]
    task = SearchTask(ASKED, [edited(SLIPS).start], [model], ["np"], kernel.test_of(calls), [])
    monkeypatch.setattr(bench, "SLOW_SECONDS", 60)
    [found, *_], _ = find(task, kernel, 3)
    assert found.edits == 3 and "return w, loss" in found.version.source


def test_what_goes_into_a_result_that_is_right_already_is_cleared(kernel):
    with guide_to(kernel, "return x * y, np.mean(x - y)", MEAN_GAP[1]) as guide:
        probe = guide.typical[0]
        (own,) = guide.trace([guide.code(function("return x * y, np.sum(x - y)"))], probe)
        cleared = {own.code.text(n) for n in behind_right_results(own, guide, probe) & {*own.parts}}
    assert "x * y" in cleared and cleared.isdisjoint({"x - y", "np.sum(x - y)"})


def test_a_part_that_matches_only_in_the_first_round_can_still_be_borrowed(kernel):
    rounds = "for _ in range(3):\n    x = x - np.tanh({})\nreturn x"
    stale = function("first = x * y\n" + rounds.format("first + first"))
    with guide_to(kernel, rounds.format("x * y + x * y"), MEAN_GAP[1]) as guide:
        probe = guide.typical[0]
        (own,) = guide.trace([guide.code(stale)], probe)
        loans = borrowed(own, own.suspects(), guide.traced(probe))
    assert any(spliced(stale, change).count("x * y") > 1 for _, change in loans)


@pytest.mark.parametrize(("seconds", "is_cut"), [(0, False), (bench.SEARCH_SECONDS, True)])
def test_a_search_that_the_clock_ends_says_so(kernel, monkeypatch, seconds, is_cut):
    monkeypatch.setattr(bench, "SLOW_SECONDS", 60)
    kernel.seconds_a_request = seconds
    start = edited("return np.sum((x - y) ** 2)").start
    task = SearchTask(
        ASKED, [start], [function(MEAN_GAP[0])], ["np"], kernel.test_of(MEAN_GAP[1]), []
    )
    found, was_cut = find(task, kernel, 1)
    assert (was_cut, bool(found)) == (is_cut, not is_cut)
