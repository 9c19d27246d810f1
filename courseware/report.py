"""`courseware report`: what to teach again, and which tests to doubt."""

import statistics
from collections import Counter
from dataclasses import dataclass

from courseware import files, pages
from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.results import Result, State, cohort
from courseware.model.coursework import Cell, Exercise, Json
from courseware.model.record import TEST_CRASHED

FEWEST_TO_DOUBT = 3  # attempts; fewer failures than this say nothing about a test


@dataclass(frozen=True)
class Criterion:
    exercise: Exercise
    cell: str
    name: str
    counted: int  # submissions with a mark for it
    success: float | None  # their share of its marks
    blank: int
    doubt: str | None


def report(course: Course, name: str) -> bool:
    coursework = course.coursework(name)
    results = list(cohort(course, coursework))
    marked = [result for result in results if result.state in (State.COMPLETE, State.AWAITING)]
    if not marked:
        raise CourseError(f"Nothing has been marked yet. Run `courseware mark {name}` first.")
    criteria = [
        _criterion(e, cell, marked) for e in coursework.exercises for cell in e.graded_cells
    ]
    totals = [result.total for result in marked]
    bands = Counter(min(int(10 * total / coursework.points), 9) for total in totals)
    page = pages.render(
        "report.html",
        coursework=coursework,
        results=results,
        totals=totals,
        mean=statistics.mean(totals),
        median=statistics.median(totals),
        provisional=sum(result.state is State.AWAITING for result in marked),
        bands=[bands[band] for band in range(10)],
        criteria=criteria,
        diagnoses=_commonest_diagnoses(criteria, marked),
        attention=[result for result in results if result.state is not State.COMPLETE],
    )
    files.write(path := course.reports / f"{name}.html", page)
    doubts = [f"{c.exercise.id} ({c.name}): {c.doubt}" for c in criteria if c.doubt]
    say("These tests may be faulty:", doubts)
    say(f"Next: open {path.relative_to(course.root)} in a browser.")
    return True


def _outcome(result: Result, exercise: Exercise) -> Json:
    return dict(result.record["exercises"].get(exercise.id) or {})


def _commonest_diagnoses(
    criteria: list[Criterion], marked: list[Result]
) -> list[tuple[int, Criterion, str]]:
    """A slip that costs several criteria of one exercise is counted once, under the first."""
    counts: Counter[tuple[Criterion, str]] = Counter()
    for result in marked:
        first: dict[tuple[str, str], Criterion] = {}
        for criterion in criteria:
            outcome = _outcome(result, criterion.exercise)
            verdict = outcome.get("verdicts", {}).get(criterion.cell)
            if verdict and verdict["diagnosis"] and not outcome["blank"]:
                first.setdefault((criterion.exercise.id, verdict["diagnosis"]), criterion)
        counts.update((criterion, diagnosis) for (_, diagnosis), criterion in first.items())
    rows = [(count, criterion, diagnosis) for (criterion, diagnosis), count in counts.items()]
    return sorted(rows, key=lambda row: (-row[0], row[1].success or 0))[:10]


def _criterion(exercise: Exercise, cell: Cell, marked: list[Result]) -> Criterion:
    counted = [result for result in marked if cell.name not in result.awaiting]
    available = cell.points * len(counted)
    tried = [r for r in counted if not _outcome(r, exercise).get("blank", True)]
    verdicts = {r.label: _outcome(r, exercise)["verdicts"].get(cell.name) for r in tried}
    failures = Counter(v["diagnosis"] for v in verdicts.values() if v and not v["passed"])
    strongest = sorted(tried, key=lambda r: r.score(exercise) - r.total)[: len(tried) // 3]
    doubt = None
    if failures.total() == len(tried) >= FEWEST_TO_DOUBT:
        doubt = f"All {len(tried)} who attempted it failed."
    elif failures[TEST_CRASHED]:
        doubt = f"The test itself raised an error for {failures[TEST_CRASHED]} of {len(tried)}."
    elif failures and len(strongest) >= FEWEST_TO_DOUBT:
        if sum(verdicts[result.label]["passed"] for result in strongest) < len(strongest) / 4:
            doubt = "Most of the students who did best elsewhere failed it."
    return Criterion(
        exercise,
        cell.name,
        exercise.criterion(cell),
        len(counted),
        sum(result.scores[cell.name] for result in counted) / available if available else None,
        sum(_outcome(result, exercise).get("blank", False) for result in counted),
        doubt,
    )
