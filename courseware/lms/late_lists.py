"""What `export` says about penalties and extensions."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from courseware.console import say
from courseware.lms.filling import deductions
from courseware.marks import lateness
from courseware.marks.lateness import delays, late_table, times
from courseware.marks.lateness.late_table import LATE, Entry, Status
from courseware.marks.results import Result
from courseware.text.numbers import number

STILL_OPEN = (
    "Warning: these extensions may still be open, and feedback gives answers away. "
    "Hold the feedback back until they end:"
)
TWICE = (
    "Moodle 5 and Canvas can charge for lateness too. Turn that off there, or students pay twice."
)


def announce(
    results: list[Result],
    due: datetime | None,
    worksheet: Mapping[str, tuple[str, Status]],
    resits: Collection[str],
) -> None:
    course, name = results[0].submission.course, results[0].submission.coursework.name
    table, file = dict(late_table.read(course, name)), late_table.path_of(course, name).name
    for student, (who, status) in worksheet.items():  # which may be newer than the table
        entry = table.get(student.casefold(), Entry(student=student, name=who))
        table[student.casefold()] = replace(entry, status=status)
    late, unknown, extensions = [], [], {}
    for result in results:
        standing, receipt = result.lateness, result.submission.receipt
        status = table.pop(result.submission.student.casefold(), Entry()).status
        if standing.delay or standing.for_lateness or standing.by_hand:
            late.append(f"{result.label}: {_summary(result)}")
        elif (
            standing.delay is None
            and result.submission.student not in resits
            and (status.delay or status.late == LATE or receipt and receipt.late)
        ):
            unknown.append(f"{result.label}: {status.late or LATE}")
        extensions[result.label] = standing.extension
        if status.extension not in standing.extension.words:
            extensions[result.label] = delays.extension(Entry(status=status), due)
    for entry in table.values():  # those who have not submitted
        with suppress(ValueError, OverflowError):  # the row is listed below in any case
            granted = delays.extension(entry, due)
            if granted.words and not granted.until:  # there is no due date to count it from
                granted = replace(granted, until=datetime.max)
            extensions[f"{entry.name} ({entry.student})"] = granted
    say("Late:", late)
    say("Caps:", [f"{r.label}: {_cap(r)}" for r in results if r.lateness.cap is not None])
    say(
        f"Resits with no cap. To set one, write `cap 40%` or the like under Penalty in {file}:",
        [r.label for r in results if r.submission.student in resits and r.lateness.cap is None],
    )
    say(
        "Late on the platform, with no penalty. For one, give `collect` Moodle's --worksheet, "
        f"or fill in Late by in {file}:",
        unknown,
    )
    say(
        lateness.UNCLEAR,
        [f"{r.label}: {r.lateness.problem}" for r in results if r.lateness.problem],
    )
    say(
        f"These rows of {file} have entries, but no submission by that student:",
        [f"row {entry.row}: {entry.student}" for entry in table.values() if entry.edited],
    )
    say("Extensions:", [f"{who}: {e.words}" for who, e in extensions.items() if e.words])
    say(STILL_OPEN, [who for who, extension in extensions.items() if extension.is_open])


def _summary(result: Result) -> str:
    standing, before = result.lateness, sum(result.scores.values())
    parts = [f"{times.in_words(standing.delay)} late"] if standing.delay else []
    late, _ = deductions(result)
    change = (
        f"penalty {number(late)}, from {number(before)} to {number(result.total + standing.capped)}"
    )
    parts += [change if late else "no penalty", *["set by hand"] * standing.by_hand]
    return ", ".join(parts)


def _cap(result: Result) -> str:
    cap, points = result.lateness.cap or 0, result.submission.coursework.points
    if cap >= points:
        return f"{number(cap)} marks, of only {number(points)}. Did you mean cap {number(cap)}%?"
    before = number(result.total + result.lateness.capped)
    return (
        f"from {before} to {number(cap)}"
        if result.lateness.capped
        else f"{before}, within {number(cap)}"
    )
