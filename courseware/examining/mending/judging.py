"""Say what each of the likeliest mends earns, and whether to show it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from courseware.edits import repertoire, words
from courseware.edits.code import Code, Node
from courseware.examining.mending import deserving
from courseware.examining.mending.guide import Guide
from courseware.examining.mending.idleness import (
    closes_a_branch,
    disabled_parts,
    empty_gestures,
    has_needless_part,
    idle_parts,
)
from courseware.examining.mending.ranking import Candidate, Objection, Ranker
from courseware.examining.mending.search import Version

MAX_WEIGHED = 3
MOST_CAST_ASIDE = 8  # words of the student's own, by a borrowed change


@dataclass(frozen=True)
class Weighed:
    version: Version
    is_guess: bool
    own_part: float  # from 0 to 1: how much of its share the mend earns
    objection: Objection | None  # to showing it
    misprints: bool = False

    @property
    def can_be_shown(self) -> bool:
        return self.objection is None

    def with_source(self, source: str) -> "Weighed":
        return replace(self, version=replace(self.version, source=source))


class Weigher:
    def __init__(self, guide: Guide, original: str) -> None:
        """`original` is the answer as soon as it compiles. The bench must be open to weigh."""
        self._guide, self._bench, self._original = guide, guide.bench, Code(original)
        self._words, self._ranker = guide.words_of(original), Ranker(guide, self._original)

    def weigh(self, versions: Sequence[Version]) -> list[Weighed]:
        """The likeliest few, in order, and any other that may earn more."""
        candidates, found = self._ranker.rank(versions), []
        for one in candidates[:MAX_WEIGHED]:
            found.append(weighed := self._weighed(one))
            if weighed.can_be_shown and weighed.own_part == 1 and not weighed.is_guess:
                break
        if found and found[0].can_be_shown and found[0].own_part:
            # A rival may earn more only for being longer. The likeliest then earns as much.
            earnings = [(one.version.edits, one.shortfall) for one in candidates]
            rivals = [w for w, e in zip(found, earnings) if e == earnings[0] and not w.is_guess]
            found[0] = replace(found[0], own_part=max(w.own_part for w in [found[0], *rivals]))
        richest = min(candidates, key=lambda one: (one.version.edits, one.shortfall), default=None)
        if richest and richest not in candidates[: len(found)]:
            weighed = self._weighed(richest)
            found += [] if weighed.is_guess else [weighed]
        return found

    def _weighed(self, candidate: Candidate) -> Weighed:
        version, objections = candidate.version, candidate.objections
        code, guide = Code(version.source), self._guide
        idle = idle_parts(code, guide)
        live = words.words(*guide.functions_of(code), skipping=idle)
        was_live = words.words(*guide.functions_of(self._original), skipping=self._idle_before)
        disabled = disabled_parts(code, idle, guide)
        disables = words.added(words.words(*self._idle_before), words.words(*disabled)) > 2
        disables |= _statements(disabled) > _statements(self._idle_before)
        disables |= bool(empty_gestures(code) - empty_gestures(self._original))
        disables |= closes_a_branch(code, self._original, self._ranker.before, guide)
        disables = disables or has_needless_part(code, self._original, guide)
        # What a mend disables or takes out elsewhere does not offset the words that it brings.
        kept = words.without(self._words_beside(code), words.words(*idle))
        supplied, is_borrowed = words.added(kept, live), version.loans > 0
        if is_borrowed:
            steps = list(map(guide.words_of, [*version.earlier, version.source]))
            supplied = max(supplied, sum(map(words.added, steps, steps[1:])))
        rewrites = words.added(live, was_live) > MOST_CAST_ASIDE or len(version.kinds) > 2
        rewrites |= not repertoire.REMOVALS.isdisjoint(version.kinds)
        objections |= {
            Objection.REWRITES: objections[Objection.REWRITES] or (is_borrowed and rewrites),
            Objection.DISABLES: disables,
            Objection.SIGNATURE: self._changes_signature(code),
            Objection.GIVES_AWAY: is_borrowed and deserving.gives_away(supplied, guide.spellings),
        }
        is_guess = deserving.chooses_among_guesses(self._words, was_live, live)
        is_guess |= deserving.moves_a_wild_threshold(self._original.tree, code.tree)
        return Weighed(
            version,
            is_guess,
            0
            if deserving.is_hard_coded(self._original.tree)
            else deserving.own_part(self._words_beside(code), live, supplied, guide.spellings),
            next((objection for objection, holds in objections.items() if holds), None),
            candidate.shortfall[1] > 0,
        )

    def _words_beside(self, mended: Code) -> list[str]:
        """The student's, with any helper that only the mended code reaches."""
        reached = {getattr(statement, "name", "") for statement in self._guide.functions_of(mended)}
        helpers = [f for name, f in self._original.functions.items() if name in reached]
        return words.words(*dict.fromkeys([*self._guide.functions_of(self._original), *helpers]))

    @cached_property
    def _idle_before(self) -> list[Node]:
        return idle_parts(self._original, self._guide)

    def _changes_signature(self, code: Code) -> bool:
        def signatures(code: Code) -> list[str]:
            found = (code.functions.get(name) for name in sorted(self._bench.exercise.names))
            return [ast.dump(function.args) for function in found if function]

        stated = Code(self._guide.rights[0]) if self._guide.rights else self._original
        return signatures(code) not in (signatures(self._original), signatures(stated))


def _statements(parts: list[Node]) -> int:
    return sum(isinstance(part, ast.stmt) for part in parts)
