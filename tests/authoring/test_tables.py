import numpy as np
import pandas as pd
import pytest

from checks import tables
from courseware.sandbox.codec import decode, encode

FRAME = pd.DataFrame({"town": ["Ayr", "Ely", None], "size": [3, 1, 2], "rain": [0.5, np.nan, 2]})
BY_TOWN = FRAME.dropna(subset="town").set_index("town")


@pytest.mark.parametrize(
    ("value", "expected", "hint"),
    [
        (FRAME, FRAME, None),
        (FRAME.astype({"size": float, "town": "category"}), FRAME, None),
        (FRAME.convert_dtypes(), FRAME, None),
        (FRAME.assign(rain=FRAME["rain"] + 1e-9), FRAME, None),
        (FRAME["size"].rename("other"), FRAME["size"], None),
        (FRAME.set_index(["town", "size"]), FRAME.set_index(["town", "size"]), None),
        (FRAME.to_numpy(), FRAME, tables.NOT_A_FRAME),
        ([3, 1, 2], FRAME["size"], tables.NOT_A_SERIES),
        (FRAME["size"], FRAME[["size"]], tables.SERIES_FOR_FRAME),
        (FRAME[["size"]], FRAME["size"], tables.FRAME_FOR_SERIES),
        (BY_TOWN.T, BY_TOWN, tables.TRANSPOSED),
        (FRAME.set_index("town"), FRAME, tables.COLUMN_IN_INDEX),
        (BY_TOWN.reset_index(), BY_TOWN, tables.INDEX_IN_COLUMN),
        (FRAME[["size", "town", "rain"]], FRAME, tables.COLUMN_ORDER),
        (FRAME.drop(columns="rain"), FRAME, tables.COLUMN_MISSING),
        (FRAME.assign(more=1), FRAME, tables.COLUMN_EXTRA),
        (FRAME.rename(columns={"size": "Size"}), FRAME, tables.COLUMN_NAMES),
        (FRAME.dropna(), FRAME, tables.TOO_FEW_ROWS),
        (FRAME, FRAME.dropna(), tables.TOO_MANY_ROWS),
        (FRAME.sort_values("size"), FRAME, tables.ROW_ORDER),
        (FRAME.sort_values("size", ignore_index=True), FRAME, tables.ROW_ORDER),
        (FRAME.set_axis([1, 2, 3]), FRAME, tables.ROW_LABELS),
        (FRAME, FRAME.fillna({"rain": 0}), tables.MISSING_VALUES),
        (FRAME.astype({"size": str}), FRAME, tables.TEXT_FOR_NUMBERS),
        (FRAME.fillna({"rain": 0}), FRAME, tables.WRONG_VALUES),
        (FRAME.assign(size=[3, 1, 2.001]), FRAME, tables.WRONG_VALUES),
        (FRAME.assign(size=[[3], np.ones(2), print]), FRAME, tables.WRONG_VALUES),
        (pd.Series([1, 2], ["a", "b"]), pd.Series([2, 1], ["a", "b"]), tables.WRONG_VALUES),
    ],
)
def test_each_fault_gets_its_own_hint_in_the_notebook_and_in_marking(value, expected, hint):
    assert tables.diagnose(value, expected) == hint
    assert tables.diagnose(decode(encode(value)), expected) == hint


@pytest.mark.parametrize(
    ("value", "place"),
    [
        (FRAME.assign(size=[3, 1, 7]), "first in column 'size', at your row 2"),
        (FRAME.set_axis([0, 5, 2]), "first in the index, at your row 5"),
        (FRAME.rename(columns={"size": "Size"}), "in its columns; missing: 'size'; extra: 'Size'"),
        (FRAME.iloc[:, ::-1], "in its columns; they should be ['town', 'size', 'rain']"),
        (FRAME[:2], "first after 2 rows, where one table ends"),
    ],
)
def test_a_difference_is_placed_and_its_rows_shown(value, place):
    what, rows = tables.locate(value, FRAME)
    assert what == place and rows.split()[:3] == ["Yours", "|", "Expected"] and "Ely" in rows


def test_leeway_forgives_only_what_it_is_asked_to():
    shuffled = FRAME.iloc[::-1, ::-1].reset_index(drop=True)
    rounded = FRAME.assign(rain=FRAME["rain"] + 0.004)
    for value, within, any_order, is_right in [
        (shuffled, 0, True, True),
        (shuffled, 0.01, False, False),
        (rounded, 0.01, False, True),
        (rounded, 0.001, True, False),
        (shuffled.assign(size=[1, 2, 3]), 0, True, False),
    ]:
        expected = tables.fitted(value, FRAME, within, any_order)
        assert (tables.diagnose(value, expected) is None) == is_right
