"""Put the versions that pass in order, the likeliest to be the true mend first."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise

from courseware.edits import repertoire, words
from courseware.edits.code import Code
from courseware.edits.showing import changed_lines
from courseware.examining.mending import cancelling
from courseware.examining.mending.bench import Probe, Seen
from courseware.examining.mending.guide import Guide
from courseware.examining.mending.idleness import empty_gestures
from courseware.examining.mending.search import BORROWED, Version

MAX_RANKED = 20
# The share of made-up inputs that a version may miss, for another fault of the student's. Beyond
# it, the version has only been fitted to the test's inputs.
MAY_MISS, MAY_MISS_IF_DOUBTFUL = 0.4, 0.05
STRAYING = 3  # as `words.distance` counts, for each edit
MISNAMING = 6  # the cost of each variable whose name no longer suits it
INDEXING = {"Subscript", "USub", "0", "1"}
RESHAPING = {"reshape", "ravel", "astype", "copy", "$float", "$int", "None", *INDEXING}
LONG_SHOTS = {BORROWED, *repertoire.REMOVALS, *repertoire.UNLIKELY}


class Objection(Enum):
    """Why a mend is not shown."""

    UNDOES = "it spoils a step that was right, to make up for another"
    BREAKS = "it fails on an input for which the answer was right"
    ONLY_FITS = "it fits the test's inputs, and not others like them"
    STRAYS = "it leaves the code less like any usual right answer"
    REWRITES = "it puts another way of doing it in place of the student's"
    DISABLES = "it leaves code with no effect"
    RENAMES = "it turns a step into a bare copy or a number, under a name that misleads"
    CANCELS = "it adds a step that makes up for a wrong one"
    FAR_FETCHED = "it rests on two edits of the kinds that often make up for something else"
    OVERFLOWS = "it drops a guard against overflow"
    HALF_DONE = "it leaves a fixed number in the line that it corrects"
    TURNS = "it transposes a result, and leaves the step that made it wrongly"
    EVADES = "it goes round a step that could be put right"
    SIGNATURE = "it changes the stated signature"
    GIVES_AWAY = "it holds too much of a right answer"


@dataclass(eq=False)
class Candidate:
    """A version with what is quick to find out about it."""

    version: Version
    shortfall: tuple[int, int]  # the probes on which its result is wrong, and its printing
    cost: float  # how unlikely it is, among those with as many edits
    goes_round: bool
    objections: dict[Objection, bool]

    @property
    def is_objected_to(self) -> bool:
        return any(self.objections.values())

    @property
    def corrects_in_place(self) -> bool:
        is_likely = {*LONG_SHOTS, repertoire.OUT_BY_ONE}.isdisjoint(self.version.kinds)
        return is_likely and not (self.goes_round or self.is_objected_to)


class Ranker:
    def __init__(self, guide: Guide, original: Code) -> None:
        self._guide, self._bench, self._original = guide, guide.bench, original
        self._words = guide.words_of(original.source)

    @cached_property
    def before(self) -> list[Seen]:
        """What the student's code does on each probe."""
        probes = self._bench.probes
        return self._bench.run([self._original.source], probes, inside=len(probes))[0]

    @cached_property
    def _was_guarded(self) -> bool:
        return not any(seen.error or seen.overflows for seen in self.before)

    def rank(self, versions: Sequence[Version]) -> list[Candidate]:
        """The bench must be open."""
        versions = sorted(versions, key=self._unlikeness)[:MAX_RANKED]
        probes = self._bench.probes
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
        return sorted(
            candidates, key=lambda c: (c.version.edits, c.is_objected_to, c.shortfall, c.cost)
        )

    def _candidate(
        self,
        version: Version,
        code: Code,
        results: list[tuple[Probe, Seen]],
        effect: cancelling.Effect,
    ) -> Candidate:
        missed, only_fits = self._fit(version, results)
        misprints = sum(seen.views[4:] != self._guide.expected(p).views[4:] for p, seen in results)
        is_large = version.edits > 1 or version.loans > 0
        pairs = [(probe, old, new) for old, (probe, new) in zip(self.before, results)]
        is_right = self._guide.is_right
        objections = {
            Objection.BREAKS: any(
                is_right(old, p) and not is_right(new, p) for p, old, new in pairs
            ),
            Objection.REWRITES: is_large and cancelling.drops_a_step(self._original, code),
            Objection.UNDOES: effect.spoils or (effect.is_strange and bool(version.doubts)),
            Objection.ONLY_FITS: only_fits,
            Objection.STRAYS: self._strays(version),
            Objection.RENAMES: cancelling.empties_a_variable(self._original, code),
            Objection.CANCELS: effect.builds_on_error,
            Objection.FAR_FETCHED: version.doubts > 1,
            Objection.OVERFLOWS: self._was_guarded and any(seen.overflows for _, seen in results),
            Objection.HALF_DONE: cancelling.keeps_a_fixed_number(
                self._original, code, self._guide.vocabulary
            ),
            Objection.TURNS: cancelling.turns_a_result(self._original, code),
        }
        misnames = effect.misnames + cancelling.sizes_altered(self._original, code)
        cost = self._unlikeness(version)[1] + MISNAMING * misnames
        goes_round = cancelling.goes_round(self._original, code)
        return Candidate(version, (missed, misprints), cost, goes_round, objections)

    def _fit(self, version: Version, results: list[tuple[Probe, Seen]]) -> tuple[int, bool]:
        """How many probes it misses, and whether it seems to pass the test by chance."""
        expected = self._guide.expected
        missed = [probe for probe, seen in results if not self._guide.is_right(seen, probe)]
        made_up = sum(probe.is_made_up for probe, _ in results)
        allowed = MAY_MISS_IF_DOUBTFUL if version.doubts or version.edits > 1 else MAY_MISS
        # Such as False where 0 is meant, or a count where True is.
        types = {(expected(p).views[3], seen.views[3]) for p, seen in results if p not in missed}
        is_uneven = len(types) > len(dict(types)) and expected(results[0][0]).is_plain
        by_chance = sum(p.is_made_up for p in missed) > allowed * made_up
        by_chance |= self._is_a_long_shot(version) and not all(p.is_made_up for p in missed)
        return len(missed), is_uneven or by_chance

    def _is_a_long_shot(self, version: Version) -> bool:
        """Such a one must pass the special cases too, or the typical ones may only suit it."""
        brought = set(words.without(self._guide.words_of(version.source), self._words))
        if _only_reshapes(brought) and not brought <= INDEXING:
            return False
        return not LONG_SHOTS.isdisjoint(version.kinds)

    def _strays(self, version: Version) -> bool:
        new = self._guide.words_of(version.source)
        brought = set(words.without(new, self._words))
        if version.loans > 0 and brought & self._guide.oddities - set(self._words):
            return True
        further = self._distance(new) - self._distance(self._words)
        is_far = further > STRAYING * version.edits
        return is_far and bool(version.doubts) and not _only_reshapes(brought)

    def _distance(self, found: list[str]) -> int:
        return min((words.distance(found, right) for right in self._guide.spellings), default=0)

    def _unlikeness(self, version: Version) -> tuple[int, float]:
        """Its edits; then how far it is from the student's code and from a right answer."""
        way = [self._original.source, *version.earlier, version.source]
        # Edit by edit, or a word that one takes out would pay for the same word put in elsewhere.
        steps = list(pairwise(map(self._guide.words_of, way)))
        brought = sum(words.added(old, new) for old, new in steps)
        change = 2 * brought + sum(words.added(new, old) for old, new in steps)
        typed = words.added(self._original.source, version.source)
        doubt = version.doubts * (4 if brought else 1)
        gestures = empty_gestures(Code(version.source)).total()
        doubt += 4 * version.loans + 20 * gestures
        doubt += 5 * version.kinds.count(repertoire.MOVED)  # it changes no word, but is not free
        doubt -= 4 * version.kinds.count(repertoire.STALE)  # a whole line, but a common slip
        typed += 10 * max(
            t.count("\n") for t in changed_lines(self._original.source, version.source)
        )
        return version.edits, self._distance(steps[-1][1]) / 2 + change + doubt + typed / 10


def _only_reshapes(brought: set[str]) -> bool:
    return brought <= RESHAPING and brought != {"USub"}
