"""Mark cohorts three ways: with courseware, with stock nbgrader, and in bare Python."""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import baselines
from benchmarks.answers import KINDS, SLOW, answers_of, is_slow, notebook
from benchmarks.timing import run, spread, table
from courseware import files
from courseware.course import Course
from courseware.examining.pool import local_jobs
from courseware.marks.results import cohort
from courseware.model.coursework import digest
from demo import samples
from tests import tiny

Answers = dict[str, str]


def ours(built: Course, name: str, students: list[Answers], runs: int) -> tuple[list[float], float]:
    """Return the seconds of each run of the whole command, and the mean mark."""
    with tempfile.TemporaryDirectory() as scratch:
        course = Course(shutil.copytree(built.root, Path(scratch, "course")))
        coursework = course.coursework(name)
        for number, answers in enumerate(students):
            path = course.submitted / f"s{number}" / name / f"{name}.ipynb"
            files.write(path, notebook(coursework, answers, number))
        words = ["courseware", "mark", name, "--force", "--allow-unconfined"]
        seconds = [run(words, course.root).seconds for _ in range(runs)]
        return seconds, statistics.mean(result.total for result in cohort(course, coursework))


def slow_submissions(course: Course, names: list[str], runs: int) -> None:
    row = table("One submission", "Mark", "Ours", "÷ the model's")
    for name in names:
        model, medians = samples.model_answers(course.coursework(name)), []
        for label, slow in {"model answers": {}, **SLOW[name]}.items():
            seconds, mark = ours(course, name, [model | slow], runs)
            medians.append(statistics.median(seconds))
            row(f"{name}, {label}", f"{mark:g}", spread(seconds), f"{medians[-1] / medians[0]:.1f}")


def with_mistakes(course: Course, names: list[str], size: int, runs: int) -> None:
    """Only the rows that the search for mends bears on, which need no wait for nbgrader."""
    jobs = local_jobs(None, course.settings.memory_mb)
    row = table(f"{size} submissions", "Ours", "Mark", "Bare Python", "Ours ÷ bare")
    for name in names:
        coursework = course.coursework(name)
        group = [answers_of(coursework, "with mistakes", number) for number in range(size)]
        with ThreadPoolExecutor(jobs) as pool:
            bare = (
                sum(pool.map(partial(baselines.in_bare_python, course, coursework), group)) / jobs
            )
        seconds, mark = ours(course, name, group, runs)
        ratio = statistics.median(seconds) / bare
        row(
            f"{name}, with mistakes",
            spread(seconds),
            f"{mark:.1f}",
            f"{bare:.1f} s",
            f"{ratio:.2f}",
        )


def cohorts(
    course: Course, names: list[str], kinds: Sequence[str], size: int, runs: int, kept: Path
) -> None:
    jobs = local_jobs(None, course.settings.memory_mb)
    students = {
        (name, kind): [answers_of(course.coursework(name), kind, n) for n in range(size)]
        for kind in kinds
        for name in (names[:1] if kind == "mixed" else names)  # its baselines take 20 minutes
    }
    everyone = [(name, answers) for (name, _), group in students.items() for answers in group]
    # The slow one starts first, so that no core is left waiting for it at the end.
    everyone.sort(key=lambda pair: not is_slow(*pair))
    measured = baselines.measure(course, everyone, jobs, kept)
    headings = ["Ours", "Mark", "nbgrader", "Mark", "Bare Python", "nbgrader ÷ ours", "Ours ÷ bare"]
    row = table(f"{size} submissions", *headings)
    for (name, kind), group in students.items():
        seconds, mark = ours(course, name, group, runs)
        stock_seconds, stock_marks = zip(*(measured[digest(a)][0] for a in group))
        stock, median = sum(stock_seconds), statistics.median(seconds)
        limit = sum(measured[digest(answers)][1] for answers in group) / jobs
        row(
            f"{name}, {kind}",
            *(spread(seconds), f"{mark:.1f}"),
            *(f"{stock:.0f} s", f"{statistics.mean(stock_marks):.1f}"),
            *(f"{limit:.1f} s", f"{stock / median:.1f}", f"{median / limit:.2f}"),
        )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["coursework9", "coursework10"], help="or tiny")
    parser.add_argument("--size", type=int, default=12, help="submissions in each cohort")
    parser.add_argument("--runs", type=int, default=3, help="of our own marking")
    parser.add_argument("--baselines", type=Path, help="a file that keeps them for the next time")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only right answers beside nbgrader, and mistakes beside bare Python",
    )
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        if "tiny" in arguments.names:
            tiny.lay_out(root)
        else:
            run(["courseware", "init", "."], root)
        run(["courseware", "build", *arguments.names], root)
        course, names, size, runs = Course(root), arguments.names, arguments.size, arguments.runs
        kept = arguments.baselines or root / "baselines.json"
        cohorts(course, names, ["correct"] if arguments.quick else KINDS, size, runs, kept)
        if arguments.quick:
            with_mistakes(course, names, size, runs)
        else:
            slow_submissions(course, names, runs)


if __name__ == "__main__":
    main()
