"""Mark the bank as the slowest machine and the fastest would, and compare the marks."""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.answers import notebook
from benchmarks.timing import run, table
from courseware import files
from courseware.authoring.proving import provable
from courseware.authoring.proving.proof_folder import read_answers
from courseware.course import Course
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.marks.results import cohort
from courseware.model.coursework import Coursework
from demo import samples

TURNS = (0.01, 0)  # every costly statement is cut short, or none is
CELL_SECONDS = 30  # with no turns, the bank's slow answers would take hours at the usual limit


def dealt(course: Course, coursework: Coursework, size: int) -> list[dict[str, str]]:
    """Give each of the bank's answers to one submission, as far as they go round."""
    students = [samples.model_answers(coursework) for _ in range(size)]
    for exercise in provable(coursework):
        shuffled = random.Random(exercise.id).sample(students, size)
        for answers, answer in zip(shuffled, read_answers(course, coursework, exercise)):
            answers[exercise.id] = answer.source
    return students


def marks(root: Path, name: str, turn: float) -> tuple[list[float | None], int]:
    """Return every test's mark, and how many exercises were marked with stand-ins."""
    with open(root / "nbgrader_config.py", "a") as configuration:
        print(f"c.Examiner.cell_seconds = {CELL_SECONDS}", file=configuration)
        print(f"c.Examiner.turn_seconds = {turn}", file=configuration)
    run(["courseware", "mark", name, "--force", "--allow-unconfined"], root)
    course = Course(root)
    outcomes = [
        outcome
        for result in cohort(course, course.coursework(name))
        for outcome in result.record["exercises"].values()
    ]
    scores = [score for outcome in outcomes for _, score in sorted(outcome["scores"].items())]
    return scores, sum(outcome["followed"] for outcome in outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["coursework9", "coursework10"])
    parser.add_argument("--size", type=int, default=20, help="submissions to each coursework")
    arguments = parser.parse_args()
    row = table("Coursework", "Marks", "Differ", "Stand-ins: shortest turns", "no turns")
    with tempfile.TemporaryDirectory() as scratch:
        run(["courseware", "init", "."], root := Path(scratch))
        course = Course(root)
        for name in arguments.names:
            coursework = course.coursework(name)
            with open_gradebook(course) as gradebook:
                define(gradebook, [coursework])
            for number, answers in enumerate(dealt(course, coursework, arguments.size)):
                path = course.submitted / f"s{number}" / name / f"{name}.ipynb"
                files.write(path, notebook(coursework, answers, number))
            (cut, often), (whole, seldom) = (marks(root, name, turn) for turn in TURNS)
            differing = sum(a != b for a, b in zip(cut, whole, strict=True))
            row(name, *map(str, (len(whole), differing, often, seldom)))


if __name__ == "__main__":
    main()
