"""What the hint's process finds, and the place on which its passing edits agree."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from checks.edits import Edit

AGREEMENT = 2 / 3  # the share of the likeliest edits that must change a line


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
    """Return the lines that most of the likeliest edits change, if there are any.

    The likeliest pass the most tests, and are of a kind that seldom makes up for a slip elsewhere.
    """
    if not passing:
        return None

    def likelihood(one: Passing) -> tuple[int, int]:
        return len(one.criteria), -one.edit.doubt

    best = max(map(likelihood, passing))
    likeliest = {p.edit: changed_lines(source, p.edit) for p in passing if likelihood(p) == best}
    votes = Counter(line for lines in likeliest.values() for line in lines)
    most = max(votes.values())
    if most < AGREEMENT * len(likeliest):
        return None
    agreed = {line for line in votes if votes[line] == most}
    kinds = [edit.kind for edit, lines in likeliest.items() if lines & agreed]
    return Place(sorted(agreed), list(dict.fromkeys(kinds)))


def changed_lines(source: str, edit: Edit) -> set[int]:
    """Return the lines that an edit changes or removes, or else the one that it adds below."""
    changes = SequenceMatcher(
        None, source.split("\n"), edit.source.split("\n"), False
    ).get_opcodes()
    changed = [range(start, end) for tag, start, end, _, _ in changes if tag != "equal"]
    return {index + 1 for lines in changed for index in lines} or {edit.line}
