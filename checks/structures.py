"""Find where text, dicts, sets and sequences of them first differ. No hint quotes a value."""

from __future__ import annotations

import cmath
import numbers
from collections import Counter
from collections.abc import Mapping, MappingView, Sequence
from typing import Any, NamedTuple

import numpy as np

from checks import diagnoses
from checks.writing_values import is_table, show

WRONG_TEXT = "The text differs from the expected one."
CAPITALS = "The text is right except for its capitals."
SPACES = "The text is right except for its spaces or line breaks."
KEY_MISSING = "A key is missing."
KEY_EXTRA = "There is a key too many."
ITEM_MISSING = "An item is missing from the set."
ITEM_EXTRA = "The set has an item too many."
TOO_FEW = "There are too few items."
TOO_MANY = "There are too many items."
WRONG_ORDER = "The items are right, but in another order."

KINDS: dict[str, type | tuple[type, ...]] = {
    "None": type(None),
    "text": str,
    "bytes": bytes,
    "a number": (numbers.Number, np.bool_),
    "a dict": Mapping,
    "a set": (set, frozenset),
    "a tuple": tuple,
    "a list": Sequence,
    "an array": np.ndarray,
}
SEQUENCES = {"a tuple", "a list", "an array"}


class Difference(NamedTuple):
    hint: str
    what: str
    place: str = ""  # as Python would index it, such as [2]['name']
    rows: str = ""  # a few of two tables, side by side

    def __str__(self) -> str:
        return f"first at {self.place}, {self.what}" if self.place else self.what


def difference(got: Any, want: Any, same_types: bool = False) -> Difference | None:
    """Return None if they are equal. Lists, tuples and arrays are alike, unless `same_types`."""
    if is_table(want):
        from checks import tables  # pandas is slow to import

        if not (hint := tables.diagnose(got, want)):
            return None
        if not is_table(got) or got.ndim != want.ndim:
            return Difference(hint, "in the table")
        what, rows = tables.locate(got, want)
        return Difference(hint, what, rows=rows)
    got, want = plain(got), plain(want)
    kind = _kind(want)
    if not same_types:
        if kind == "a number" and _kind(got) == "an array" and got.size == 1:
            got = got.item()
        elif kind in SEQUENCES and is_table(got):
            got = got.to_numpy()
    if _kind(got) != kind and (same_types or not {_kind(got), kind} <= SEQUENCES):
        have, need = ("a truth value" if isinstance(x, bool) else _kind(x) for x in (got, want))
        hint = f"There is {have} where {need} is expected."
        return Difference(hint, f"with {show(got)} for {show(want)}")
    if kind in SEQUENCES:
        return _in_sequences(got, want, same_types)
    if kind == "a dict":
        return _in_dicts(got, want, same_types)
    if kind == "a set":
        return _in_members(got, want, "item", ITEM_MISSING, ITEM_EXTRA)
    if kind in ("text", "bytes"):
        return _in_text(got, want)
    if _close(got, want) if kind == "a number" else got == want:
        return None
    return Difference(diagnoses.WRONG_VALUES, f"with {show(got)} for {show(want)}")


def plain(value: Any) -> Any:
    """A NumPy number as Python's, and an index or a dict's keys as a list."""
    is_pandas = type(value).__module__.startswith("pandas") and not is_table(value)
    if isinstance(value, MappingView) or (is_pandas and hasattr(value, "tolist")):
        return list(value)
    return value.item() if isinstance(value, (np.generic, np.ndarray)) and not value.ndim else value


def _kind(value: Any) -> str:
    return next((name for name, kind in KINDS.items() if isinstance(value, kind)), "something else")


def _close(got: Any, want: Any) -> bool:
    if got == want or (isinstance(got, int) and isinstance(want, int)):
        return bool(got == want)
    try:
        got, want = complex(got), complex(want)
    except OverflowError:
        return False
    if not cmath.isfinite(want):
        return cmath.isnan(got) and cmath.isnan(want)
    return bool(abs(got - want) <= diagnoses.TOLERANCE * (1 + abs(want)))


def _inside(key: Any, found: Difference) -> Difference:
    return found._replace(place=f"[{show(key)}]{found.place}")


def _in_sequences(got: Any, want: Any, same_types: bool) -> Difference | None:
    count = TOO_FEW if len(got) < len(want) else TOO_MANY if len(got) > len(want) else ""
    for index, (have, need) in enumerate(zip(got, want)):
        if found := difference(have, need, same_types):
            is_shuffled = Counter(map(repr, got)) == Counter(map(repr, want))
            hint = count or (WRONG_ORDER if is_shuffled else found.hint)
            return _inside(index, found._replace(hint=hint))
    if not count:
        return None
    end = min(len(got), len(want))
    have, need = (show(items[end]) if end < len(items) else "nothing" for items in (got, want))
    return Difference(count, f"with {have} for {need}", f"[{end}]")


def _in_dicts(got: Any, want: Any, same_types: bool) -> Difference | None:
    if found := _in_members(got, want, "key", KEY_MISSING, KEY_EXTRA):
        return found
    for key in want:
        if found := difference(got[key], want[key], same_types):
            return _inside(key, found)
    return None


def _in_members(got: Any, want: Any, noun: str, too_few: str, too_many: str) -> Difference | None:
    missing, extra = (
        min((show(item) for item in one if item not in other), default="")
        for one, other in [(want, got), (got, want)]
    )
    if missing:
        return Difference(too_few, f"the {noun} {missing} is missing")
    return Difference(too_many, f"the {noun} {extra} should not be there") if extra else None


def _in_text(got: Any, want: Any) -> Difference | None:
    if got == want:
        return None
    hint = CAPITALS if got.lower() == want.lower() else WRONG_TEXT
    if got[:0].join(got.split()) == want[:0].join(want.split()):
        hint = SPACES
    at = next((n for n, (a, b) in enumerate(zip(got, want)) if a != b), min(len(got), len(want)))
    have, need = (repr(text[at : at + 20]) if text[at:] else "nothing" for text in (got, want))
    return Difference(hint, f"with {have} for {need}", f"[{at}:]")
