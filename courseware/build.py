"""`courseware build`: prove the tests on the model answers, then write the generated folders."""

import os
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from courseware import files
from courseware.authoring import solutions
from courseware.authoring.linking import link_shared
from courseware.authoring.release import make_release, make_zip
from courseware.authoring.trial import Trial
from courseware.console import plural, say
from courseware.course import Course, history
from courseware.course.sources import Draft
from courseware.errors import CourseError
from courseware.examining import pool
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.model.coursework import Way

__all__ = ["build", "make_release", "make_zip"]

WAYS = {
    Way.EXAMINED: "examined: its tests run outside the student's kernel.",
    Way.ORDINARY: "ordinary: its tests run inside the student's kernel, as in nbgrader, "
    "so students' code can read and tamper with them.",
}


def build(course: Course, names: list[str] | None = None, allow_failing: bool = False) -> None:
    """Nothing is replaced until everything has been made and checked."""
    if not course.names:
        raise CourseError("There is no notebook in a folder of source/ to build.")
    with course.lock():
        link_shared(course)
        with pool.local_pool(pool.local_jobs(None, 1024)) as (executor, _):
            names = list(dict.fromkeys(names or course.names))
            drafts, outputs = _check(course, names, executor, allow_failing)
        courseworks = [draft.coursework for draft in drafts]
        for draft in drafts:
            release = make_release(course, draft.coursework, draft.notebooks)
            outputs[course.release / draft.coursework.name] = release
        with open_gradebook(course) as gradebook:
            # First, or an interruption could leave it looking like release 1's.
            for draft in drafts:
                gradebook.put(history.key(draft.coursework.name), asdict(draft.history))
            define(gradebook, courseworks)
        course.forget()
        for folder, contents in outputs.items():
            files.write_all(folder, contents)
            for leftover in files.read_all(folder).keys() - contents.keys():
                (folder / leftover).unlink()
        for coursework in courseworks:
            name = coursework.name
            path = course.release / f"{name}.zip"
            files.write(path, make_zip(name, outputs[course.release / name]))
            shown = os.path.relpath(path, course.root)
            worth = f"{coursework.points:g} marks. Give students {shown}."
            say(f"{name}: {worth if coursework.points else f'no marks yet. It is in {shown}.'}")
    if any(coursework.points for coursework in courseworks):
        say("Next: after the deadline, run `courseware collect COURSEWORK ZIP`.")


def _check(
    course: Course, names: list[str], executor: Executor, allow_failing: bool
) -> tuple[list[Draft], dict[Path, dict[str, bytes]]]:
    """Return the drafts and the solutions, or raise every problem of every coursework."""
    say("Marking the model answers and an untouched release")
    trials, problems, outputs = [], [], {}
    for name in names:
        try:
            trials.append(_trial(course, name, executor, allow_failing))
        except CourseError as error:
            problems.append(str(error))
    for trial in trials:
        problems += trial.problems
        say(f"{trial.coursework.name} is {WAYS[trial.coursework.way]}")
        if solutions.are_the_authors(course, trial.coursework):
            trial.warnings.append(
                f"solutions/{trial.coursework.name} is yours, so it is left alone."
            )
    say("Running the solutions")
    wanted = [t for t in trials if not solutions.are_the_authors(course, t.coursework)]
    for trial, worked in [(trial, trial.start_solutions()) for trial in wanted]:
        outputs[course.solutions / trial.coursework.name], failures = worked.result()
        problems += trial.problems_in_solutions(failures)
    say("Warnings:", [warning for trial in trials for warning in trial.warnings])
    if problems:
        heading = f"Nothing was built, because of {plural(len(problems), 'problem')}."
        raise CourseError("\n\n".join([heading, *problems]))
    return [trial.settled() for trial in trials], outputs


def _trial(course: Course, name: str, executor: Executor, allow_failing: bool) -> Trial:
    if "+" in name:
        raise CourseError(f"Rename source/{name}: nbgrader allows no + in an assignment's name.")
    draft = course.draft(name)
    # A new coursework of a course that is set up for the examiner is examined if it can be.
    steps = course.config.Autograde.get("sanitize_preprocessors", [])
    is_open = name not in course.ways and not history.read(course.db_url, name).generated
    if is_open and "Examine" in repr(steps) and draft.coursework.way is Way.ORDINARY:
        with suppress(CourseError):
            examined = course.draft(name, Way.EXAMINED)
            has_tests = any(exercise.tests for exercise in examined.coursework.exercises)
            if has_tests and not examined.problems and len(draft.notebooks) == 1:
                if not (trial := Trial(course, examined, executor)).problems:
                    return trial
    return Trial(course, draft, executor, allow_failing)
