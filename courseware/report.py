"""`courseware report`: what to teach again, and which tests to doubt."""

import statistics
from collections import Counter
from dataclasses import dataclass

from courseware import files, pages
from courseware.console import say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.results import State, cohort
from courseware.model.coursework import Cell, Exercise
from courseware.model.record import TEST_CRASHED
from courseware.pages.accounts import Account

FEWEST_TO_DOUBT = 3  # attempts; fewer failures than this say nothing about a test
COMMONEST = 5  # causes of each kind under an exercise


@dataclass(frozen=True)
class Criterion:
    exercise: Exercise
    name: str
    counted: int  # submissions with a mark for it
    success: float | None  # their share of its marks
    blank: int
    doubt: str | None


@dataclass(frozen=True)
class Topic:
    exercise: Exercise
    lost: float  # by the whole class, so far
    losers: int
    blank: int
    awaiting: int
    causes: list[tuple[int, str, str]]  # how many students, the kind of cause, and its words


def report(course: Course, name: str) -> bool:
    coursework = course.coursework(name)
    results = list(cohort(course, coursework))
    marked = [result for result in results if result.state in (State.COMPLETE, State.AWAITING)]
    if not marked:
        raise CourseError(f"Nothing has been marked yet. Run `courseware mark {name}` first.")
    criteria, topics = [], []
    for exercise in coursework.exercises:
        accounts = [Account(result, exercise) for result in marked]
        criteria += [_criterion(exercise, cell, accounts) for cell in exercise.graded_cells]
        topics.append(_topic(exercise, accounts))
    totals = [result.total for result in marked]
    bands = Counter(min(int(10 * total / (coursework.points or 1)), 9) for total in totals)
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
        topics=sorted(topics, key=lambda topic: -topic.lost),
        attention=[r for r in results if r.state in (State.STALE, State.UNREADABLE) or r.matters],
    )
    files.write(path := course.reports / f"{name}.html", page)
    doubts = [f"{c.exercise.id} ({c.name}): {c.doubt}" for c in criteria if c.doubt]
    say("These tests may be faulty:", doubts)
    say(f"Next: open {path.relative_to(course.root)} in a browser.")
    return True


def _topic(exercise: Exercise, accounts: list[Account]) -> Topic:
    """A cause counts once for a student, and only where it still costs them marks."""
    losers = [account for account in accounts if account.lost]
    kinds = {
        "Slip": Counter(a.slip["kind"] for a in losers if a.slip),
        "Diagnosis": Counter(diagnosis for a in losers for diagnosis in a.diagnoses),
        "Missed": Counter(item for a in losers for item in a.result.missed.get(exercise.id, [])),
    }
    causes = [(n, kind, text) for kind in kinds for text, n in kinds[kind].most_common(COMMONEST)]
    return Topic(
        exercise,
        sum(account.lost for account in losers),
        len(losers),
        sum(account.is_blank for account in losers),
        sum(account.awaits for account in accounts),
        sorted(causes, key=lambda cause: -cause[0]),
    )


def _criterion(exercise: Exercise, cell: Cell, accounts: list[Account]) -> Criterion:
    counted = [a for a in accounts if cell.name not in a.result.awaiting]
    blank = sum(account.is_blank for account in counted)
    # Blanks get their 0 at once, so until an answer is marked they would pass for the class.
    is_begun = blank < len(counted) or len(counted) == len(accounts)
    earned = sum(account.result.scores[cell.name] for account in counted)
    success = earned / (cell.points * len(counted)) if is_begun and cell.points else None
    name = exercise.criterion(cell)
    return Criterion(exercise, name, len(counted), success, blank, _doubt(cell, counted))


def _doubt(cell: Cell, accounts: list[Account]) -> str | None:
    """This is about the test, so it goes by the verdicts and not by what a person then gave."""
    tried = [a for a in accounts if cell.name in a.outcome["verdicts"] and not a.outcome["blank"]]
    tried.sort(key=lambda account: account.score - account.result.total)
    verdicts = [account.outcome["verdicts"][cell.name] for account in tried]
    failures = Counter(verdict["diagnosis"] for verdict in verdicts if not verdict["passed"])
    strongest = verdicts[: len(tried) // 3]
    if failures.total() == len(tried) >= FEWEST_TO_DOUBT:
        return f"All {len(tried)} who attempted it failed."
    if failures[TEST_CRASHED]:
        return f"The test itself raised an error for {failures[TEST_CRASHED]} of {len(tried)}."
    passes = sum(verdict["passed"] for verdict in strongest)
    if len(strongest) >= FEWEST_TO_DOUBT and passes < len(strongest) / 4:
        return "Most of the students who did best elsewhere failed it."
    return None
