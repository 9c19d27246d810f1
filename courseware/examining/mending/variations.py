"""Further inputs, made from a test's own. A few whole numbers are too easy to fit by chance."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

Call = tuple[str, tuple[Any, ...]]
MOST = 60


def of(calls: list[Call]) -> list[Call]:
    """Each keeps what the test's inputs have in common, such as being sorted or not empty."""
    plain = [call for call in calls if all(map(_is_plain, call[1]))]
    by_turns = chain.from_iterable(zip_longest(*(_varied(call, plain) for call in plain)))
    seen = set(map(repr, plain))
    found = {repr(call): call for call in by_turns if call and repr(call) not in seen}
    return list(islice(found.values(), MOST))


def _varied(call: Call, calls: list[Call]) -> Iterator[Call]:
    name, arguments = call
    alike = [other for named, other in calls if named == name and len(other) == len(arguments)]
    options = []
    for place, argument in enumerate(arguments):
        column = [other[place] for other in alike]
        options.append([(place, new) for new in [*_changed(argument, column), *column]])
    for place, new in filter(None, chain.from_iterable(zip_longest(*options))):
        yield name, (*arguments[:place], new, *arguments[place + 1 :])


def _changed(value: Any, column: list[Any]) -> list[Any]:
    if not isinstance(value, list | tuple) or len(value) < 2:
        return []
    sequences = [other for other in column if isinstance(other, list | tuple)]
    found: list[Any] = [value[1:], value[:-1], value[:1]]
    if not all(map(_is_sorted, sequences)):
        found += [value[::-1], type(value)([*value[1:], value[0]])]
        if any(other.count(item) > 1 for other in sequences for item in other):
            found += [type(value)([*value, *value[::-1]])]
    return found


def _is_sorted(items: Any) -> bool:
    try:
        return list(items) == sorted(items)
    except TypeError:
        return False


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str)
