"""Make each single edit, then pairs of them, then go on from whatever came nearest to right."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, zip_longest

from courseware.edits import borrowing, repertoire
from courseware.edits.code import Change, Code, spliced, syntax_error
from courseware.examining.mending.bench import Probe, Seen
from courseware.examining.mending.guide import Guide

BORROWED = "a step that is wrong or missing"
MAX_WORK = 10_000_000
ROUND_WORK = 3_000_000  # for the edits of one version, which may all loop for ever
MAX_TESTS = 40
# By the number of edits made so far: the versions to go on from, and the edits to try on each.
WIDTH, EDITS = (3, 6, 4), (2500, 900, 900)
WORK_BY = (0.35, 0.75, 1)  # the share of the work that may have been done after each round
PROMISING = 20  # of one version's edits, those to try on every probe without having mended one
PAIRED = 64  # single edits, each with an effect of its own
VERSION_WORK = 100_000


@dataclass(frozen=True)
class Version:
    source: str
    kinds: tuple[str, ...] = ()
    edits: int = 0  # a borrowed change may count as several
    earlier: tuple[str, ...] = ()  # the versions that it came by
    change: Change = field(default_factory=list)  # the last that was made
    seen: list[Seen] = field(default_factory=list)  # on the typical probes
    nearness: float = 0

    @property
    def doubts(self) -> int:
        return sum(kind in repertoire.DOUBTFUL for kind in self.kinds)

    @property
    def loans(self) -> int:
        return self.kinds.count(BORROWED)


class Search:
    def __init__(self, guide: Guide, known: Collection[str], most: int) -> None:
        self._guide, self._bench, self._known, self._most = guide, guide.bench, known, most
        self._waiting: list[Version] = []
        self._tried: set[str] = set()
        self._behaviours: set[object] = set()
        self._verdicts: dict[object, bool] = {}  # the test's, on results that look right

    def rounds(self, roots: list[Version]) -> Iterator[tuple[int, list[Version]]]:
        """Yield versions that pass, with the fewest edits that any later one can have."""
        seen = self._bench.run([root.source for root in roots], self._bench.typical)
        self._home = self._guide.wrong_on(seen[0])  # the probe on which variables are compared
        self._tried.update(root.source for root in roots)
        yield 1, self._sort_out(roots)
        pairing: dict[int, tuple[Version, list[Version]]] = {}  # by the first parent's edits
        for made in range(self._most):
            parents = self._parents(made)
            for parent in parents:
                if self._bench.work < MAX_WORK * WORK_BY[made - self._most]:
                    passing, effective = self._try(parent, self._children(parent))
                    pairing.setdefault(made, (parent, effective))
                    yield made + 1, passing
                if parent is parents[0] and made - 1 in pairing:
                    base, singles = pairing[made - 1]
                    yield made + 1, self._try(base, _pairs(base, singles))[0]
            yield made + 2, []

    def _parents(self, edits: int) -> list[Version]:
        """By turns, the nearest that likely edits alone have made, and the nearest of the rest."""
        due = [v for v in self._waiting if v.edits == edits and not syntax_error(v.source)]
        due.sort(key=lambda version: -version.nearness)
        likely = [version for version in due if not (version.doubts or version.loans)]
        by_turns = zip_longest(likely, [v for v in due if v.doubts or v.loans])
        return [version for pair in by_turns for version in pair if version][: WIDTH[edits]]

    def _children(self, parent: Version) -> list[Version]:
        guide, probe = self._guide, self._guide.wrong_on(parent.seen)
        code = Code(parent.source, self._known, probe.name)
        if not code.shows_method(probe.name):
            return []
        self._bench.work += VERSION_WORK
        (own,) = guide.trace([code], probe)
        suspects = own.suspects(guide.sound_values(probe) if parent.edits else ())
        general = islice(repertoire.changes(code, suspects, guide.vocabulary), EDITS[parent.edits])
        changes = [(kind, 1, change) for kind, change in general]
        for size, lent in borrowing.borrowed(own, guide.traced(probe)):
            if not any(repertoire.is_disguised(code, splice) for splice in lent):
                changes.append((BORROWED, size, lent))
        way = (*parent.earlier, parent.source)
        return [
            Version(spliced(code.source, made), (*parent.kinds, kind), parent.edits + n, way, made)
            for kind, n, made in changes
        ]

    def _try(self, parent: Version, children: list[Version]) -> tuple[list[Version], list[Version]]:
        """Return those that pass, and the first to have each new effect short of an error."""
        guide, probe = self._guide, self._guide.wrong_on(parent.seen)
        new = {c.source: c for c in reversed(children) if c.edits <= self._most}
        children = [c for c in children if new.get(c.source) is c and c.source not in self._tried]
        self._tried.update(new)
        sources = [parent.source, *(child.source for child in children)]
        goes_on = any(child.edits < self._most for child in children)
        rows = self._bench.run(sources, [probe], int(goes_on), ROUND_WORK)
        before, *after = (row[0] for row in rows)
        mending, effects = [], defaultdict[object, list[tuple[Version, Seen]]](list)
        for child, seen in zip(children, after):
            if guide.is_right(seen, probe) and seen.views != before.views:
                mending.append(child)
            elif child.edits < self._most:
                effects[_behaviour([seen])].append((child, seen))
        effects.pop(_behaviour([before]), None)
        for same in effects.values():
            same.sort(key=lambda pair: not _goes_to_the_root(pair[0]))
        # A count, or True, may come out the same for quite different edits.
        others = [one for same in effects.values() for one in same[: 1 + same[0][1].is_plain]]
        effective = [child for child, seen in others if before.error or not seen.error]
        others.sort(key=lambda pair: -self._nearness(pair[0], pair[1], probe, [pair[1]], [probe]))
        return self._sort_out(mending + [child for child, _ in others[:PROMISING]]), effective

    def _sort_out(self, versions: list[Version]) -> list[Version]:
        """Return those that pass, and keep one of the rest for each way of failing."""
        guide, typical, passing = self._guide, self._bench.typical, []
        rows = self._bench.run([v.source for v in versions], [self._home, *typical], 1, ROUND_WORK)
        for version, (inside, *seen) in zip(versions, rows):
            looks_right = all(map(guide.is_right, seen, typical))
            if looks_right and version.edits and self._passes(version, seen):
                passing.append(version)
            elif (behaviour := _behaviour([inside, *seen])) not in self._behaviours:
                self._behaviours.add(behaviour)
                nearness = self._nearness(version, inside, self._home, seen, typical)
                self._waiting.append(replace(version, seen=seen, nearness=nearness))
        return passing

    def _passes(self, version: Version, seen: list[Seen]) -> bool:
        results = tuple(one.views for one in seen)
        if results not in self._verdicts and len(self._verdicts) < MAX_TESTS:
            self._verdicts[results] = self._bench.passes(version.source)
        return self._verdicts.get(results, False)

    def _nearness(
        self, version: Version, inside: Seen, on: Probe, seen: list[Seen], probes: list[Probe]
    ) -> float:
        """Of two that are as near, the likelier slip is gone on from."""
        results = sum(map(self._guide.nearness_of_result, seen, probes)) / len(probes)
        likelihood = version.kinds.count(repertoire.MISSPELT) - version.doubts - version.loans
        return results + self._guide.nearness_of_steps(inside, on) + 0.3 * likelihood


def _pairs(base: Version, singles: list[Version]) -> list[Version]:
    """Two slips may each spoil the result so far that mending one brings it no nearer."""
    likely = [version for version in singles if version.edits == base.edits + 1][:PAIRED]
    return [
        Version(
            spliced(base.source, one.change + other.change),
            (*one.kinds, other.kinds[-1]),
            base.edits + 2,
            (*one.earlier, one.source),
        )
        for one, other in combinations(likely, 2)
        if all(a.end < b.start or b.end < a.start for a in one.change for b in other.change)
    ]


def _goes_to_the_root(version: Version) -> bool:
    """Another edit with its effect has only disabled a spare part, or found a bound by chance."""
    is_endless = any(splice.text.endswith("np.inf") for splice in version.change)
    return is_endless or version.kinds[-1] == repertoire.SPARE_PART


def _behaviour(seen: list[Seen]) -> object:
    return tuple((s.error and (s.error, s.line), s.views, *sorted(s.values.values())) for s in seen)
