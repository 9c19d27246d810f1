"""`courseware mark`: examine what has changed, and write the marks from this one process."""

import json
import os
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice

from courseware.console import Progress, plural, say
from courseware.course import Course
from courseware.errors import CourseError, MachineFault, OurFault, Unmarkable, faults_as_ours
from courseware.examining import pool
from courseware.examining.hosts import examine
from courseware.lms import past_exports
from courseware.marks import attention, cluster, lateness, marked_files
from courseware.marks.failed_marking import store_or_refer
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.results import Result, State, result_of
from courseware.marks.saving import require_safe_id
from courseware.model.coursework import Coursework, Json, Way
from courseware.submissions.submission import VERSION, Submission

OURS = (
    "These met a fault in courseware itself, and keep the marks that could be given. "
    "Please report it, with the log:"
)


@dataclass
class Faults:
    """The faults met in marking, with a line for each submission that met one."""

    machines: list[str] = field(default_factory=list)
    ours: list[str] = field(default_factory=list)


def mark(
    course: Course,
    name: str,
    jobs: int | None = None,
    force: bool = False,
    scheduler: str | None = None,
) -> bool:
    """Return whether every submission could be handled."""
    coursework = course.coursework(name)
    if not course.students(coursework):
        raise CourseError(
            f"There is nothing in submitted/STUDENT/{name}/. Run `courseware collect {name} ZIP`."
        )
    if not scheduler:
        pool.require_confinement(course.settings)
    with course.lock(), open_gradebook(course) as gradebook:
        for student in (students := course.students(coursework)):
            require_safe_id(student)
        gradebook.require_built(coursework)
        before = [result_of(Submission(course, coursework, s), gradebook) for s in students]
        gradebook.add_indexes()
        for result in before:
            if result.record:
                lateness.settle(result.submission, gradebook)
                gradebook.commit()
        todo = [result for result in before if force or _is_due(result)]
        results = {result.submission.student: result for result in before}
        say(f"{name}: {len(todo)} to mark, {len(before) - len(todo)} unchanged.")
        faults = Faults()
        if todo:
            with _pool(course, coursework, jobs, scheduler) as workers:
                faults = _mark_all([old.submission for old in todo], gradebook, results, *workers)
        past_exports.flag_outdated(course, coursework, list(results.values()))
    return _summarise(coursework, todo, results, faults)


def _pool(
    course: Course, coursework: Coursework, jobs: int | None, scheduler: str | None
) -> AbstractContextManager[tuple[Executor, int]]:
    if scheduler:
        return cluster.dask_pool(scheduler, coursework)
    here = pool.local_jobs(jobs, course.settings.memory_mb)
    if jobs and here < jobs:
        say(f"The free memory allows only {plural(here, 'job')} at once.")
    return pool.local_pool(here)


def _is_due(result: Result) -> bool:
    """Whether to mark it: it has changed, met our fault, or was marked by an older package."""
    met_our_fault = result.record.get("problem") and result.record.get("fault")
    is_older = result.record.get("version") != VERSION
    return result.state is State.STALE or is_older or bool(met_our_fault and result.awaiting)


def _mark_all(
    todo: list[Submission],
    gradebook: Gradebook,
    results: dict[str, Result],
    executor: Executor,
    jobs: int,
) -> Faults:
    running: dict[Future[Json], Submission] = {}
    faults = Faults()
    # Each is read afresh in its turn, since a person or nbgrader may have replaced it meanwhile.
    waiting = (Submission(old.course, old.coursework, old.student) for old in todo)
    with Progress(len(todo)) as progress:
        while True:
            # Only a few are read ahead, which keeps memory flat however large the cohort is.
            for submission in islice(waiting, 2 * jobs - len(running)):
                running[_start(submission, executor)] = submission
            if not running:
                return faults
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                submission = running.pop(future)
                old = results[submission.student]
                has_marks = old.state is not State.STALE and not old.record["problem"]
                try:
                    if store_or_refer(submission, future.result, gradebook, has_marks):
                        log = os.path.relpath(marked_files.log_path(submission))
                        faults.ours.append(f"{old.label}: {log}")
                except MachineFault as fault:
                    faults.machines.append(f"{old.label}: {fault}")
                    progress.advance(faults.machines[-1])
                    continue
                results[submission.student] = result = result_of(submission, gradebook)
                progress.advance(f"{result.label}: {_standing(result)}")
            progress.wait()


def _start(submission: Submission, executor: Executor) -> Future[Json]:
    try:
        with faults_as_ours():
            job = submission.job()
    except (Unmarkable, OurFault) as error:
        failed: Future[Json] = Future()
        failed.set_exception(error)
        return failed
    return executor.submit(examine, job)


def _standing(result: Result) -> str:
    if result.state in (State.UNREADABLE, State.STALE):
        return result.state.value
    graded = [c for e in result.submission.coursework.exercises for c in e.graded_cells]
    left = sum(cell.points for cell in graded if cell.name in result.awaiting)
    return (
        f"{result.total:g} / {result.submission.coursework.points:g}"
        + (f", {left:g} await a person" if left else "")
        + (" (with notes on how it was read)" if result.record["notes"] else "")
    )


def _tell_of_knock_ons(name: str, results: list[Result]) -> None:
    outcomes = [result.record.get("exercises", {}).values() for result in results]
    costs = [sum(o["knock_on"]["marks"] for o in some if "knock_on" in o) for some in outcomes]
    if costs := [cost for cost in costs if cost]:
        ways = results[0].submission.course.ways | {name: Way.EXAMINED}
        say(
            "Tests that failed only because of an earlier answer cost "
            f"{plural(len(costs), 'student')} {round(sum(costs), 2):g} marks in all. To give those "
            "back, put this line in nbgrader_config.py, then build and mark again:",
            [f"c.Build.ways = {json.dumps(ways)}"],
        )


def _summarise(
    coursework: Coursework, todo: list[Result], results: dict[str, Result], faults: Faults
) -> bool:
    name = coursework.name
    pairs = [(old, results[old.submission.student]) for old in todo if old.record]
    changed = [
        f"{new.label}: {old.total:g} to {new.total:g}"
        for old, new in pairs
        if old.total != new.total and new.state is not State.UNREADABLE
    ]
    unreadable = [r for r in results.values() if r.state is State.UNREADABLE]
    say("Totals that changed:", changed)
    attention.announce(results.values())
    _tell_of_knock_ons(name, list(results.values()))
    say("Could not be marked:", [f"{r.label}: {r.record['problem']}" for r in unreadable])
    unclear = [f"{r.label}: {r.lateness.problem}" for r in results.values() if r.lateness.problem]
    say(lateness.UNCLEAR, unclear)
    say(OURS, faults.ours)
    say("Not marked, through a fault of this machine:", faults.machines)
    states = [result.state for result in results.values()]
    say("\n" + "; ".join(f"{states.count(s)} {s.value}" for s in State if s in states) + ".")
    export = f"`courseware export {name} --worksheet CSV --out DIR`"
    if faults.machines:
        say(f"Next: put the fault right, then run `courseware mark {name}` again.")
        raise MachineFault(f"{plural(len(faults.machines), 'submission')} went unmarked.")
    if State.AWAITING in states or unreadable:
        say(f"Next: enter the remaining marks with `courseware review {name}`, then run")
        say(f"{export}.")
    else:
        say(f"Next: run {export}.")
    return not (unreadable or unclear or faults.ours)
