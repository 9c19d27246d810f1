import pytest

from tests.examining.cohorts import marked_cohort, outcome
from tests.tiny import FULL, automatic

pytestmark = pytest.mark.xdist_group("slips")
LOOPS = "def double(x):\n    y, n = 0 * x, 0\n    while n < 2:\n        y = y + x\n        n -= 1\n"
MENDED = {
    "operator": ("def double(x):\n    return 2 + x", "return 2 * x"),
    "colon": ("def double(x)\n    return 2 * x", "def double(x):"),
    "renamed": ("def doubel(x):\n    return 2 * x", "def double(x):"),
    "leftover": ("def double(x):\n    raise NotImplementedError()\n    return 2 * x", ""),
    "endless": (LOOPS + "    return y", "n += 1"),
}
UNMENDED = {
    "blank": None,
    "no-method": "def double(x):\n    return x",
    "hard-coded": "def double(x):\n    return [2, 5]",
    "two-slips": "def double(x):\n    return np.sqrt(7 + x)",
    "guesses": "def double(x):\n    return [x + 2, 2 * x, x**2, x - 2][0]",
    "threshold": "def double(x):\n    if len(x) > 1000:\n        return 2 * x\n    return x + 1",
    "handed-over": "import scipy\ndef double(x):\n    return scipy.special.expit(2 * x)",
}


def notebooks(tiny):
    answers = {name: answer for name, (answer, _) in MENDED.items()} | UNMENDED
    return {name: tiny.notebook(double=answer) for name, answer in answers.items()} | {
        "both": tiny.notebook(
            double=None, double_sum="def double_sum(x):\n return -sum(double(x))"
        ),
        "result": tiny.notebook(grand_total="grand_total = double_sum(numbers) + 1\nhalf = 1234"),
        "special": tiny.notebook(double="def double(x):\n    return 2 * abs(x)"),
    }


results = marked_cohort(notebooks, "c.Examiner.slip_share = 0.5")


@pytest.mark.parametrize("name", MENDED)
def test_one_slip_earns_half_of_what_the_edit_would_gain(results, name):
    slip = outcome(results[name])["slip"]
    assert automatic(results[name]) == FULL | {"double": 1.5}
    assert (slip["after"].strip(), slip["marks"]) == (MENDED[name][1], 1.5)
    assert slip["before"] in MENDED[name][0]


@pytest.mark.parametrize("name", UNMENDED)
def test_other_wrong_answers_earn_nothing(results, name):
    assert automatic(results[name]) == FULL | {"double": 0} and "slip" not in outcome(results[name])


def test_the_search_follows_through(results):
    assert automatic(results["both"]) == FULL | {"double": 0, "double_sum": 2}


def test_results_and_special_cases_are_not_searched(results):
    assert automatic(results["result"]) == FULL | {"grand_total": 0}
    assert automatic(results["special"]) == FULL | {"double": 2}
