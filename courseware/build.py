"""`courseware build`: prove the tests on the model answers, then write the generated folders."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import asdict
from pathlib import Path

from courseware import files
from courseware.authoring import generated, release_gate, solutions
from courseware.authoring.linking import link_shared
from courseware.authoring.release import make_release, make_zip
from courseware.authoring.trial import Trial
from courseware.console import plural, say
from courseware.course import Course, past_builds
from courseware.course.sources import Draft
from courseware.errors import CourseError
from courseware.examining import pool
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.model.coursework import Coursework, Way

__all__ = ["build", "make_release", "make_zip"]

Files = dict[str, bytes]

LEFT_ALONE = "is yours, so it is left alone. Move it away to have ours made."
WAY_PAST = (
    "If the model answers cannot pass here, as for want of a download, run "
    "`courseware build --allow-failing`. A person then marks each test that they fail."
)
WAYS = {
    Way.EXAMINED: "examined: an early mistake is charged only once.",
    Way.ORDINARY: "ordinary: it gets nbgrader's marks.",
}
INSIDE = "These must run inside the student's kernel, which is the weaker guard:"


def build(course: Course, names: list[str] | None = None, allow_failing: bool = False) -> None:
    """Make each coursework's release. Nothing is replaced until all have been checked."""
    if not course.names:
        raise CourseError("There is no notebook in a folder of source/ to build.")
    with course.lock():
        link_shared(course)
        with pool.local_pool(pool.local_jobs(None, 1024)) as (executor, _):
            names = list(dict.fromkeys(names or course.names))
            drafts, worked = _check(course, names, executor, allow_failing)
        courseworks = [draft.coursework for draft in drafts]
        releases = {
            d.coursework.name: make_release(course, d.coursework, d.notebooks) for d in drafts
        }
        with open_gradebook(course) as gradebook:
            for draft in drafts:
                gradebook.put(past_builds.key(draft.coursework.name), asdict(draft.history))
            define(gradebook, courseworks)
        course.forget()
        for coursework in courseworks:
            _write(course, coursework, releases[coursework.name], worked.get(coursework.name))
    if any(coursework.points for coursework in courseworks):
        say("Next: after the deadline, run `courseware collect COURSEWORK ZIP`.")


def _write(course: Course, coursework: Coursework, release: Files, worked: Files | None) -> None:
    name = coursework.name
    # nbgrader, or an earlier build, may have released a file that is now withheld.
    last = coursework.withheld | generated.last_release(course, name)
    if worked:
        generated.rewrite(course.solutions / name, worked, last)
    strangers = generated.rewrite(course.release / name, release, last)
    files.write(course.release / f"{name}.zip", make_zip(name, release))
    folder = os.path.relpath(course.release / name, course.root)
    if coursework.points:
        marks = "1 mark" if coursework.points == 1 else f"{coursework.points:g} marks"
        say(f"{name}: {marks}. Give students {folder}.zip.")
    else:
        say(f"{name}: no marks yet. It is in {folder}.zip.")
    say(f"These are in {folder}/ but not in the zip file. Remove any that is private:", strangers)
    failing = sorted(coursework.failing_tests)
    say(f"You will decide these tests for the whole class, in `courseware review {name}`:", failing)


def _check(
    course: Course, names: list[str], executor: Executor, allow_failing: bool
) -> tuple[list[Draft], dict[str, Files]]:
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
        if tests := len(trial.survey["tests"]):
            outside = f"{tests - len(trial.inside)} of its {plural(tests, 'test')}"
            say(f"{outside} can run outside the student's kernel.")
        say(INSIDE, trial.inside)
        trial.warnings += _what_has_no_effect(course, trial.coursework)
    say("Running the solutions")
    wanted = [t for t in trials if not solutions.are_the_authors(course, t.coursework)]
    for trial, worked in [(trial, trial.start_solutions()) for trial in wanted]:
        name = trial.coursework.name
        outputs[name], failures = worked.result()
        problems += trial.problems_in_solutions(failures)
        last = generated.last_release(course, name)
        for path in generated.in_the_way(course.solutions / name, outputs[name], last):
            trial.warnings.append(f"solutions/{name}/{path} {LEFT_ALONE}")
            del outputs[name][path]
    absent = [f for f in course.settings.readable_folders if not Path(f).expanduser().exists()]
    warnings = [f"c.Examiner.readable_folders names {f}, which is not there." for f in absent]
    say("Warnings:", warnings + [warning for trial in trials for warning in trial.warnings])
    if problems:
        heading = f"Nothing was built, because of {plural(len(problems), 'problem')}."
        if not allow_failing and any(trial.has_failures for trial in trials):
            problems.append(WAY_PAST)
        raise CourseError("\n\n".join([heading, *problems]))
    return [trial.settled() for trial in trials], outputs


def _what_has_no_effect(course: Course, coursework: Coursework) -> Iterator[str]:
    name = coursework.name
    if solutions.are_the_authors(course, coursework):
        yield f"solutions/{name} {LEFT_ALONE}"
    if coursework.way is Way.ORDINARY and course.settings.shares:
        yield (
            f"c.Examiner.slip_share does nothing for {name}: "
            "only examined courseworks give marks for slips."
        )


def _trial(course: Course, name: str, executor: Executor, allow_failing: bool) -> Trial:
    if "+" in name:
        raise CourseError(f"Rename source/{name}: nbgrader allows no + in an assignment's name.")
    draft = course.draft(name)
    objections = release_gate.objections(course, draft)
    if stops := [one for one in objections if one.reason in release_gate.STOPPING]:
        raise CourseError("\n\n".join([*(f"In {name}, {one}" for one in stops), *draft.problems]))
    for objection in objections:
        say(f"In {name}, {objection}")
    draft = release_gate.heeding(draft, objections)
    return Trial(course, draft, executor, allow_failing)
