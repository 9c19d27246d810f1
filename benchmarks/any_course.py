"""Mark sample answers to any nbgrader assignment, with courseware and with stock nbgrader.

The course's folder is copied, and left as it is. Each file of answers is JSON of the form
{"SUBMISSION": {"NOTEBOOK/ID": "the whole cell"}}. A cell that it leaves out gets the model answer.
The model answers and an untouched release are always among the submissions.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbgrader import utils

from benchmarks.timing import run, table
from courseware import files
from courseware.course import Course
from courseware.marks.results import Result, cohort
from courseware.model.coursework import Role

Submissions = dict[str, dict[str, str]]


class Score(NamedTuple):
    marks: float | None
    passed: bool  # which tells more where a test is worth nothing


def hand_in(course: Course, name: str, submissions: Submissions) -> None:
    coursework = course.coursework(name)
    model = {
        f"{coursework.notebook_of(cell)}/{cell.grade_id}": cell.source
        for cell in coursework.cells
        if cell.role is Role.ANSWER
    }
    filled = {student: model | answers for student, answers in submissions.items()}
    for student, answers in (filled | {"model": model, "blank": {}}).items():
        for notebook in coursework.notebooks:
            node = nbformat.read(course.release / name / f"{notebook}.ipynb", as_version=4)
            for cell in node.cells:
                key = f"{notebook}/{cell.metadata.get('nbgrader', {}).get('grade_id')}"
                cell.source = answers.get(key, cell.source)
            path = course.submitted / student / name / f"{notebook}.ipynb"
            files.write(path, nbformat.writes(node).encode())


def stock_scores(folder: Path) -> dict[tuple[str, str], Score]:
    """By notebook and test. nbgrader's own scoring is applied to the cells that it ran."""
    found = {}
    for path in folder.glob("*.ipynb"):
        for cell in nbformat.read(path, as_version=4).cells:
            if utils.is_grade(cell) and not utils.is_solution(cell):
                marks, points = utils.determine_grade(cell)
                failed = any("ename" in o or o.get("name") == "stderr" for o in cell.outputs)
                passed = marks == points and not failed
                found[path.stem, cell.metadata.nbgrader.grade_id] = Score(marks, passed)
    return found


def compare(result: Result, stock: dict[tuple[str, str], Score]) -> list[str]:
    """The cells of one row. Tests that the model answers fail are a person's, and are left out."""
    coursework = result.submission.coursework
    placings = coursework.survey["tests"] if coursework.survey else {}
    counts = dict.fromkeys(["tests", "stock", "outside", "inside", "person", "differ"], 0)
    for exercise in coursework.exercises:
        outcome = result.record["exercises"][exercise.id]
        for test in (one for one in exercise.tests if one.name not in coursework.failing_tests):
            ours = Score(outcome["scores"][test.name], outcome["verdicts"][test.name]["passed"])
            theirs = stock.get((coursework.notebook_of(test), test.grade_id))
            is_referred = "referral" in outcome and not ours.passed
            counts["tests"] += 1
            counts["stock"] += bool(theirs and theirs.passed)
            counts["inside" if "inside" in placings[test.name] else "outside"] += ours.passed
            counts["person"] += is_referred
            counts["differ"] += ours != theirs and not is_referred
    return list(map(str, counts.values()))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("course", type=Path)
    parser.add_argument("name", help="of the assignment")
    parser.add_argument("answers", type=Path, nargs="*")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the two copies")
    arguments = parser.parse_args(argv)
    name, submissions = arguments.name, Submissions()
    for path in arguments.answers:
        submissions |= json.loads(path.read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        root = (arguments.keep or Path(scratch)).absolute()
        ours, theirs = (shutil.copytree(arguments.course, root / n) for n in ("ours", "stock"))
        for copy in (ours, theirs):
            (copy / "gradebook.db").unlink(missing_ok=True)
        run(["courseware", "build", name, "--allow-failing"], ours)
        hand_in(course := Course(ours), name, submissions)
        shutil.copytree(course.submitted, theirs / course.submitted.name)
        seconds = run(["courseware", "mark", name, "--jobs", "1"], ours).seconds
        here = f"--CourseDirectory.root={theirs}"
        run(["nbgrader", "generate_assignment", name, "--force", here], theirs)
        stock_seconds = run(["nbgrader", "autograde", name, here], theirs).seconds
        headings = ["Tests", "nbgrader passes", "We pass, outside", "We pass, inside"]
        row = table("Submission", *headings, "To a person", "Other differences")
        for result in cohort(course, course.coursework(name)):
            student = result.submission.student
            stock = stock_scores(theirs / course.autograded.name / student / name)
            row(student, *compare(result, stock))
    print(f"\nOne job at a time: {seconds:.0f} s, and {stock_seconds:.0f} s with nbgrader.")


if __name__ == "__main__":
    main()
