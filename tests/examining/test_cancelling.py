"""The signs, in the code alone, that a mend only makes up for a mistake."""

import pytest

from courseware.edits.code import Code
from courseware.examining.mending.cancelling import (
    empties_a_variable,
    goes_round,
    sizes_altered,
    turns_a_result,
)
from courseware.examining.mending.idleness import empty_gestures


def code(body):
    return Code("def f(x, y):\n    " + body.replace("; ", "\n    "))


@pytest.mark.parametrize(
    ("before", "after", "empties"),
    [
        ("n = len(x); return y / n", "n = -1; return y / n", True),
        ("p = softmax(x); return p", "p = x; return p", True),
        ("n = 0; n += 1; return n", "n = 0; n = 1; return n", True),
        ("n = 0; n = n + 1; return n", "n = 0; n = 1; return n", True),
        ("n = x[0]; n += y; return n", "n = 0; n += y; return n", False),
        ("n = x + 3; return n", "n = x; return n", False),
        ("n = x; return n", "n = y; return n", False),
    ],
)
def test_a_variable_may_not_lose_its_meaning(before, after, empties):
    assert empties_a_variable(code(before), code(after)) is empties


@pytest.mark.parametrize(
    ("after", "goes"),
    [
        ("return max(x)", True),
        ("if y: return 0; return max(softmax(x, 0))", True),
        ("return max(softmax(reversed(x), 0))", True),
        ("return max(softmax(x, 1))", False),
        ("return softmax(x, 0)", False),
        ("return max(logistic(x, 0))", False),
    ],
)
def test_going_round_a_step(after, goes):
    assert goes_round(code("return max(softmax(x, 0))"), code(after)) is goes


def test_a_size_that_becomes_a_sum_is_counted():
    assert sizes_altered(code("n = len(x); return n"), code("n = len(x) + 1; return n")) == 1
    assert sizes_altered(code("n = len(x); return n"), code("n = len(y); return n + 1")) == 0


def test_turning_a_result_is_not_turning_a_factor():
    assert turns_a_result(code("return x @ y"), code("return (x @ y).T"))
    assert turns_a_result(code("return x.dot(y)"), code("return -x.dot(y).T"))
    assert not turns_a_result(code("return x @ y"), code("return x.T @ y"))


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("t = []; t = [x]; return t", 1),
        ("t = []; t = t + [x]; return t", 0),
        ("t = []; t.append(x); t = y; return t", 0),
        ("x == x.append(y); return x", 1),
        ("return x == [] or []", 1),
        ("x.sort; return x", 1),
        ("return x; x -= 1; y -= 1", 2),
    ],
)
def test_code_that_does_nothing(body, count):
    assert empty_gestures(code(body)).total() == count
