"""Why a mend that passes is kept back. The answers are model-written, and run in this process."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from courseware.edits import repertoire
from courseware.edits.code import Code
from courseware.examining.mending.bench import Bench, Probe
from courseware.examining.mending.guide import Guide
from courseware.examining.mending.judging import Weigher
from courseware.examining.mending.ranking import MISNAMING, Objection, Ranker
from courseware.examining.mending.search import Version
from courseware.sandbox import screening

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
LIKELY, STEP = "a comparison", "a missing step"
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
SCAN = "for i in range(len(x)):\n    if y <= x[i]:\n        return i\n"
STABLE = "e = np.exp(-np.abs(x))\nreturn np.where(x >= 0, 1 / (1 + e), 1 / (1 + e))"


@pytest.fixture(autouse=True)
def _streams_put_back(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, getattr(sys, name))


def function(body):
    return "def f(x, y):\n    " + body.replace("\n", "\n    ")


def prepared(exercise, answer, mends):
    """Each mend is its kind, a part of the answer, and what takes that part's place."""

    def request(message, seconds):
        return SimpleNamespace(value=screening.screen({"np": np}, *message[2:]))

    model, typical, special = exercise
    attempt = SimpleNamespace(exercise=SimpleNamespace(names={"f"}))
    bench = Bench(attempt, None, SimpleNamespace(connection=SimpleNamespace(request=request)))
    bench.typical, bench.further = ([Probe("f", a, {}) for a in c] for c in (typical, special))
    bench.gather_probes = lambda model: None
    guide = Guide(bench, [function(model)])
    guide.learn()
    versions = [Version(function(answer.replace(*change)), (kind,), 1) for kind, *change in mends]
    for row in bench.run([version.source for version in versions], bench.typical):
        assert all(map(guide.is_right, row, bench.typical)), "the mend does not pass"
    return guide, versions


def weighed(exercise, answer, *mends):
    guide, versions = prepared(exercise, answer, mends)
    found = Weigher(guide, function(answer)).weigh(versions)
    return [(versions.index(one.version), one.objection) for one in found]


CASES = {
    "a step that right answers take": (
        MEAN_GAP,
        "return np.sum((x - y) ** 2)",
        (STEP, "2)", "2) / len(x)"),
        None,
    ),
    "a factor against a spare divisor": (
        MEAN_GAP,
        "n = x.size\nreturn np.mean((x - y) ** 2) / n",
        (repertoire.FACTOR, "np.mean((x - y) ** 2) / n", "n * (np.mean((x - y) ** 2) / n)"),
        Objection.CANCELS,
    ),
    "a reversal against a list that was built backwards": (
        SHIFT,
        "t = []\nfor v in x:\n    t.insert(0, v + y)\nreturn t",
        (STEP, "return t", "return t[::-1]"),
        Objection.CANCELS,
    ),
    "a new axis against a spare divisor": (
        ("return np.sum(2 * x) - np.sum(3 * y)", *MEAN_GAP[1:]),
        "a, b = 2 * x, 3 * y\nreturn np.sum(a - b) / len(x)",
        ("a shape", "a - b", "a - b[:, None]"),
        Objection.CANCELS,
    ),
    "a needless reversal": (
        MEAN_GAP,
        "t = 0\nfor i in range(1, len(x)):\n    t += (x[i] - y[i]) ** 2\nreturn t / len(x)",
        ("a range", "range(1, len(x))", "reversed(range(len(x)))"),
        Objection.DISABLES,
    ),
    "a value that no right answer has": (
        MEAN_GAP,
        "total = np.sum((x - y) ** 2)\nhalf = total + 1\nreturn half * 2 / len(x)",
        ("a constant", "total + 1", "total / 2"),
        Objection.UNDOES,
    ),
    "a stable formula made plain": (
        LOGISTIC,
        STABLE,
        ("a call too many", "np.exp(-np.abs(x))", "np.exp(-x)"),
        Objection.OVERFLOWS,
    ),
    "a stable formula kept": (
        LOGISTIC,
        STABLE,
        ("a variable", "1 / (1 + e))", "e / (1 + e))"),
        None,
    ),
    "an overflow that was there before": (
        LOGISTIC,
        "return 1 / (1 + np.exp(x))",
        ("a sign", "exp(x)", "exp(-x)"),
        None,
    ),
    "one boundary for another": (
        PLACE,
        "for i in range(len(x)):\n    if y <= x[i]:\n        return i\n"
        "    if y <= x[i + 1]:\n        return i + 1\nreturn len(x)",
        ("a range", "range(len(x))", "range(len(x) - 1)"),
        Objection.BREAKS,
    ),
    "a fixed bound, widened": (
        SHIFT,
        "return [v + y for v in x[:2]]",
        ("a constant", ":2", ":9"),
        Objection.HALF_DONE,
    ),
    "a long shot that misses a special case": (
        SHIFT,
        "return [v + y for v in x] + x[:1] + [x[0]] * 0",
        (repertoire.SPARE_PART, " + x[:1]", ""),
        Objection.ONLY_FITS,
    ),
    "a guard that closes the student's `else`": (
        PLACE,
        "if x:\n    return sum(v < y for v in x)\nelse:\n    return x",
        (LIKELY, "if x:", "if len(x) == 0:\n    return 0\nif x:"),
        Objection.DISABLES,
    ),
    "a `return` in place of a guard that is never met": (
        PLACE,
        f"if x == ():\n    return 0\n{SCAN}    if i == len(x) - 1:\n        return i + 1",
        ("a missing `return`", "return i + 1", "return i + 1\nreturn 0"),
        Objection.DISABLES,
    ),
    "a line left unused": (
        MEAN_GAP,
        "n = x[0] + y[0] * 2\nreturn np.sum((x - y) ** 2) / n",
        (LIKELY, "/ n", "/ len(x)"),
        Objection.DISABLES,
    ),
    "a line made harmless": (
        PLACE,
        "i = sum(v < y for v in x)\ni -= 1\nreturn i",
        ("an operator", "-=", "*="),
        Objection.DISABLES,
    ),
    "a line taken out": (
        PLACE,
        "i = sum(v < y for v in x)\ni -= 1\nreturn i",
        ("a line too many", "i -= 1\n", ""),
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_said_against_a_mend(name):
    exercise, answer, mend, objection = CASES[name]
    assert weighed(exercise, answer, mend) == [(0, objection)]


def test_the_likeliest_mend_earns_as_much_as_a_longer_rival():
    answer = "t = x * x\nu = t - y\nreturn u"
    mends = [(LIKELY, "x\nu = t - y", f"y\nu = t {last}") for last in ("+ y", "- -y")]
    guide, versions = prepared(("return x * y + y", *MEAN_GAP[1:]), answer, mends)
    [alone] = Weigher(guide, function(answer)).weigh(versions[:1])
    first, rival = Weigher(guide, function(answer)).weigh(versions)
    assert first.version is versions[0] and first.own_part == rival.own_part > alone.own_part


def test_two_edits_that_often_make_up_for_something_else_are_not_shown():
    answer = "return np.sum((x - y) ** 3) / len(x) / 2"
    guide, [mend] = prepared(MEAN_GAP, answer, [("", "3) / len(x) / 2", "2) / len(x)")])
    for first, objection in [(LIKELY, None), ("a constant", Objection.FAR_FETCHED)]:
        version = Version(mend.source, (first, repertoire.SPARE_PART), 2)
        assert Weigher(guide, function(answer)).weigh([version])[0].objection is objection


def test_going_round_a_step_loses_to_correcting_it():
    answer = "if len(x) == 0:\n    i = 1\nelse:\n    i = sum(v < y for v in x)\nreturn i"
    round_it = "a missing `return`", "    i = 1\n", "    i = 1\n    return i - 1\n"
    assert weighed(PLACE, answer, round_it) == [(0, None)]
    guide, versions = prepared(PLACE, answer, [round_it, (LIKELY, "i = 1", "i = len(x)")])
    first, second = Ranker(guide, Code(function(answer))).rank(versions)
    assert first.version is versions[1] and second.objections[Objection.EVADES]


@pytest.mark.parametrize(("name", "is_dearer"), [("gaps", True), ("q", False)])
def test_a_variable_should_keep_the_meaning_that_right_answers_give_its_name(name, is_dearer):
    answer = f"{name} = x - y\nreturn np.sum({name}) / len(x)"
    mends = [(STEP, "= x - y", "= (x - y) ** 2"), (STEP, f"sum({name}", f"sum({name} ** 2")]
    guide, versions = prepared(MEAN_GAP, answer, mends)
    ranked = Ranker(guide, Code(function(answer))).rank(versions)
    costs = {one.version.source: one.cost for one in ranked}
    assert (costs[versions[0].source] - costs[versions[1].source] > MISNAMING) is is_dearer
