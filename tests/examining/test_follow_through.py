import pytest

from courseware.marks.marked_files import read_marked
from tests.examining.cohorts import marked_cohort
from tests.tiny import FULL, NOTHING, automatic, insert

pytestmark = pytest.mark.xdist_group("follow-through")
WRONG = "def double(x):\n    return 3 * x"
EVERYTHING = f"""{WRONG}
def double_sum(x):
    return sum(double(x))
grand_total = double_sum(numbers)
half = grand_total / 2"""
SLOW = "def double(x):\n    while np.sum(x) == 1234: pass\n    return 2 * x"
PLOT = "import matplotlib.pyplot as plt\nplt.plot([0, grand_total])"
SNOOP = "def double_sum(x):\n    import inspect\n    print(inspect.getsource(double))"
LEAK = "def double(x):\n    print(x)\n    assert np.max(np.abs(x)) < 9, x\n    return 2 * x"


def notebooks(tiny):
    variables = tiny.notebook(
        double=f"{WRONG}\ndoubled = double(numbers)",
        grand_total="grand_total = doubled.sum()\nhalf = grand_total / 2",
    )
    half_right = tiny.notebook(double="def double(x):\n    return 2 * abs(x)")
    return {
        "right": tiny.notebook(),
        "nothing": tiny.notebook(double=None, double_sum=None, grand_total="print(double_sum)"),
        "only-result": tiny.notebook(double=None, double_sum=None),
        "one-cell": tiny.notebook(double=EVERYTHING, double_sum=None, grand_total=None),
        "variables": insert(variables, "ask-sum", WRONG),  # a copy must not undo the replacement
        "parameters": tiny.notebook(
            double=WRONG,
            double_sum="def double_sum(values):\n    return sum(double(values))",
            grand_total="grand_total = double_sum(values=numbers)\nhalf = grand_total / 2",
        ),
        "slow": tiny.notebook(double=SLOW),
        "halves": insert(half_right, "why", "def double(x):\n    return -2 * abs(x)"),
        "plot": tiny.notebook(grand_total=None, picture=PLOT),
        "snoop": tiny.notebook(double=LEAK, double_sum=SNOOP, grand_total="double(None)"),
    }


results = marked_cohort(notebooks)


def followed(result):
    return {name for name, outcome in result.record["exercises"].items() if outcome["followed"]}


def outputs(result):
    return {cell["id"]: cell.get("outputs") for cell in read_marked(result.submission)["cells"]}


def test_right_answers_need_none(results):
    result = results["right"]
    assert automatic(result) == FULL and not followed(result)
    assert not result.record["notes"] and not outputs(result)["show"]


def test_a_model_never_earns_its_own_exercise(results):
    assert automatic(results["nothing"]) == NOTHING
    assert automatic(results["only-result"]) == NOTHING | {"grand_total": 5}


def test_several_answers_in_one_cell(results):
    assert automatic(results["one-cell"]) == FULL | {"double": 0}


def test_variables_made_with_a_wrong_answer_are_made_again(results):
    assert automatic(results["variables"]) == FULL | {"double": 0}


def test_right_answers_keep_their_own_parameter_names(results):
    assert automatic(results["parameters"]) == FULL | {"double": 0}


def test_a_right_but_slow_answer_does_not_cost_the_result(results):
    assert automatic(results["slow"]) == FULL and followed(results["slow"]) == {"grand_total"}


def test_two_half_right_answers_do_not_add_up(results):
    assert automatic(results["halves"])["double"] == 2


def test_the_plot_is_drawn_again_from_the_model_result(results):
    result = results["plot"]
    kinds = [output["output_type"] for output in outputs(result)["picture"]]
    assert kinds == ["error", "stream", "display_data"] and followed(result) == {"picture"}
    assert "picture" in result.awaiting


def test_a_failing_hidden_call_is_shown_but_no_line_of_the_model(results):
    shown = str(outputs(results["snoop"]))
    assert "double(np.array([31337, 5, 6]))" in shown and "Your line: assert np.max" in shown
    assert "model_only" not in shown
