"""Mends of helpers, variables, tables and classes, through marking. All is model-written."""

import pytest

from tests.examining.direct import marked
from tests.tiny import cell, graded, solution

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("any answer")]
SHARES = "c.Examiner.slip_share = [0.6, 0.4]"


def notebook(given, **exercises):
    cells = [cell("given", given, locked=True)]
    for name, (model, test) in exercises.items():
        cells += [cell(name, solution(model), solution=True), graded(f"test_{name}", 4, test)]
    return cells


def outcomes(root, cells, own=(), **answers):
    found = marked(root, "examined", cells, answers, own, SHARES)[0]
    assert not [outcome["fault"] for outcome in found.values() if "fault" in outcome]
    return found


def marks(found):
    return {name: pytest.approx(sum(one["scores"].values())) for name, one in found.items()}


DATA = "y, X = np.array([0.0, 1, 1]), np.array([[1, 0.5], [1, -2], [1, 3]])\nw = X[0] / 3\n"
RIGHT_SLOPE = "X.T @ (1 / (1 + np.exp(-X @ w)) - y) / len(y)"
DESCENT = notebook(
    "import numpy as np",
    step=(
        f"def step(y, X, w, rate):\n    return w - rate * ({RIGHT_SLOPE})",
        f"{DATA}assert np.allclose(step(y, X, w, 0.3), w - 0.3 * ({RIGHT_SLOPE}))",
    ),
    damped=(
        f"def damped(y, X, w, rate, p):\n    return w - rate * ({RIGHT_SLOPE} + 2 * p * w)",
        f"{DATA}assert np.allclose(damped(y, X, w, 0.3, 0.7), w - 0.3 * ({RIGHT_SLOPE} + 1.4 * w))",
    ),
    ridge=(
        "def ridge(y, X, p):\n"
        "    return np.linalg.solve(X.T @ X + 2 * len(y) * p * np.eye(2), X.T @ y)",
        f"{DATA}assert np.allclose((X.T @ X + 4.2 * np.eye(2)) @ ridge(y, X, 0.7), X.T @ y)",
    ),
)
SLOPE = "def slope(y, X, w):\n    p = 1 / (1 + np.exp(-X @ w))\n    return X.T @ (p - y)"
STEP = "def step(y, X, w, rate):\n    return w - rate * slope(y, X, w)"
DAMPED = "def damped(y, X, w, rate, p):\n    return w - rate * (slope(y, X, w) + 2 * p * w)"


def test_a_helper_in_another_cell_is_mended_and_charged_once(tmp_path):
    found = outcomes(tmp_path, DESCENT, [SLOPE], step=STEP, damped=DAMPED)
    assert marks(found) == {"step": 2.4, "damped": 4, "ridge": 4}
    shown = [line.strip() for line in found["step"]["slip"]["after"].split("\n")]
    assert shown == ["def slope(y, X, w):", "...", "return X.T @ (p - y) / len(y)"]
    assert "slip" not in found["damped"]
    assert "`slope`, whose slip is charged under `step`" in found["damped"]["notes"][0]


def test_a_later_answer_pays_for_its_own_slip_and_a_missing_factor_is_one(tmp_path):
    ridge = "def ridge(y, X, p):\n    return np.linalg.solve(X.T @ X + p * np.eye(2), X.T @ y)"
    damped = DAMPED.replace(") + 2", ") - 2")
    found = outcomes(tmp_path, DESCENT, step=f"{STEP}\n{SLOPE}", damped=damped, ridge=ridge)
    assert marks(found) == {"step": 2.4, "damped": 2.4, "ridge": 2.4}
    assert found["damped"]["slip"]["after"] == DAMPED.split("\n")[1] and found["damped"]["notes"]
    assert "2 * len(y) * p * np.eye(2)" in found["ridge"]["slip"]["after"]


GROUPS = 'df.groupby("g", as_index=False)["x"].mean()'
RANKED = """joined = table.merge(sizes, on="g", how="left")
joined["share"] = joined["x"] / joined["size"]
ranked = joined.sort_values("share", ascending=False)
top = ranked.head(5)[["g", "share"]]"""
MEANS = 'means = table.groupby("g")["x"].mean()'
TABLE = """import numpy as np
import pandas as pd
def load():
    x = np.random.RandomState(0).rand(600) * 9
    return pd.DataFrame({"g": list("abcd") * 150, "x": x, "n": np.arange(600)})
table, sizes = load(), pd.DataFrame({"g": list("abcd"), "size": [3.0, 5, 2, 7]})"""
TABLES = notebook(
    TABLE,
    by_group=(
        f"def by_group(df):\n    return {GROUPS}",
        f"df = load()\npd.testing.assert_frame_equal(by_group(df), {GROUPS})",
    ),
    means=(MEANS, "assert np.allclose(means, [load().x[n::4].mean() for n in range(4)])"),
    top=(RANKED, 'assert np.allclose(top["share"], np.sort(load().x[2::4])[:-6:-1] / 2)'),
    count=('count = int((table["x"] > 4.5).sum())', "assert count == sum(load().x > 4.5)"),
)


def test_tables_and_variables_are_mended(tmp_path):
    found = outcomes(
        tmp_path,
        TABLES,
        by_group=f"def by_group(df):\n    return {GROUPS.replace('mean', 'sum')}",
        means=MEANS.replace("mean()", "sum()") + "\nprint(means)",
        top=RANKED.replace(", ascending=False", ""),
        count='count = int((table["x"] < 4.5).sum())',
    )
    assert marks(found) == dict.fromkeys(found, 2.4)
    shown = [outcome["slip"]["after"].strip() for outcome in found.values()]
    assert shown[:3] == [f"return {GROUPS}", MEANS, RANKED.split("\n")[2]]


@pytest.mark.parametrize(
    "count", ["count = 255", "count = len(table) // 2 - 45", "n = 128\ncount = 2 * n - 1"]
)
def test_a_number_that_was_typed_in_or_tuned_earns_nothing(tmp_path, count):
    cells = notebook(
        TABLE,
        count=('count = int((table["n"] % 7 > 3).sum())', "assert count == 256"),
    )
    [outcome] = outcomes(tmp_path, cells, count=count).values()
    assert (
        "slip" not in outcome and "referral" not in outcome and not any(outcome["scores"].values())
    )


MEAN = """class Mean:
    def __init__(self):
        self.total, self.count = 0, 0
    def add(self, x):
        self.total += x
        self.count += 1
    def value(self):
        return self.total / self.count"""


def test_a_method_is_mended(tmp_path):
    test = "m = Mean()\nm.add(1.5)\nm.add(4)\nassert (m.value(), m.count) == (2.75, 2)"
    cells = notebook("import math", Mean=(MEAN, test))
    [outcome] = outcomes(tmp_path, cells, Mean=MEAN.replace("total +=", "total =")).values()
    assert outcome["scores"] == {"test_Mean": 2.4} and "total += x" in outcome["slip"]["after"]


CENTRE = """class Sample:
    def __init__(self, xs):
        self.xs = xs
    def centre(self):
        return sum(self.xs) / len(self.xs)"""


def test_an_edit_that_fits_a_methods_one_case_by_chance_is_not_shown(tmp_path):
    """There, `max` for `sum` passes too."""
    cells = notebook("import math", Sample=(CENTRE, "assert Sample([1, 2, 6]).centre() == 3"))
    answer = CENTRE.replace("len(self.xs)", "(len(self.xs) - 1)")
    [outcome] = outcomes(tmp_path, cells, Sample=answer).values()
    assert "sum(self.xs) / len(self.xs)" in outcome["slip"]["after"]


AVERAGE = notebook(
    "import time\nimport numpy as np",
    average=(
        "def average(x):\n    return np.mean(x**2)",
        "assert average(np.array([1.5, 2.5])) == 4.25",
    ),
)


@pytest.mark.parametrize("delay", ["time.sleep(0.65)", "for _ in range(100_000): pass"])
def test_a_slow_answer_earns_as_much_as_a_quick_one(tmp_path, delay):
    answer = f"def average(x):\n    {delay}\n    return np.sum(x**2)"
    [outcome] = outcomes(tmp_path, AVERAGE, average=answer).values()
    assert outcome["scores"] == {"test_average": 2.4} and "referral" not in outcome


def test_a_search_that_cannot_be_finished_goes_to_a_person(tmp_path):
    answer = "import os\ndef average(x):\n    if len(x) > 5: os._exit(0)\n    return np.sum(x**3)"
    [outcome] = outcomes(tmp_path, AVERAGE, average=answer).values()
    assert "search for a mend could not be finished" in outcome["referral"]
