"""What a student is told of an ordinary test that failed, and when a person is asked."""

import numpy as np
import pytest

from tests.course.ordinary import hidden
from tests.examining.direct import marked
from tests.tiny import cell, graded

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("explaining")]
TESTS = {
    "values": "data = [1, 2, 6]\nassert mean(data) + 1 == 4, 'Divide by the count.'",
    "long": "import numpy as np\nassert np.allclose(\n    mean(data), [3, 3]\n)",
    "helper": "def check(xs):\n    assert mean(xs) == 1\ncheck([1, 1])",
    "once": "numbers = iter([1, 2])\nassert (n := next(numbers)) == 1 and [x for x in [n]]\n"
    "try:\n    assert not numbers\nexcept AssertionError:\n    assert next(numbers) == 2",
    "hidden": hidden("data = [31337, 1]\nassert mean(data) == 15669"),
    "after": "assert mean(data) == 3",
}
CELLS = [
    cell("mean", "def mean(xs):\n    return sum(xs) / len(xs)", solution=True),
    *(graded(name, 1, source) for name, source in TESTS.items()),
    cell("size", "size = 3", solution=True),
    graded("empty", 1, hidden("assert size == 3")),
    cell("top", "top = float('inf')", solution=True),
    graded("old", 1, "assert top > 9"),
    cell("area", "def area():\n    return 4", solution=True),
    graded("saved", 1, "assert area() == 4") | {"execution_count": 1},
    cell("span", "span = 2", solution=True),
    graded("older", 1, "assert span == 2"),
]
EDITS = {
    "mean": "def mean(xs):\n    return sum(xs)",
    "values": TESTS["values"] + "\nprint('mine')",
    "size": "# YOUR CODE HERE\nraise NotImplementedError()",
    "empty": "size = 3",
    "top": "top = np.Inf",
    "area": "def area():\n    return scale",
    "span": "span = np.arange(3).ptp()",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return marked(tmp_path_factory.mktemp("explaining"), "ordinary", CELLS, EDITS)[0]


def lines(found, test):
    return [line.strip() for line in found["mean"]["verdicts"][test]["message"].split("\n")[1:-1]]


def test_a_visible_test_shows_its_line_values_and_message(found):
    assert lines(found, "values") == [
        "Test line: assert mean(data) + 1 == 4, 'Divide by the count.'",
        "where mean(data) + 1 is 10",
        "where mean(data) is 9",
        "where data is [1, 2, 6]",
        "AssertionError: Divide by the count.",
    ]
    assert lines(found, "long")[1:5] == [
        "mean(data), [3, 3]",
        ")",
        "where np.allclose(mean(data), [3, 3]) is False",
        "where mean(data) is 9",
    ]
    assert lines(found, "helper")[1:3] == ["Test line: assert mean(xs) == 1", "where mean(xs) is 2"]
    assert found["mean"]["scores"]["once"] == 1 and "referral" not in found["mean"]


def test_hidden_values_reach_markers_alone(found):
    for verdict in (found["mean"]["verdicts"][name] for name in ("hidden", "after")):
        assert "3133" not in verdict["message"] and "mean(data) is 31338" in verdict["detail"]


def test_an_answer_typed_into_a_test_goes_to_a_person(found):
    assert found["size"]["scores"] == {"empty": 0} and not found["size"]["blank"]
    assert "read-only cell" in found["size"]["referral"]


def test_in_an_examined_coursework_it_is_marked(tmp_path):
    cells = [cell("size", "size = 3", solution=True), graded("test_size", 1, hidden("assert size"))]
    edits = {"size": EDITS["size"], "test_size": "size = 3"}
    assert marked(tmp_path, "examined", cells, edits)[0]["size"]["scores"] == {"test_size": 1}


def test_code_for_an_older_numpy_goes_to_a_person(found):
    assert found["top"]["scores"] == {"old": 1}
    if np.__version__ >= "2":
        assert "`ptp` is in earlier versions of NumPy" in found["span"]["referral"]


def test_a_test_that_passed_when_saved_is_explained(found):
    [note] = found["area"]["notes"]
    assert "passed in the notebook as you saved it" in note and "`scale` is not defined" in note
