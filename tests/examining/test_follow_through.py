from courseware.marks.marked_files import read_marked
from tests.tiny import FULL, NOTHING, automatic, insert

WRONG = "def double(x):\n    return 3 * x"


def followed(result):
    return {name for name, outcome in result.record["exercises"].items() if outcome["followed"]}


def test_right_answers_need_none(tiny):
    result = tiny.mark(tiny.notebook())
    assert automatic(result) == FULL and not followed(result)
    assert not result.record["notes"] and '"illustrated\\n"' not in tiny.marked_text()


def test_a_model_never_earns_its_own_exercise(tiny):
    notebook = tiny.notebook(double=None, double_sum=None, grand_total="print(double_sum)")
    assert tiny.marks(notebook) == NOTHING
    assert tiny.marks(tiny.notebook(double=None, double_sum=None)) == NOTHING | {"grand_total": 5}


def test_several_answers_in_one_cell(tiny):
    everything = f"{WRONG}\ndef double_sum(x):\n    return sum(double(x))\n"
    everything += "grand_total = double_sum(numbers)\nhalf = grand_total / 2"
    notebook = tiny.notebook(double=everything, double_sum=None, grand_total=None)
    assert tiny.marks(notebook) == FULL | {"double": 0}


def test_variables_made_with_a_wrong_answer_are_made_again(tiny):
    total = "grand_total = doubled.sum()\nhalf = grand_total / 2"
    notebook = tiny.notebook(double=f"{WRONG}\ndoubled = double(numbers)", grand_total=total)
    insert(notebook, "ask-sum", WRONG)  # and a second copy must not undo the replacement
    assert tiny.marks(notebook) == FULL | {"double": 0}


def test_right_answers_keep_their_own_parameter_names(tiny):
    notebook = tiny.notebook(
        double=WRONG,
        double_sum="def double_sum(values):\n    return sum(double(values))",
        grand_total="grand_total = double_sum(values=numbers)\nhalf = grand_total / 2",
    )
    assert tiny.marks(notebook) == FULL | {"double": 0}


def test_a_right_but_slow_answer_does_not_cost_the_result(tiny):
    slow = "def double(x):\n    while np.sum(x) == 1234: pass\n    return 2 * x"
    result = tiny.mark(tiny.notebook(double=slow))
    assert automatic(result) == FULL and followed(result) == {"grand_total"}


def test_two_half_right_answers_do_not_add_up(tiny):
    notebook = tiny.notebook(double="def double(x):\n    return 2 * abs(x)")
    insert(notebook, "why", "def double(x):\n    return -2 * abs(x)")
    assert tiny.marks(notebook)["double"] == 2


def test_the_plot_is_drawn_again_from_the_model_result(tiny):
    plot = "import matplotlib.pyplot as plt\nplt.plot([0, grand_total])"
    result = tiny.mark(tiny.notebook(grand_total=None, picture=plot))
    cell = next(c for c in read_marked(result.submission)["cells"] if c["id"] == "picture")
    kinds = [output["output_type"] for output in cell["outputs"]]
    assert kinds == ["error", "stream", "display_data"] and followed(result) == {"picture"}
    assert "picture" in result.awaiting


def test_a_failing_hidden_call_is_shown_but_no_line_of_the_model(tiny):
    snoop = "def double_sum(x):\n    import inspect\n    print(inspect.getsource(double))"
    leak = "def double(x):\n    print(x)\n    assert np.max(np.abs(x)) < 9, x\n    return 2 * x"
    result = tiny.mark(tiny.notebook(double=leak, double_sum=snoop, grand_total="double(None)"))
    shown = str([cell.get("outputs") for cell in read_marked(result.submission)["cells"]])
    assert "double(np.array([31337, 5, 6]))" in shown and "Your line: assert np.max" in shown
    assert "model_only" not in shown
