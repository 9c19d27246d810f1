"""Mark one cohort three ways: with courseware, with default nbgrader, and at the limit."""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import run
from courseware import files
from courseware.course import Course
from courseware.examining.pool import local_jobs
from courseware.marks.results import cohort
from courseware.model.coursework import Coursework, Role
from demo import samples


def answers_of(coursework: Coursework, number: int, with_mistakes: bool) -> dict[str, str]:
    """Distinct model-written answers. With mistakes, two in three have one slip or two."""
    answers = samples.model_answers(coursework)
    slips = sorted(samples.SLIPS[coursework.name].items())
    for exercise, slip in random.Random(number).sample(slips, number % 3 * with_mistakes):
        answers[exercise] = answers[exercise].replace(*slip)
    code = [exercise.id for exercise in coursework.exercises if exercise.tests]
    return answers | {name: f"{answers[name]}\n# Submission {number}" for name in code}


def bare_seconds(course: Course, coursework: Coursework, answers: dict[str, str]) -> float:
    """The answer cells and the given cells that they need, with no tests or illustrations."""
    cells = [c for c in coursework.cells if c.role in (Role.GIVEN, Role.ANSWER)]
    sources = [answers.get(c.name, c.source) for c in cells if c.cell_type == "code"]
    script = f"for cell in {sources!r}:\n try: exec(cell)\n except Exception: pass"
    folder, command = course.release / coursework.name, [sys.executable, "-c", script]
    return run(command, folder, OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")[0]


def measure(built: Path, name: str, size: int, with_mistakes: bool) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        course = Course(shutil.copytree(built, ours))
        coursework, bare = course.coursework(name), 0.0
        for number in range(size):
            answers = answers_of(coursework, number, with_mistakes)
            notebook = samples.encode(samples.notebook(coursework, answers))
            files.write(course.submitted / f"s{number}" / name / f"{name}.ipynb", notebook)
            bare += bare_seconds(course, coursework, answers)
        shutil.copytree(ours, theirs, ignore=shutil.ignore_patterns("gradebook.db", "release"))
        (theirs / "nbgrader_config.py").write_text("")
        run(["nbgrader", "generate_assignment", name], theirs)

        marking = run(["courseware", "mark", name, "--allow-unconfined"], ours)[0]
        again = run(["courseware", "mark", name, "--allow-unconfined"], ours)[0]
        default = run(["nbgrader", "autograde", name], theirs)[0]
        mean = sum(result.total for result in cohort(course, coursework)) / size
    limit = bare / local_jobs(None, course.settings.memory_mb)
    times = [f"{seconds:.1f} s" for seconds in (marking, default, limit)]
    ratios = [f"{default / marking:.1f}", f"{marking / limit:.2f}", f"{again:.1f} s"]
    kind = "with mistakes" if with_mistakes else "correct"
    return f"| {name}, {kind} | {mean:.1f} | {' | '.join(times + ratios)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=12, help="submissions in each cohort")
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as scratch:
        run(["courseware", "init", "built"], Path(scratch))
        run(["courseware", "build"], built := Path(scratch, "built"))
        print(f"| {size} submissions | Mean mark | Ours | nbgrader | Limit |", end="")
        print(" nbgrader ÷ ours | Ours ÷ limit | Unchanged |\n|" + "---|" * 8)
        for with_mistakes in (False, True):
            for name in Course(built).names:
                print(measure(built, name, size, with_mistakes), flush=True)


if __name__ == "__main__":
    main()
