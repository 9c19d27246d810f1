"""What the hint's process finds, and the place on which its passing edits agree."""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import NamedTuple

from checks.edits import Edit


class Unusable(NamedTuple):
    """A name that the function needs, and that cannot be copied out of the kernel."""

    name: str


class EarlierFault(NamedTuple):
    """An earlier exercise that the function uses, and that fails its own test."""

    name: str


class Trace(NamedTuple):
    """The first test that fails, if any, and the variables of its failing call."""

    criterion: str
    lines: list[str]


class Passing(NamedTuple):
    """An edit that passes that test, and all the tests that it passes."""

    edit: Edit
    criteria: list[str]


Finding = Unusable | EarlierFault | Trace | Passing


class Place(NamedTuple):
    """Where to look, and for what."""

    lines: list[int]  # of the code that was edited, counted from 1
    kinds: list[str]


def agreed_place(source: str, passing: list[Passing]) -> Place | None:
    """Return the lines that all the likeliest edits change, if there are any."""
    if not passing:
        return None
    most = max(len(one.criteria) for one in passing)
    edits = [one.edit for one in passing if len(one.criteria) == most]
    least_doubt = min(edit.doubt for edit in edits)
    likeliest = [edit for edit in edits if edit.doubt == least_doubt]
    shared = set.intersection(*(changed_lines(source, edit) for edit in likeliest))
    return Place(sorted(shared), [*dict.fromkeys(e.kind for e in likeliest)]) if shared else None


def changed_lines(source: str, edit: Edit) -> set[int]:
    """Return the lines that an edit changes or removes, or else the one that it adds below."""
    changes = SequenceMatcher(
        None, source.split("\n"), edit.source.split("\n"), False
    ).get_opcodes()
    changed = [range(start, end) for tag, start, end, _, _ in changes if tag != "equal"]
    return {index + 1 for lines in changed for index in lines} or {edit.line}
