"""Allow a result a wider tolerance, or any order, by moving the expected value towards it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from checks import diagnoses
from checks.structures import difference, plain
from checks.writing_values import is_table

EXPECTS_NAN = (
    "The test itself expects nan here. Its author should keep the inputs in range, as with "
    "draw(n, between=(0, 1)), or else pass equal_nan=True."
)


def fitted(
    got: Any, want: Any, within: float = 0, any_order: bool = False, or_row: bool = False
) -> Any:
    """Return the value nearest to `got` of all those that would do for `want`.

    With `or_row`, an array (n,) may come as (1, n), which NumPy broadcasts in the same way.
    """
    got, want = plain(got), plain(want)
    if is_table(want):
        from checks import tables  # pandas is slow to import

        return tables.fitted(got, want, within, any_order)
    if isinstance(want, Mapping) and isinstance(got, Mapping):
        return {key: fitted(got.get(key), want[key], within, any_order, or_row) for key in want}
    if is_table(got):
        got = got.to_numpy()
    if or_row and getattr(want, "ndim", 0) == 1 and getattr(got, "shape", ()) == (1, len(want)):
        return [fitted(got[0], want, within, any_order)]
    if any_order and _is_sequence(got) and _is_sequence(want):
        want = [want[n] for n in matching_order(list(got), list(want), within)]
    have, need = diagnoses.as_numbers(got), diagnoses.as_numbers(want)
    if have is not None and need is not None and (have.shape == need.shape or have.size == 1):
        return np.where(np.abs(have - need) <= within, have, need)[()] if within else want
    if isinstance(want, (list, tuple)) and _is_sequence(got) and len(got) == len(want):
        parts = [fitted(a, b, within, or_row=or_row) for a, b in zip(got, want)]
        return tuple(parts) if isinstance(want, tuple) else parts
    return want


def matching_order(got: list[Any], want: list[Any], within: float) -> list[int]:
    """Return the positions in `want`, in the order that matches the most items of `got`."""
    ranks = [sorted(range(len(items)), key=lambda n: _key(items[n])) for items in (got, want)]
    left, matched = dict.fromkeys(ranks[1]), {}
    for place in ranks[0]:
        # Sorted alike, an item's match is among the first that are left.
        for candidate, _ in zip(left, range(50)):
            if not difference(got[place], fitted(got[place], want[candidate], within)):
                matched[place] = candidate
                del left[candidate]
                break
    rest = iter(left)
    order = [matched[n] if n in matched else next(rest, None) for n in range(len(got))]
    return [n for n in order if n is not None] + list(rest)


def both_hold_nan(got: Any, want: Any) -> bool:
    """Whether an answer gives just what is expected, nan included."""
    numbers = None if is_table(want) else diagnoses.as_numbers(want)
    return numbers is not None and bool(np.isnan(numbers).any()) and not difference(got, want)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (Sequence, np.ndarray)) and not isinstance(value, (str, bytes))


def _key(value: Any) -> tuple[str, float, list[Any]]:
    value = plain(value)
    if _is_sequence(value):
        return "", 0, [_key(item) for item in value]
    is_number = isinstance(value, (int, float)) and abs(value) < 1e300
    return ("", float(f"{value:.7g}"), []) if is_number else (repr(value), 0, [])
