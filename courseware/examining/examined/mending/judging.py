"""Of the versions that pass, choose the truest, and say what it earns and whether to show it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from courseware.edits import repertoire, words
from courseware.edits.code import Code, Node
from courseware.edits.showing import changed_lines
from courseware.examining.examined.mending import cancelling, deserving
from courseware.examining.examined.mending.bench import Probe, Seen
from courseware.examining.examined.mending.guide import Guide
from courseware.examining.examined.mending.idleness import (
    closes_a_branch,
    disabled_parts,
    empty_gestures,
    has_needless_part,
    idle_parts,
)
from courseware.examining.examined.mending.search import BORROWED, Version

MAX_RANKED, MAX_WEIGHED = 20, 3
# The share of made-up inputs that a version may miss, for another fault of the student's. Beyond
# it, the version has only been fitted to the test's inputs.
MAY_MISS, MAY_MISS_IF_DOUBTFUL = 0.4, 0.05
STRAYING = 3  # as `words.distance` counts, for each edit
RESHAPING = {"reshape", "ravel", "astype", "$float", "$int", "Subscript", "None", "USub", "0", "1"}
MOST_CAST_ASIDE = 8  # words of the student's own, by a borrowed change
LONG_SHOTS = {BORROWED, repertoire.SPARE_PART, *repertoire.UNLIKELY}
REMOVALS = {repertoire.SPARE_PART, "a call too many"}


class Objection(Enum):
    UNDOES = "it spoils a step that was right, to make up for another"
    ONLY_FITS = "it fits the test's inputs, and not others like them"
    STRAYS = "it leaves the code less like any usual right answer"
    REWRITES = "it puts another way of doing it in place of the student's"
    DISABLES = "it leaves code with no effect"
    RENAMES = "it turns a step into a bare copy or a number, under a name that misleads"
    EVADES = "it goes round a step that could be put right"
    SIGNATURE = "it changes the stated signature"
    GIVES_AWAY = "it holds too much of a right answer"
    UNCHECKED = "it could not be weighed"


@dataclass(frozen=True)
class Weighed:
    version: Version
    is_guess: bool
    own_part: float  # from 0 to 1: how much of its share the mend earns
    objection: Objection | None  # to showing it

    @property
    def can_be_shown(self) -> bool:
        return self.objection is None

    def with_source(self, source: str) -> "Weighed":
        return replace(self, version=replace(self.version, source=source))


@dataclass(eq=False)
class _Candidate:
    """A version with what is quick to find out about it."""

    version: Version
    shortfall: tuple[int, int]  # the probes on which its result is wrong, and its printing
    goes_round: bool
    objections: dict[Objection, bool]

    @property
    def is_objected_to(self) -> bool:
        return any(self.objections.values())

    @property
    def corrects_in_place(self) -> bool:
        is_likely = {*LONG_SHOTS, repertoire.OUT_BY_ONE}.isdisjoint(self.version.kinds)
        return is_likely and not (self.goes_round or self.is_objected_to)


class Weigher:
    def __init__(self, guide: Guide, original: str) -> None:
        """`original` is the answer as soon as it compiles. The bench must be open to weigh."""
        self._guide, self._bench, self._original = guide, guide.bench, Code(original)
        self._words = guide.words_of(original)

    def weigh(self, versions: Sequence[Version]) -> list[Weighed]:
        """The likeliest few, in order, and any other that may earn more."""
        versions = sorted(versions, key=self._unlikeness)[:MAX_RANKED]
        probes = [*self._bench.typical, *self._bench.further]
        rows = self._bench.run([version.source for version in versions], probes)
        codes = [Code(version.source) for version in versions]
        effects = cancelling.effects(self._original, codes, self._guide)
        candidates = [
            self._candidate(version, code, list(zip(probes, row)), effect)
            for version, code, row, effect in zip(versions, codes, rows, effects)
        ]
        correcting = {one.version.edits for one in candidates if one.corrects_in_place}
        for one in candidates:
            one.objections[Objection.EVADES] = one.goes_round and one.version.edits in correcting
        candidates.sort(key=lambda one: (one.version.edits, one.is_objected_to, one.shortfall))
        found = []
        for one in candidates[:MAX_WEIGHED]:
            found.append(weighed := self._weighed(one.version, one.objections))
            if weighed.can_be_shown and weighed.own_part == 1 and not weighed.is_guess:
                break
        richest = min(candidates, key=lambda one: (one.version.edits, one.shortfall), default=None)
        if richest and richest not in candidates[: len(found)]:
            found.append(self._weighed(richest.version, richest.objections))
        return found

    def _candidate(
        self,
        version: Version,
        code: Code,
        results: list[tuple[Probe, Seen]],
        effect: cancelling.Effect,
    ) -> _Candidate:
        missed, only_fits = self._fit(version, results)
        misprints = sum(seen.views[4:] != self._guide.expected(p).views[4:] for p, seen in results)
        objections = {
            Objection.UNDOES: effect.spoils or (effect.is_strange and bool(_doubts(version))),
            Objection.ONLY_FITS: only_fits,
            Objection.STRAYS: self._strays(version),
            Objection.RENAMES: cancelling.empties_a_variable(self._original, code),
        }
        goes_round = cancelling.goes_round(self._original, code)
        return _Candidate(version, (missed, misprints), goes_round, objections)

    def _fit(self, version: Version, results: list[tuple[Probe, Seen]]) -> tuple[int, bool]:
        """How many probes it misses, and whether it seems to pass the test by chance."""
        expected = self._guide.expected
        missed = [probe for probe, seen in results if not seen.agrees_with(expected(probe))]
        made_up = sum(probe.is_made_up for probe, _ in results)
        allowed = MAY_MISS_IF_DOUBTFUL if _doubts(version) or version.edits > 1 else MAY_MISS
        # Such as False where 0 is meant, or a count where True is.
        types = {(expected(p).views[3], seen.views[3]) for p, seen in results if p not in missed}
        is_uneven = len(types) > len(dict(types)) and expected(results[0][0]).is_plain
        by_chance = sum(p.is_made_up for p in missed) > allowed * made_up
        by_chance |= self._is_a_long_shot(version) and not all(p.is_made_up for p in missed)
        return len(missed), is_uneven or by_chance

    def _is_a_long_shot(self, version: Version) -> bool:
        """Such a one must pass the special cases too, or the typical ones may only suit it."""
        brought = set(words.without(self._guide.words_of(version.source), self._words))
        if brought and brought <= RESHAPING and brought != {"USub"}:
            return False
        return not LONG_SHOTS.isdisjoint(version.kinds)

    def _strays(self, version: Version) -> bool:
        new = self._guide.words_of(version.source)
        brought = set(words.without(new, self._words))
        if BORROWED in version.kinds and brought & self._guide.oddities - set(self._words):
            return True
        only_reshapes = brought <= RESHAPING and brought != {"USub"}
        further = self._distance(new) - self._distance(self._words)
        return bool(_doubts(version)) and further > STRAYING * version.edits and not only_reshapes

    def _distance(self, found: list[str]) -> int:
        return min((words.distance(found, right) for right in self._guide.spellings), default=0)

    def _unlikeness(self, version: Version) -> tuple[int, float]:
        """Its edits; then how far it is from the student's code and from a right answer."""
        new = self._guide.words_of(version.source)
        change = 2 * words.added(self._words, new) + words.added(new, self._words)
        typed = words.added(self._original.source, version.source)
        doubt = 4 * _doubts(version) * bool(words.added(self._words, new))
        gestures = empty_gestures(Code(version.source)).total()
        doubt += 4 * version.kinds.count(BORROWED) + 20 * gestures
        doubt += 4 * version.kinds.count(repertoire.MOVED)  # it changes no word, but is not free
        typed += 5 * changed_lines(self._original.source, version.source)[1].count("\n")
        return version.edits, self._distance(new) / 2 + change + doubt + typed / 10

    def _weighed(self, version: Version, objections: dict[Objection, bool]) -> Weighed:
        code, guide = Code(version.source), self._guide
        idle = idle_parts(code, guide)
        live = words.words(*guide.functions_of(code), skipping=idle)
        was_live = words.words(*guide.functions_of(self._original), skipping=self._idle_before)
        disabled = words.words(*disabled_parts(code, idle, guide))
        disables = words.added(words.words(*self._idle_before), disabled) > 2
        disables |= bool(empty_gestures(code) - empty_gestures(self._original))
        disables |= closes_a_branch(code, self._original, guide)
        disables = disables or has_needless_part(code, self._original, guide)
        # What a mend disables or takes out elsewhere does not offset the words that it brings.
        kept = words.without(self._words_beside(code), words.words(*idle))
        supplied, is_borrowed = words.added(kept, live), BORROWED in version.kinds
        if is_borrowed:
            steps = list(map(guide.words_of, [*version.earlier, version.source]))
            supplied = max(supplied, sum(map(words.added, steps, steps[1:])))
        rewrites = words.added(live, was_live) > MOST_CAST_ASIDE or len(version.kinds) > 2
        rewrites |= not REMOVALS.isdisjoint(version.kinds)
        rewrites |= _statements(idle) > _statements(self._idle_before)
        objections |= {
            Objection.REWRITES: is_borrowed and rewrites,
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


def _doubts(version: Version) -> int:
    return sum(kind in repertoire.DOUBTFUL for kind in version.kinds)
