"""A version of an answer, with the edits that made it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from checks.edits.code import Change
from checks.edits.repertoire import MOVED, STALE, EditDoubt
from courseware.mends import words
from courseware.mends.bench import Seen
from courseware.mends.program import Start

BORROWED = "a step that is wrong or missing"
# How unlikely an edit is, in words changed, for its doubt or else for its kind.
ODDS = {EditDoubt.SELDOM: 0, EditDoubt.SOMETIMES: 3, EditDoubt.OFTEN: 4}
ODDS_BY_KIND = {BORROWED: 6, MOVED: 5, STALE: 0}
ODDS_OF_INFINITY = -2


@dataclass(eq=False)
class Version:
    source: str
    start: Start
    parent: "Version | None" = None
    # Of the edit that made it from its parent.
    kind: str = ""
    doubt: EditDoubt = EditDoubt.SELDOM
    size: int = 1  # a borrowed change may count as several edits
    change: Change = field(default_factory=list)
    is_in_a_helper: bool = False
    # Set once it has been tried on every typical probe.
    seen: list[Seen] = field(default_factory=list)
    nearness: float = 0

    @cached_property
    def way(self) -> list["Version"]:
        """The version after each edit, ending with this one."""
        return [*self.parent.way, self] if self.parent else []

    @cached_property
    def depth(self) -> int:
        """Its edits, with every repeat counted."""
        return len(self.start.repairs) + sum(step.size for step in self.way)

    @cached_property
    def edits(self) -> int:
        """Its edits as they are priced: the same change counts once, wherever it is made."""
        counted: dict[object, int] = {}
        for step in self.way:
            brought, taken = _gist(step.brought), _gist(step.taken)
            change = frozenset((brought - taken).items()), frozenset((taken - brought).items())
            same = change if any(change) else step
            counted[same] = max(counted.get(same, 0), step.size)
        return len(self.start.repairs) + sum(counted.values())

    @property
    def kinds(self) -> list[str]:
        return [*self.start.repairs, *(step.kind for step in self.way)]

    @property
    def doubts(self) -> int:
        return sum(step.doubt is not EditDoubt.SELDOM for step in self.way)

    @property
    def outside_helpers(self) -> int:
        """How many of its edits are made elsewhere than in a helper."""
        return sum(not step.is_in_a_helper for step in self.way)

    @cached_property
    def words(self) -> list[str]:
        return words.of(self.source)

    @cached_property
    def brought(self) -> list[str]:
        """The words that its last edit writes. Lines that are only repeated are the student's."""
        if not self.parent or self.kind == STALE:
            return []
        return words.without(self.words, self.parent.words)

    @cached_property
    def taken(self) -> list[str]:
        return words.without(self.parent.words, self.words) if self.parent else []

    @property
    def removes_a_bound(self) -> bool:
        """Whether it starts a best so far at infinity.

        Any other start could only work by chance.
        """
        return any(splice.text.endswith(("np.inf", '("inf")')) for splice in self.change)

    @property
    def unlikeliness(self) -> float:
        """The odds against it, edit by edit, or a word taken out would pay for one put in."""
        if not self.parent:
            return 0
        odds = ODDS[self.doubt] if self.brought else min(ODDS[self.doubt], 1)
        odds = ODDS_OF_INFINITY if self.removes_a_bound else ODDS_BY_KIND.get(self.kind, odds)
        typed = words.added(self.parent.source, self.source) / 10 + len(self.change) / 2
        return self.parent.unlikeliness + 2 * len(self.brought) + len(self.taken) + odds + typed


def _gist(found: list[str]) -> Counter[str]:
    """Return the words but for variables and sizes, which each function spells in its own way."""
    spelt_out = (w for word in found for w in (["sum", "Div"] if word == "mean" else [word]))
    return Counter(
        w for w in spelt_out if w not in words.SIZES and not w.startswith(words.VARIABLE)
    )
