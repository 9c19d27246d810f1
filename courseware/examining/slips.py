"""Find the mend that an answer is paid for, if it has one."""

from collections.abc import Collection, Sequence

from courseware import edits
from courseware.edits.outline import Outline
from courseware.edits.showing import changed_lines, without_spare_brackets
from courseware.examining.findings import Attempt, Mend
from courseware.examining.mending.bench import Bench
from courseware.examining.mending.guide import Guide
from courseware.examining.mending.judging import Weighed, Weigher
from courseware.examining.mending.search import Search, Version
from courseware.examining.tester import Tester
from courseware.model.record import NEAR, SEVERAL
from courseware.sandbox.session import Session

MAX_MARKED = 5
UNSHOWN = 0.7  # a mend that can be shown is chosen, unless it earns this much less


def search(
    attempt: Attempt, known: Collection[str], tester: Tester, session: Session
) -> Mend | None:
    """`known` holds the names of the student's own and the given cells."""
    exercise, shares = attempt.exercise, session.connection.limits.slip_share
    source = attempt.code.replace("\r\n", "\n").replace("\r", "\n")
    if not (starts := edits.beginnings(source, exercise.id, known)):
        return None
    bench = Bench(attempt, tester, session)
    guide = Guide(bench, [exercise.answer.source, *tester.right_answers.get(exercise.id, [])])
    found = _several_edits(starts, known, guide, shares)
    found = [one for one in found if one[1]]
    found.sort(key=lambda one: (-_appeal(*one), one[0].misprints))
    session.connection.stop()  # a new kernel has nothing of the right answers, even in a file
    best: tuple[float, Mend] | None = None
    for weighed, share in found[:MAX_MARKED]:
        if best and best[0] >= _appeal(weighed, share) * (exercise.points - attempt.marks):
            break
        marked = bench.marked(weighed.version.source)
        appeal = _appeal(weighed, share) * (marked.marks - attempt.marks)
        if marked.passed_main and (not best or appeal > best[0]):
            best = appeal, _mend(source, weighed, marked, share)
    return best[1] if best else None


def _mend(source: str, weighed: Weighed, marked: Attempt, share: float) -> Mend:
    kind = weighed.version.kinds[0] if weighed.version.edits == 1 else SEVERAL
    lines = changed_lines(source, without_spare_brackets(source, marked.code))
    return Mend(kind if weighed.can_be_shown else NEAR, *lines, marked, share)


def _appeal(weighed: Weighed, share: float) -> float:
    return share * (1 if weighed.can_be_shown else UNSHOWN)


def _several_edits(
    starts: list[edits.Beginning], known: Collection[str], guide: Guide, shares: Sequence[float]
) -> list[tuple[Weighed, float]]:
    """Return each mend with the share of its gain that it would earn."""
    outline = Outline([start.source for start in starts])
    roots = [Version(text, s.kinds, len(s.kinds)) for text, s in zip(outline.sources, starts)]
    judge, found = Weigher(guide, roots[0].source), list[tuple[Weighed, float]]()
    roots = [root for root in roots if root.edits <= len(shares)]
    with guide.bench.opened():
        guide.learn()
        search = Search(guide, known, len(shares))
        for fewest, passing in search.rounds(roots) if roots and guide.bench.typical else ():
            for one in judge.weigh(passing) if passing else ():
                share = 0 if one.is_guess else shares[one.version.edits - 1] * one.own_part
                if one.is_guess and one.version.edits == 1 and not one.version.loans:
                    return []  # any other mend would only be another way of choosing it
                found.append((one.with_source(outline.filled_in(one.version.source)), share))
            # Another mend of as many edits may get the printing right too.
            final = (one for one in found if not one[0].misprints or one[0].version.edits < fewest)
            if any(_appeal(*one) >= [*shares, 0][fewest - 1] for one in final):
                break
    return found
