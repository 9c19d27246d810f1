"""Time the search for a mend on each wrong answer of the unseen batch, one at a time."""

import argparse
import json
import statistics
import time
from pathlib import Path

from benchmarks.timing import table
from courseware.authoring.proving.proof_folder import read_answers
from courseware.course import Course
from courseware.course.bank import UNSEEN
from courseware.examining.hosts import Job, stop_all, try_answers
from tests.tiny import ROOT


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*", help="their ids (default: all)")
    parser.add_argument("--most", type=int, help="answers to each")
    parser.add_argument("--mends", type=Path, help="a JSON file for each answer and its outcome")
    arguments = parser.parse_args(argv)
    course, tried, seconds = Course(ROOT), dict[str, object](), list[float]()
    for coursework in map(course.coursework, course.names):
        job = Job(coursework, course.limits(coursework), [ROOT], True, [], [])
        for exercise in coursework.exercises:
            if exercise.id not in (arguments.exercises or [exercise.id]):
                continue
            answers = read_answers(course, coursework, exercise, UNSEEN)
            for answer in [answer for answer in answers if not answer.is_right][: arguments.most]:
                if answer.source not in tried:  # both courseworks have some exercises
                    started = time.perf_counter()
                    [outcome] = try_answers(job, exercise.id, [answer.source], quick=False)
                    seconds.append(time.perf_counter() - started)
                    tried[answer.source] = [coursework.name, exercise.id, outcome]
    stop_all()
    if arguments.mends:
        arguments.mends.write_text(json.dumps(tried, indent=1))
    row = table("Wrong answers", "Median", "Mean", "Slowest")
    figures = statistics.median(seconds), statistics.mean(seconds), max(seconds)
    row(str(len(seconds)), *(f"{figure:.1f} s" for figure in figures))


if __name__ == "__main__":
    main()
