"""Make each single edit, then pairs of them, then go on from whatever came nearest to right."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, zip_longest

from checks.edits import repertoire
from checks.edits.code import called, spliced, syntax_error
from checks.edits.repertoire import Doubt
from courseware.mends import borrowing
from courseware.mends.bench import Probe, Seen
from courseware.mends.guide import Guide, Test
from courseware.mends.versions import BORROWED, Version
from courseware.sandbox.trial_runs import TOO_SLOW

MAX_WORK = 10_000_000
ROUND_WORK = 3_000_000  # for the edits of one version, which may all loop for ever
FEW_EDITS = 400  # that are tried on it beside those, however costly the exercise
MAX_TESTS = 20
# By the number of edits made so far: the versions to go on from, and the edits to try on each.
WIDTH, EDITS = (3, 6, 4), (2500, 1000, 900)
WORK_BY = (0.35, 0.75, 1)  # the share of the work that may have been done after each round
PROMISING = 20  # of one version's edits, those to try on every probe without having mended one
PAIRED = 64  # single edits, each with an effect of its own
VERSION_WORK = 100_000


class Search:
    def __init__(self, guide: Guide, test: Test, known: Sequence[str], most: int) -> None:
        self._guide, self._bench, self._test = guide, guide.bench, test
        self._known, self._most = known, most
        self._waiting: list[Version] = []
        self._tried: set[str] = set()
        self._behaviours: set[object] = set()
        self._verdicts: dict[object, bool] = {}  # of the real test, by what a version gives

    def rounds(self, roots: list[Version], home: Probe) -> Iterator[tuple[int, list[Version]]]:
        """Yield versions that pass, with the fewest edits that any later one can have.

        `home` is the probe on which variables are compared.
        """
        self._home = home
        self._tried.update(root.source for root in roots)
        yield 1, self._sort_out(roots)
        pairing: dict[int, tuple[Version, Iterator[Version]]] = {}  # by the first parent's depth
        for made in range(self._most):
            parents = self._parents(made)
            for parent in parents:
                if self._bench.is_late:
                    return
                if self._bench.work < MAX_WORK * WORK_BY[made - self._most]:
                    passing, effective = self._try(parent, self._children(parent))
                    pairing.setdefault(made, (parent, effective))
                    yield made + 1, passing
                if parent is parents[0] and made - 1 in pairing:
                    base, singles = pairing[made - 1]
                    yield made + 1, self._try(base, _pairs(base, singles))[0]
            yield made + 2, []

    def _parents(self, depth: int) -> list[Version]:
        """By turns, the nearest that likely edits alone have made, and the nearest of the rest."""
        due = [v for v in self._waiting if v.depth == depth and not syntax_error(v.source)]
        due.sort(key=lambda version: -version.nearness)
        by_turns = zip_longest([v for v in due if not v.doubts], [v for v in due if v.doubts])
        return [version for pair in by_turns for version in pair if version][: WIDTH[depth]]

    def _children(self, parent: Version) -> list[Version]:
        guide, probe = self._guide, self._guide.wrong_on(parent.seen)
        self._bench.work += VERSION_WORK
        (own,) = guide.trace([guide.code(parent.source, self._known)], probe)
        suspects = own.suspects(guide.sound_values(probe) if parent.parent else ())
        if "print" not in guide.vocabulary:
            printed = (node.args for node in suspects if called(node) == "print")
            shown = {inner for parts in printed for part in parts for inner in ast.walk(part)}
            suspects = [node for node in suspects if node not in shown]
        general = repertoire.changes(own.code, suspects, guide.vocabulary)
        edits = [(k.name, k.doubt, 1, c) for k, c in islice(general, EDITS[parent.depth])]
        for size, lent in borrowing.borrowed(own, suspects, guide.traced(probe)):
            edits.append((BORROWED, Doubt.OFTEN, size, lent))
        return [
            Version(spliced(parent.source, change), parent.start, parent, kind, doubt, size, change)
            for kind, doubt, size, change in edits
        ]

    def _try(
        self, parent: Version, children: list[Version]
    ) -> tuple[list[Version], Iterator[Version]]:
        """Return those that pass, and the likeliest to have each new effect short of an error."""
        guide, probe = self._guide, self._guide.wrong_on(parent.seen)
        new = {c.source: c for c in reversed(children) if c.depth <= self._most}
        children = [c for c in children if new.get(c.source) is c and c.source not in self._tried]
        self._tried.update(new)
        children.sort(key=lambda child: child.doubt is Doubt.OFTEN and child.kind != BORROWED)
        inside = int(any(child.depth < self._most for child in children))
        [[before]] = self._bench.run([parent.source], [probe], inside)

        def mends(seen: Seen) -> bool:
            return guide.is_right(seen, probe) and seen.result != before.result

        sources = [child.source for child in children]
        rows = self._bench.run(sources, [probe], inside, self._stopper(probe, mends))
        mending, effects = [], defaultdict[object, list[tuple[Version, Seen]]](list)
        for child, (seen,) in zip(children, rows):
            # One that is far slower than code which ends has run away. Otherwise it may be right.
            self._bench.was_cut |= seen.error == TOO_SLOW and not before.result
            if mends(seen):
                mending.append(child)
            elif child.depth < self._most:
                effects[_behaviour([seen])].append((child, seen))
        effects.pop(_behaviour([before]), None)
        passing = self._sort_out(mending)
        if not passing or not self._bench.is_hurried:
            nearest = sorted(effects.values(), key=lambda same: -self._nearness_on(probe, *same[0]))
            passing += self._sort_out(list(islice(_likeliest(nearest), PROMISING)))
        effective = (same for same in effects.values() if before.error or not same[0][1].error)
        return passing, _likeliest(effective)

    def _nearness_on(self, probe: Probe, version: Version, seen: Seen) -> float:
        return self._nearness(version, seen, probe, [seen], [probe])

    def _stopper(self, probe: Probe, mends: Callable[[Seen], bool]) -> Callable[[list[Seen]], bool]:
        """Once one edit mends the answer, less work is spent on looking for a likelier one."""
        bench, limit = self._bench, self._bench.work + ROUND_WORK + FEW_EDITS * probe.work

        def stops(row: list[Seen]) -> bool:
            nonlocal limit
            if mends(row[0]):
                limit = min(limit, 0 if bench.is_hurried else bench.work + ROUND_WORK / 2)
            return bench.work > limit or bench.is_late

        return stops

    def _sort_out(self, versions: list[Version]) -> list[Version]:
        """Return those that pass, and keep one of the rest for each way of failing."""
        guide, typical, passing = self._guide, self._guide.typical, []
        sources, stops = [v.source for v in versions], self._stopper(self._home, lambda seen: False)
        rows = self._bench.run(sources, [self._home, *typical], 1, stops)
        for version, (inside, *seen) in zip(versions, rows):
            looks_right = all(map(guide.is_right, seen, typical))
            if looks_right and version.depth and self._passes(version, seen):
                passing.append(version)
            elif (behaviour := _behaviour([inside, *seen])) not in self._behaviours:
                self._behaviours.add(behaviour)
                version.seen = seen
                version.nearness = self._nearness(version, inside, self._home, seen, typical)
                self._waiting.append(version)
        return passing

    def _passes(self, version: Version, seen: list[Seen]) -> bool:
        results = tuple(one.result for one in seen)
        if results not in self._verdicts and len(self._verdicts) < MAX_TESTS:
            self._verdicts[results] = self._test(version.source)
        return self._verdicts.get(results, False)

    def _nearness(
        self, version: Version, inside: Seen, on: Probe, seen: list[Seen], probes: list[Probe]
    ) -> float:
        """Of two that are as near, the likelier slip is gone on from."""
        results = sum(map(self._guide.nearness_of_result, seen, probes)) / len(probes)
        likelihood = version.kinds.count(repertoire.MISSPELT) - version.doubts
        return results + self._guide.nearness_of_steps(inside, on) + 0.3 * likelihood


def _likeliest(effects: Iterable[list[tuple[Version, Seen]]]) -> Iterator[Version]:
    """One edit for each effect. Or two: a count, or True, may be the same for quite unlike ones."""
    for same in effects:
        versions, result = [version for version, _ in same], same[0][1].result
        if result and len(versions) > 1:
            few = sorted(versions, key=lambda version: not version.removes_a_bound)[:4]
            versions = sorted(few, key=lambda version: (version.depth, version.unlikeliness))
        yield from versions[:2] if result and result.values < 0 else versions[:1]


def _pairs(base: Version, singles: Iterable[Version]) -> list[Version]:
    """Two slips may each spoil the result so far that mending one brings it no nearer."""
    likely = list(islice((version for version in singles if version.size == 1), PAIRED))
    return [
        replace(other, source=spliced(base.source, one.change + other.change), parent=one)
        for one, other in combinations(likely, 2)
        if all(a.end < b.start or b.end < a.start for a in one.change for b in other.change)
    ]


def _behaviour(seen: list[Seen]) -> object:
    return tuple((s.error and (s.error, s.progress), s.result, frozenset(s.held)) for s in seen)
