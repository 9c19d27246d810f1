"""Make each single edit, and go on from whichever version has come nearest to right."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

from checks.edits import repertoire
from checks.edits.code import Node, called, spliced, syntax_error
from checks.edits.repertoire import EditDoubt
from courseware.mends import borrowing
from courseware.mends.bench import Probe, Seen
from courseware.mends.guide import LANDMARK, Guide, Test
from courseware.mends.idle import behind_right_results
from courseware.mends.tracing import Traced
from courseware.mends.versions import BORROWED, Version
from courseware.sandbox.trial_runs import TOO_SLOW

MAX_WORK = 10_000_000
ROUND_WORK = 3_000_000  # for the edits of one version, which may all loop for ever
FEW_EDITS = 400  # that are tried on it beside those, however costly the exercise
VERSION_WORK, TRACE_WORK = 100_000, 5_000
MAX_TESTS = 20
# By the number of edits made so far: the versions to go on from, and the edits to try on each.
WIDTH, EDITS = (3, 6, 4, 8), (2500, 1100, 1100, 2500)
PROMISING = 15  # of one version's edits, the nearest and the plainest, to be looked at closely
PAIRED = 64  # single edits, each with an effect of its own
# In units of nearness: the cost of an edit, and of each like lead that has come to nothing.
EDIT_COST, DEAD_END = 1.0, 1.0


class Effect(NamedTuple):
    """Edits that all do the same."""

    seen: Seen
    versions: list[Version]


class Lead(NamedTuple):
    """A version to go on from: with every single edit, or with `pairs` of those already tried."""

    version: Version
    pairs: Iterator[Version] | None = None

    @property
    def sort(self) -> tuple[int, bool]:
        return self.version.edits, bool(self.version.doubts)


class Search:
    def __init__(self, guide: Guide, test: Test, known: Sequence[str], most: int) -> None:
        self._guide, self._bench, self._test = guide, guide.bench, test
        self._known, self._most = known, most
        self._most_work, self._has_mend = float(MAX_WORK), False
        self._leads: list[Lead] = []
        self._followed = Counter[tuple[int, bool]]()
        self._by_results: dict[object, Version] = {}
        self._tried: set[str] = set()
        self._behaviours: set[object] = set()
        self._verdicts: dict[object, bool] = {}  # of the real test, by what a version gives

    def mends(self, roots: list[Version], home: Probe) -> Iterator[list[Version]]:
        """Yield versions that pass, some at a time. Steps are compared on the probe `home`."""
        self._home = home
        self._tried.update(root.source for root in roots)
        yield self._sort_out(roots)
        while self._bench.work < self._most_work and (lead := self._best_lead()):
            if self._bench.is_late:
                return
            self._leads.remove(lead)
            parent = lead.version
            if lead.pairs:
                passing, _ = self._try(parent, _pairs(parent, lead.pairs))
                yield passing
                continue
            passing, singles = self._try(parent, self._children(parent))
            if not self._width_used(parent.edits):
                self._leads.append(Lead(parent, singles))
            self._followed[lead.sort] += 1
            yield passing

    def look_no_further_than(self, edits: int) -> None:
        """Allow only a little more work, and so many edits, for finding a better mend."""
        self._most, self._has_mend = min(self._most, edits), True
        self._most_work = min(self._most_work, self._bench.work + ROUND_WORK)

    def _best_lead(self) -> Lead | None:
        def is_open(lead: Lead) -> bool:
            made = lead.version.edits
            if lead.pairs:
                return made + 2 <= self._most
            may_repeat = made == self._most and lead.version.way and not self._has_mend
            return bool(made < self._most or may_repeat) and self._width_used(made) < WIDTH[made]

        def promise(lead: Lead) -> float:
            dead_ends = 0 if lead.pairs else self._followed[lead.sort]
            return lead.version.nearness - EDIT_COST * lead.version.depth - DEAD_END * dead_ends

        return max(filter(is_open, self._leads), key=promise, default=None)

    def _width_used(self, edits: int) -> int:
        return self._followed[edits, False] + self._followed[edits, True]

    def _children(self, parent: Version) -> list[Version]:
        guide, probe = self._guide, self._guide.wrong_on(parent.seen)
        self._bench.work += VERSION_WORK
        (own,) = guide.trace([guide.code(parent.source, self._known)], probe)
        suspects = self._suspects(parent, own, probe)
        general = repertoire.changes(own.code, suspects, guide.vocabulary)
        edits = [(k.name, k.doubt, 1, c) for k, c in islice(general, EDITS[parent.edits])]
        if parent.edits < self._most:
            for size, lent in borrowing.borrowed(own, suspects, guide.traced(probe)):
                edits.append((BORROWED, EditDoubt.OFTEN, size, lent))
        functions = own.code.functions.values()
        helpers = [range(*own.code.span(f)) for f in functions if guide.asked.is_helper(f)]
        children = []
        for kind, doubt, size, change in edits:
            # A change that has been made once may be made again for nothing.
            if parent.edits + size <= self._most or (size == 1 and kind in parent.kinds):
                source = spliced(parent.source, change)
                child = Version(source, parent.start, parent, kind, doubt, size, change)
                child.is_in_a_helper = any(change[0].start in helper for helper in helpers)
                children.append(child)
        return children

    def _suspects(self, parent: Version, own: Traced, probe: Probe) -> list[Node]:
        """The nodes that ran, and may have a hand in what is still wrong."""
        guide = self._guide
        suspects = own.suspects(guide.sound_values(probe) if parent.parent else ())
        cleared = behind_right_results(own, guide, probe)
        if not guide.prints:
            printed = (node.args for node in suspects if called(node) == "print")
            cleared |= {inner for parts in printed for part in parts for inner in ast.walk(part)}
        return [node for node in suspects if node not in cleared]

    def _try(
        self, parent: Version, children: list[Version]
    ) -> tuple[list[Version], Iterator[Version]]:
        """Return those that pass, and the likeliest to have each new effect short of an error."""
        guide, probe = self._guide, self._guide.wrong_on(parent.seen)
        new = {c.source: c for c in reversed(children)}
        children = [c for c in children if new.get(c.source) is c and c.source not in self._tried]
        self._tried.update(new)
        children.sort(key=lambda child: child.doubt is EditDoubt.OFTEN and child.kind != BORROWED)
        inside = int(parent.edits < self._most)
        [[before]] = self._bench.run([parent.source], [probe], inside)

        def mends(seen: Seen) -> bool:
            return guide.is_right(seen, probe) and seen.result != before.result

        sources = [child.source for child in children]
        rows = self._bench.run(sources, [probe], inside, self._stopper(probe, mends))
        mending, effects = [], dict[object, Effect]()
        for child, (seen,) in zip(children, rows):
            # One that is far slower than code which ends has run away. Otherwise it may be right.
            self._bench.was_cut |= seen.error == TOO_SLOW and not before.result
            if mends(seen):
                mending.append(child)
            elif inside:
                effects.setdefault(_behaviour([seen]), Effect(seen, [])).versions.append(child)
        effects.pop(_behaviour([before]), None)
        for same in effects.values():
            same.versions.sort(key=lambda version: version.kind == BORROWED)
        passing = self._sort_out(mending)
        if not passing or not self._bench.is_hurried:
            passing += self._sort_out(self._promising(list(effects.values()), before, probe))
        effective = (same for same in effects.values() if before.error or not same.seen.error)
        return passing, _likeliest(effective)

    def _promising(self, effects: list[Effect], before: Seen, probe: Probe) -> list[Version]:
        """Return the nearest, and the plainest of those that spoil no right result."""

        def nearness(same: Effect) -> float:
            return self._nearness(same.versions[0], same.seen.held, probe, [same.seen], [probe])

        nearest = islice(_likeliest(sorted(effects, key=nearness, reverse=True)), PROMISING)
        right = self._guide.sound_values(probe).intersection(before.values.get("result", ()))
        harmless = (same for same in effects if same.seen.result and right <= same.seen.held)
        likely = _likeliest(
            same for same in harmless if same.versions[0].doubt is not EditDoubt.OFTEN
        )
        plainest = sorted(likely, key=_words_changed)[:PROMISING]
        return list(dict.fromkeys([*nearest, *plainest]))

    def _stopper(self, probe: Probe, mends: Callable[[Seen], bool]) -> Callable[[list[Seen]], bool]:
        """A test of when to stop trying edits, which comes sooner once one of them mends."""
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
            if version.edits > self._most:
                continue
            looks_right = all(map(guide.is_right, seen, typical))
            if looks_right and version.depth and self._passes(version, seen):
                passing.append(version)
            elif (behaviour := _behaviour([inside, *seen])) not in self._behaviours:
                self._behaviours.add(behaviour)
                version.seen = seen
                self._keep(version)
        return passing

    def _keep(self, version: Version) -> None:
        """Make it a lead, unless a likelier one has the same results."""
        guide, home = self._guide, self._home
        if syntax_error(version.source):
            return
        results = tuple(seen.result for seen in version.seen)
        # Where results are plain, as True is, quite unlike edits may have the same ones.
        if all(result and result.values > 0 for result in results):
            if rival := self._by_results.get(results):
                if Lead(rival) not in self._leads or _preference(rival) <= _preference(version):
                    return
                self._leads.remove(Lead(rival))
            self._by_results[results] = version
        self._bench.work += TRACE_WORK
        held = guide.trace([guide.code(version.source)], home)[0].whole_values
        version.nearness = self._nearness(version, held, home, version.seen, guide.typical)
        self._leads.append(Lead(version))

    def _passes(self, version: Version, seen: list[Seen]) -> bool:
        results = tuple(one.result for one in seen)
        if results not in self._verdicts and len(self._verdicts) < MAX_TESTS:
            self._verdicts[results] = self._test(version.source)
        return self._verdicts.get(results, False)

    def _nearness(
        self, version: Version, held: set[int], on: Probe, seen: list[Seen], probes: list[Probe]
    ) -> float:
        """How near to right it is. Of two that are as near, the likelier slip comes first."""
        results = sum(map(self._guide.nearness_of_result, seen, probes)) / len(probes)
        likelihood = version.kinds.count(repertoire.MISSPELT) - version.doubts
        likelihood += 2 * sum(step.removes_a_bound for step in version.way)
        # What is borrowed from a right answer is sure to give some of its values.
        lent = sum(len(step.brought) for step in version.way if step.kind == BORROWED)
        return (
            results - lent * LANDMARK + self._guide.nearness_of_steps(held, on) + 0.3 * likelihood
        )


def _preference(version: Version) -> tuple[int, int, float]:
    """A key that prefers few edits, and those in a helper, so that its other callers gain."""
    return version.depth, version.outside_helpers, version.unlikeliness


def _words_changed(version: Version) -> tuple[int, bool]:
    """A key that prefers small edits and, of those that only rearrange, whole lines."""
    is_within_a_line = not any("\n" in splice.text for splice in version.change)
    return len(version.brought) + len(version.taken), is_within_a_line


def _likeliest(effects: Iterable[Effect]) -> Iterator[Version]:
    """One edit for each effect. Or two: a count, or True, may be the same for quite unlike ones."""
    for same in effects:
        versions, result = same.versions, same.seen.result
        if result and len(versions) > 1:
            few = sorted(versions, key=lambda version: not version.removes_a_bound)[:4]
            versions = sorted(few, key=lambda version: (version.depth, version.unlikeliness))
        yield from versions[:2] if result and result.values < 0 else versions[:1]


def _pairs(base: Version, singles: Iterable[Version]) -> list[Version]:
    """Pair up single edits, since mending one of two slips may bring a result no nearer."""
    likely = list(islice((version for version in singles if version.size == 1), PAIRED))
    return [
        replace(other, source=spliced(base.source, one.change + other.change), parent=one)
        for one, other in combinations(likely, 2)
        if all(a.end < b.start or b.end < a.start for a in one.change for b in other.change)
    ]


def _behaviour(seen: list[Seen]) -> object:
    return tuple((s.error and (s.error, s.progress), s.result, frozenset(s.held)) for s in seen)
