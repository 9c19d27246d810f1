"""What `export` says about penalties and extensions."""

from courseware.console import say
from courseware.lms.filling import deductions
from courseware.marks import lateness, sittings
from courseware.marks.lateness import late_table, times
from courseware.marks.results import Result
from courseware.marks.upload import Gate
from courseware.text.numbers import number

TWICE = (
    "Moodle 5 and Canvas can charge for lateness too. Turn that off there, or students pay twice."
)


def announce(results: list[Result], gate: Gate) -> None:
    file = late_table.path_of(gate.course, gate.coursework.name).name
    standings = [(result, result.lateness) for result in results]
    late = [
        f"{result.label}: {_summary(result)}"
        for result, standing in standings
        if standing.delay or standing.for_lateness or standing.by_hand
    ]
    uncapped = [r for r, standing in standings if standing.cap is None]
    say("Late:", late)
    say("Caps:", [f"{r.label}: {_cap(r)}" for r in results if r.lateness.cap is not None])
    say(
        f"Resits with no cap. To set one, write `cap 40%` or the like under Penalty in {file}:",
        [r.label for r in uncapped if sittings.earlier(r.submission, gate.gradebook)],
    )
    unclear = [(r, s.problem) for r, s in standings if s.problem and not s.undecided]
    say(lateness.UNCLEAR, [f"{result.label}: {problem}" for result, problem in unclear])
    say(
        f"These rows of {file} have entries, but no submission by that student:",
        [f"row {e.row}: {e.student}" for e in gate.rows_of_nobody],
    )
    say("Extensions:", list(map(gate.describe_extension, gate.extensions)))


def _summary(result: Result) -> str:
    standing, before = result.lateness, sum(result.scores.values())
    parts = [f"{times.in_words(standing.delay)} late"] if standing.delay else []
    late, _ = deductions(result)
    change = (
        f"penalty {number(late)}, from {number(before)} to {number(result.total + standing.capped)}"
    )
    parts.append(change if late else "no penalty")
    if standing.by_hand:
        parts.append("set by hand")
    return ", ".join(parts)


def _cap(result: Result) -> str:
    cap = result.lateness.cap or 0
    before = number(result.total + result.lateness.capped)
    return (
        f"from {before} to {number(cap)}"
        if result.lateness.capped
        else f"{before}, within {number(cap)}"
    )
