"""Probes that no test has, made from the tests' own. A few inputs are too easy to fit by chance."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from courseware.sandbox.trial_runs.digests import TABLES
from courseware.sandbox.trial_runs.probes import Probe, ProbeStep


def like(probes: list[Probe]) -> Iterator[Probe]:
    """Yield new probes that keep what the tests' have in common, such as being sorted."""
    by_turns = zip_longest(*(_varied(probe, probes) for probe in probes))
    return filter(None, chain.from_iterable(by_turns))


def _varied(probe: Probe, probes: list[Probe]) -> Iterator[Probe]:
    for values in _with_other_rows(list(probe.inputs.values()), may_repeat=True):
        yield probe._replace(inputs=dict(zip(probe.inputs, values)))
    for place, step in enumerate(probe.steps):
        for arguments in _other_arguments(step, probes):
            steps = list(probe.steps)
            steps[place] = step._replace(arguments=tuple(arguments))
            yield probe._replace(steps=steps)


def _other_arguments(step: ProbeStep, probes: list[Probe]) -> Iterator[list[Any]]:
    given = step.arguments or ()
    if not all(map(_is_plain, given)):
        return _with_other_rows(list(given), may_repeat=False)
    alike = (one.arguments or () for p in probes for one in p.steps if one.name == step.name)
    return _with_one_changed(given, [call for call in alike if len(call) == len(given)])


def _with_other_rows(values: list[Any], may_repeat: bool) -> Iterator[list[Any]]:
    """Take the same other rows from each of the longest values, which may belong together."""
    lengths = [_length(value) for value in values]
    if (count := max(lengths, default=0)) < 3:
        return
    choices = [np.arange(1, count), np.arange(count - 1)]
    if may_repeat:
        choices += [np.sort(np.random.RandomState(n).choice(count, count)) for n in (0, 1)]
    for rows in choices:
        yield [_rows_of(v, rows) if n == count else v for v, n in zip(values, lengths)]


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list) or getattr(value, "ndim", 0) > 0 else 0


def _rows_of(value: Any, rows: Any) -> Any:
    if isinstance(value, TABLES):
        return value.iloc[rows].set_axis(value.index[: len(rows)])
    return [value[row] for row in rows] if isinstance(value, list) else value[rows]


def _with_one_changed(given: tuple[Any, ...], calls: list[tuple[Any, ...]]) -> Iterator[list[Any]]:
    options = []
    for place, argument in enumerate(given):
        column = [call[place] for call in calls]
        options.append([(place, new) for new in [*_changed(argument, column), *column]])
    for place, new in filter(None, chain.from_iterable(zip_longest(*options))):
        yield [*given[:place], new, *given[place + 1 :]]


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
    except (TypeError, ValueError):
        return False


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str)
