"""Time the report, the pack, `archive` and `forget`, for a class dealt from the marked samples."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from benchmarks.timing import run, table
from courseware import files
from courseware.course import Course
from courseware.marks import entering, rubric, sheet
from courseware.marks.definition import define
from courseware.marks.gradebook import open_gradebook
from courseware.marks.moderation import sample
from courseware.marks.saving import store
from courseware.submissions.submission import RECEIPT, Receipt, Submission

NAME = "coursework9"
SAMPLES = Path(__file__).parents[1] / "autograded"
SHARES = {"all-correct": 4, "common-mistakes": 5, "unfinished": 1}


def lay_out(root: Path, size: int) -> int:
    """Return the size of the sample. No notebook is run: each is taken as it was marked."""
    run(["courseware", "init", str(root)], root.parent)
    course, draw = Course(root), random.Random(0)
    coursework = course.coursework(NAME)
    with open_gradebook(course) as gradebook:
        define(gradebook, [coursework])
        rubrics = rubric.stored(gradebook, coursework)
        for n, kind in enumerate(draw.choices(list(SHARES), list(SHARES.values()), k=size)):
            marked = (SAMPLES / kind / NAME / f"{NAME}.ipynb").read_bytes()
            receipt = Receipt("moodle", str(n), f"Participant {n}", "", False, "")
            contents = {f"{NAME}.ipynb": marked, RECEIPT: receipt.encode()}
            files.write_all(course.submitted / f"moodle-{n}" / NAME, contents)
            store(
                submission := Submission(course, coursework, f"moodle-{n}"),
                json.loads(marked),
                gradebook,
            )
            with sheet.editing(submission, gradebook) as edited:
                for exercise in coursework.exercises:
                    if (items := rubrics.get(exercise.id)) and exercise.id in edited.awaiting:
                        ticks = [item.id for item in items if draw.random() < 0.7]
                        entering.enter(edited, exercise, items, "Marker A", gradebook, ticks)
            gradebook.commit()
        return len(sample.draw(gradebook, coursework)["members"])


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300)
    size = parser.parse_args(argv).size
    with tempfile.TemporaryDirectory() as scratch:
        sampled = lay_out(root := Path(scratch, "course"), size)
        row = table(f"{size} students, {sampled} sampled", "Time", "Peak")
        for command in (
            f"report {NAME}",
            f"report {NAME} --pack pack",
            "forget moodle-0 --yes",
            "archive 2026",
        ):
            seconds, megabytes = run(["courseware", *command.split()], root)
            row(command, f"{seconds:.1f} s", f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
