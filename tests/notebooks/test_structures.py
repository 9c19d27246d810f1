"""`equals` on what is not an array of numbers."""

import collections
import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import checks
from checks import diagnoses, structures
from courseware.sandbox.codec import decode, encode
from tests.notebooks.test_checks import failing, failure, no_earlier_checks  # noqa: F401

PEOPLE = [("Ann", 31), ("Bo", 4)]


def passes(value, expected, **options):
    try:
        checks.criterion("f")(lambda check: check.call(lambda: value).equals(expected, **options))
    except checks.CheckFailed:
        return False
    return True


@pytest.mark.parametrize(
    ("value", "expected", "hint", "place"),
    [
        ("spam", "span", structures.WRONG_TEXT, "first at [3:], with 'm' for 'n'"),
        ("Spam", "spam", structures.CAPITALS, "first at [0:], with 'Spam' for 'spam'"),
        ("a b\n", "a b", structures.SPACES, "first at [3:], with '\\n' for nothing"),
        (12, "12", "There is a number where text is expected.", ""),
        (["a", "b"], "ab", "There is a list where text is expected.", ""),
        ("ab", ["a", "b"], "There is text where a list is expected.", ""),
        ({"a": 1}, {"a": 1, "b": 2}, structures.KEY_MISSING, "the key 'b' is missing"),
        ({"a": 1, 2: 2}, {"a": 1}, structures.KEY_EXTRA, "the key 2 should not be there"),
        ({"a": [1, 2]}, {"a": [1, 3]}, diagnoses.WRONG_VALUES, "first at ['a'][1], with 2 for 3"),
        ({1}, {1, 2}, structures.ITEM_MISSING, "the item 2 is missing"),
        ([{1, 2}], [{1}], structures.ITEM_EXTRA, "first at [0], the item 2 should not be there"),
        ([1], {1}, "There is a list where a set is expected.", "with [1] for {1}"),
        ([[1], [2]], [[1], [2, 3]], structures.TOO_FEW, "first at [1][1], with nothing for 3"),
        ([[1], [2, 3]], [[1], [2]], diagnoses.NOT_NUMBERS, "first at [1][1], with 3 for nothing"),
        (
            [(1, 2), (3, 5)],
            [(1, 2), (3, 4)],
            diagnoses.WRONG_VALUES,
            "first at [1][1], with 5 for 4",
        ),
        (PEOPLE * 2, PEOPLE, structures.TOO_MANY, "first at [2], with ('Ann', 31) for nothing"),
        (PEOPLE[::-1], PEOPLE, structures.WRONG_ORDER, "first at [0][0][0:], with 'Bo' for 'Ann'"),
        ([("a", "1")], [("a", 1)], "There is text where a number is expected.", "first at [0][1]"),
        ({1: 10**9 + 1}, {1: 10**9}, diagnoses.WRONG_VALUES, "first at [1]"),
        (10**400 + 1, 10**400, diagnoses.WRONG_VALUES, ""),
        ({1: 5}, {1: np.inf}, diagnoses.WRONG_VALUES, "first at [1]"),
        (0, None, "There is a number where None is expected.", ""),
        (None, "a", diagnoses.RETURNED_NONE, ""),
    ],
)
def test_the_first_difference_is_named(value, expected, hint, place):
    failed = failure(lambda: value, expected)
    assert failed.diagnosis == hint and "Differs" not in failed.guarded
    assert f"Differs:  {place}" in str(failed) if place else "Differs" not in str(failed)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (collections.Counter("aab"), {"b": 1, "a": 2}),
        (frozenset([1.0]), {1}),
        ([["Ann", 31.0000001], ("Bo", np.int64(4))], PEOPLE),
        (np.array(["a", "b"]), ["a", "b"]),
        (pd.Series(["a", "b"]), ["a", "b"]),
        ([np.ones(2), (1,)], checks.layers([1, 1], [1])),
        ({"t": pd.Series([1.0]), "x": np.nan}, {"t": pd.Series([1]), "x": np.nan}),
        (None, None),
    ],
)
def test_harmless_differences_pass(value, expected):
    assert passes(value, expected) and passes(decode(encode(value)), expected)


@pytest.mark.parametrize(("value", "expected"), [((1, 2), [1, 2]), ([1], 1), ([[1]], [(1,)])])
def test_types_count_only_when_asked(value, expected):
    assert passes(value, expected) and not passes(value, expected, same_types=True)


ATOMS = st.none() | st.integers(-2, 2) | st.text("aB ", max_size=2)
VALUES = st.recursive(
    ATOMS | st.sets(ATOMS, max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=2).map(tuple)
        | st.dictionaries(ATOMS, inner, max_size=2)
    ),
    max_leaves=5,
)


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES, VALUES)
def test_it_agrees_with_python(one, other):
    assert passes(copy.deepcopy(one), one) and passes(decode(encode(one)), one, same_types=True)
    assert passes(one, other, same_types=True) == (one == other) <= passes(one, other)


def test_an_error_is_not_taken_for_none():
    assert failure(lambda: 1 / 0, None).kind is checks.Kind.RAISED


def test_a_known_mistake_may_be_text():
    failed = failing(lambda check: check.value("x", "b").equals("a", mistakes={"Late.": "b"}))
    assert failed.diagnosis == "Late."


def test_no_part_of_a_hidden_variable_is_shown():
    def test(check):
        check.hide()
        check.value("words", {"a": 1}).equals({"a": 1, "secret": 2})

    assert "secret" in failing(test).detail and "secret" not in str(failing(test))


@pytest.mark.parametrize(
    ("argument", "change"),
    [([2, 1], list.sort), ({"a": 1}, lambda x: x.update(a=2)), ({1}, set.clear), ([[1]], list.pop)],
)
def test_a_changed_list_dict_or_set_is_noticed(argument, change):
    assert failure(change, None, argument).kind is checks.Kind.CHANGED_ARGUMENT


@pytest.mark.parametrize("expected", [[1, 2], {"a": 1}, pd.Series([1])])
def test_a_quick_failure_carries_the_raw_values(expected):
    got = (5, 6)
    names = {"f": lambda: got, "expected": expected, "__quick__": True}
    failed = failing(eval("lambda check: check.call(f).equals(expected)", names))
    assert failed.got is got and failed.expected is expected
