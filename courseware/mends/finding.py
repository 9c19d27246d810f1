"""Search for an answer's mends, and weigh those that pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from courseware.mends import credit, truth
from courseware.mends.bench import Bench, Seen
from courseware.mends.guide import Guide, Test
from courseware.mends.idle import Idle, idle_parts
from courseware.mends.program import Asked, Start
from courseware.mends.search import Search
from courseware.mends.versions import Version
from courseware.sandbox.session import Session
from courseware.sandbox.trial_runs.digests import digest

MAX_RANKED, MAX_WEIGHED = 20, 6
# In words changed: how much less likely a strange step makes a mend, and a later place for it.
STRANGE_STEP, LATER_STEP = 2, 3
UNPROVEN = 4  # for a doubtful edit, where results are so plain that many edits fit them
OTHER_SHAPE = 8  # than the model's result has, though the test lets it pass
NOTHING = digest(None)


@dataclass(frozen=True)
class SearchTask:
    asked: Asked
    starts: list[Start]
    rights: list[str]  # programs, the model answer's first
    known: list[str]  # the notebook's names
    test: Test  # that a mend must pass
    other_tests: Sequence[Test]
    never_ends: bool = False  # by the real tests


@dataclass(frozen=True)
class FoundMend:
    """A mend that earns marks."""

    version: Version
    edits: int
    is_true: bool
    misses: int  # probes of the other tests on which it is wrong, or prints wrongly


def find(task: SearchTask, session: Session, most_edits: int) -> tuple[list[FoundMend], bool]:
    """Return the mends, the likeliest first, and whether a clock or a crash cut the search."""
    bench, found = Bench(session), list[FoundMend]()
    guide = Guide(bench, task.asked, task.rights)
    roots = [Version(s.source, s) for s in task.starts if len(s.repairs) <= most_edits]
    with bench.opened():
        guide.learn(task.test, task.other_tests)
        if not (roots and guide.typical):
            return [], bench.was_cut
        bench.allow_for(roots[0].source, guide.probes, task.never_ends)
        few = guide.typical[:3] if bench.is_hurried else guide.typical
        home = guide.wrong_on(bench.run([roots[0].source], few)[0])
        if bench.is_hurried:
            guide.make_do_with_few_probes(home)
        weigher, search = MendWeigher(guide), Search(guide, task.test, task.known, most_edits)
        for passing in search.mends(roots, home):
            for one in weigher.weigh(passing):
                found.append(one)
                # Otherwise another of as many edits may be true, or pass the other tests too.
                is_best = one.is_true and not one.misses
                search.look_no_further_than(one.edits - 1 if is_best else one.edits)
            if found and bench.is_hurried:
                break
    return sorted(found, key=lambda one: one.edits), bench.was_cut


@dataclass(frozen=True)
class _Candidate:
    """A version that passes, with what is quick to find out about it."""

    version: Version
    comparison: truth.StepComparison
    misses: int
    seems_true: bool
    unlikeliness: float


class MendWeigher:
    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._before, self._idle_before = cache(self._row), cache(self._idle)

    def weigh(self, versions: Sequence[Version]) -> Iterator[FoundMend]:
        """Yield the likeliest that is true and, if it is another, the one that may earn most."""
        versions = sorted(versions, key=lambda v: (v.edits, self._unlikeliness(v)))
        ranked = [one for one in map(self._candidate, versions[:MAX_RANKED]) if one]
        ranked.sort(key=lambda one: (not one.seems_true, one.version.depth, one.unlikeliness))
        weighed = []
        for one in ranked[:MAX_WEIGHED]:
            weighed.append(one)
            if found := self._weighed(one):
                yield found
                if found.is_true or not one.seems_true:
                    break
        richest = min(ranked, key=lambda c: (c.version.edits, c.misses), default=None)
        if richest and richest not in weighed and (found := self._weighed(richest)):
            yield found

    def _unlikeliness(self, version: Version) -> float:
        """How far it is from the student's code, and from the nearest right answer."""
        return version.unlikeliness + self._guide.distance(version.words) / 2

    def _candidate(self, version: Version) -> _Candidate | None:
        guide, before = self._guide, self._before(version.start)
        written, mended = guide.code(version.start.source), guide.code(version.source)
        row = dict(zip(guide.probes, guide.bench.run([version.source], guide.probes)[0]))
        missed = {probe for probe, seen in row.items() if not guide.is_right(seen, probe)}
        if credit.is_tuned(version, missed, guide) or credit.is_typed_in(written, mended, guide):
            return None
        probe = guide.wrong_on(before)
        old, new = guide.trace([written, mended], probe)
        comparison = truth.StepComparison(version, old, new, guide, probe)
        seems_true = (
            comparison.leaves_earlier_steps()
            and comparison.corrects_the_step()
            and comparison.changes_nothing_else()
            and truth.agrees_in_type(row, guide)
            and truth.agrees_on_fresh_inputs(version, before, missed, guide)
        )
        misprinted = {
            probe
            for probe, seen in row.items()
            if seen.result and seen.result.printed != guide.result(probe).printed
        }
        misses = len((missed | misprinted).difference(guide.fresh))
        unlikeliness = self._unlikeliness(version) + STRANGE_STEP * comparison.strange_steps
        unlikeliness += len(missed) + LATER_STEP * version.outside_helpers
        if (result := row[probe].result) and result.shape != guide.result(probe).shape:
            unlikeliness += OTHER_SHAPE
        if guide.result(probe).values < 0:
            unlikeliness += UNPROVEN * version.doubts
        return _Candidate(version, comparison, misses, seems_true, unlikeliness)

    def _weighed(self, candidate: _Candidate) -> FoundMend | None:
        version, comparison = candidate.version, candidate.comparison
        before, idle = (
            self._idle_before(version.start),
            idle_parts(comparison.new.code, self._guide),
        )
        if not credit.is_own_work(version, before, idle, self._guide):
            return None
        is_true = candidate.seems_true and comparison.keeps_later_steps(before, idle)
        return FoundMend(version, version.edits, is_true, candidate.misses)

    def _row(self, start: Start) -> list[Seen]:
        return self._guide.bench.run([start.source], self._guide.probes)[0]

    def _idle(self, start: Start) -> Idle | None:
        row = self._before(start)[: len(self._guide.typical)]
        if not any(seen.result and seen.result.values != NOTHING for seen in row):
            return None
        return idle_parts(self._guide.code(start.source), self._guide)
