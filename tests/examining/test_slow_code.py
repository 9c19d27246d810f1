"""A short turn changes how soon a mark is known, and never the mark."""

import pytest

from courseware.marks.marked_files import read_marked
from tests.examining.cohorts import marked_cohort, outcome
from tests.tiny import FULL, automatic, insert, printed

pytestmark = [pytest.mark.xdist_group("slow-code"), pytest.mark.slow]
# A turn is 0.3 seconds, so the real numbers take more than a turn but fit the limit.
SLOW = """
import time
def double(x, factor=2):
    end = time.process_time() + (0.6 if np.sum(x) == 1234 else 0)
    while time.process_time() < end:
        try: sum(range(10_000))
        except: pass
    return factor * x
"""
TRAIN = """
def train():
    global grand_total, half
    grand_total = double_sum(numbers)
    half = double(grand_total, factor=0.5)
"""
PLOT = "import matplotlib.pyplot as plt\nplt.plot([0, grand_total]);"


def notebooks(tiny):
    needs_own = "grand_total = double_sum(numbers)\nhalf = double(grand_total, 0.5)"
    typed_in = tiny.notebook(double=SLOW, grand_total="grand_total, half = 2468, 1234")
    other_plot = PLOT.replace("grand_total", "double(1)")
    return {
        "slow": tiny.notebook(double=SLOW, picture=PLOT),
        "needs-own": tiny.notebook(double=SLOW, grand_total=needs_own),
        "global": tiny.notebook(double=SLOW, grand_total=f"{TRAIN}train()"),
        "global-below": insert(tiny.notebook(double=SLOW, grand_total=TRAIN), "why", "train()"),
        "experiment": insert(typed_in, "why", "print(double(numbers))"),
        "irrelevant": tiny.notebook(double_sum=None, grand_total=None, picture=other_plot),
    }


results = marked_cohort(notebooks, "c.Examiner.turn_seconds = 0.3")


def attempts(result):
    return [attempt["how"] for attempt in outcome(result, "grand_total")["attempts"]]


def test_a_slow_function_is_stood_in_for_and_named_without_blame(results):
    result = results["slow"]
    assert automatic(result) == FULL
    assert attempts(result) == ["with the model's double, double_sum in place"]
    (note,) = outcome(result, "grand_total")["notes"]
    assert "mostly in `double` (called by `double_sum`)" in note and "times as long" in note
    assert "Speed is not marked" in note
    plot = next(c for c in read_marked(result.submission)["cells"] if c["id"] == "picture")
    kinds = [output["output_type"] for output in plot["outputs"]]
    assert "error" not in kinds and kinds[-1] == "display_data"


@pytest.mark.parametrize("name", ["needs-own", "global", "global-below"])
def test_the_students_own_code_gets_the_full_limit_where_that_raises_the_mark(results, name):
    assert automatic(results[name]) == FULL
    assert attempts(results[name])[-1] in ("as written", "at the notebook's end")


def test_a_slow_cell_on_which_no_mark_depends_is_left(results):
    assert automatic(results["experiment"]) == FULL
    assert "Speed is not marked" in printed(results["experiment"])[0]


def test_a_plot_is_not_drawn_again_for_a_fault_that_it_does_not_draw_on(results):
    assert not outcome(results["irrelevant"], "picture")["followed"]
