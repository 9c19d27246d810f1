"""Variations keep to what their example shows."""

from itertools import islice

import numpy as np
import pandas as pd

from checks.from_model import value_of
from checks.writing_values import as_code
from courseware.model_run.variations import variations


def varied(*arguments, fixed=()):
    example = dict(enumerate(arguments))
    found = [example | one for one in islice(variations(example, fixed, [], "seed"), 40)]
    assert len({as_code(one) for one in found}) > 10
    return [list(one.values()) for one in found]


def test_arrays_keep_their_types_ranges_constant_columns_and_equal_sizes():
    matrix = np.array([[1, 0.25, 30], [1, 0.75, 10], [1, 0.5, 90], [1, 0.3, 50]])
    found = varied(matrix, np.array([-1, 1, 1, -1]), np.array([0.2, 0.7, 0.1]))
    for data, labels, shares in found:
        assert data.shape == (len(labels), len(shares)) and len(data) > len(shares)
        assert (data[:, 0] == 1).all() and (data[:, -1] % 1 == 0).all()
        assert 0.25 <= data[:, 1].min() and data[:, 1].max() <= 0.75 and data.max() <= 90
        assert labels.dtype.kind == "i" and set(labels) == {-1, 1}
        assert np.isclose(shares.sum(), 1) and shares.min() > 0
    assert len({data.shape for data, _, _ in found}) > 5


def test_order_repeats_membership_and_counts_are_kept():
    for items, member, repeats, count in varied((2, 30, 41, 70, 99), 41, [500, 7, 500, 90], 3):
        assert isinstance(items, tuple) and list(items) == sorted(set(items)) and member in items
        assert len(set(repeats)) < len(repeats) and 2 <= count < len(repeats)


def test_one_hot_rows_and_symmetry_are_kept():
    for rows, square in varied(np.eye(3)[[0, 2, 1, 0]], np.array([[2, 0.5], [0.5, 1]])):
        assert (np.sort(rows) == [0, 0, 1]).all() and (square == square.T).all()


def test_a_fixed_argument_holds_its_sizes_too():
    for grid, heights in varied(np.linspace(0, 1, 4), np.array([0.5, 0.1, 3, 2]), fixed=[0]):
        assert (grid == np.linspace(0, 1, 4)).all() and len(heights) == 4


def test_a_large_table_shrinks_and_keeps_its_columns_gaps_and_named_options():
    table = pd.DataFrame(
        {
            "id": range(200),
            "day": pd.date_range("2020-01-01", periods=200),
            "town": pd.Categorical(["Ayr", "Ely", "Ely", "Rye"] * 50),
            "rain": [0.5, np.nan, 2.25, 1.0] * 50,
        }
    )
    found = varied(table, "rain", "Ely")
    for new, column, town in found:
        assert list(new.dtypes) == list(table.dtypes) and column == "rain"
        assert new["id"].is_unique and new["day"].is_monotonic_increasing
        assert new["rain"].isna().any() and town in set(new["town"])
        assert value_of(as_code(new)).equals(new)
    assert sum(len(new) <= 30 for new, _, _ in found) > 25


def test_records_and_sentences_are_made_from_the_examples_own_words():
    for (records,) in varied([("May", 15), ("June", 17), ("May", 19)]):
        assert {month for month, _ in records} <= {"May", "June"}
    for (text,) in varied("the cat saw the dog"):
        assert set(text.split()) <= {"the", "cat", "saw", "dog"}
