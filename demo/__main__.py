"""Run a whole term's marking in a scratch course, and say where to look."""

import argparse
import contextlib
import os
import shutil
import sysconfig
from pathlib import Path

from courseware import cli, files
from courseware.course import Course
from courseware.marks.results import cohort
from courseware.model.coursework import Coursework
from courseware.review import enter
from demo import moodle
from demo.samples import COMMITTED, HASTY_ANSWER

STAMP = ".courseware-demo"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("demo-course"))
    parser.add_argument("--keep", action="store_true", help="update the generated folders here")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    if folder.exists() and not (folder / STAMP).exists():
        raise SystemExit(f"{folder} exists and was not made by this demonstration.")
    shutil.rmtree(folder, ignore_errors=True)
    files.write(folder / STAMP, b"")
    _run("init", str(arguments.folder))
    # The build runs the solutions again only if these are out of date.
    files.write_all(folder / "solutions", files.read_all(Path(__file__).parents[1] / "solutions"))
    with contextlib.chdir(folder):
        _run("build")
        course = Course(folder)
        for name in course.names:
            _round_trip(course, course.coursework(name))
    _sum_up(course, arguments.folder)
    if arguments.keep:
        for kept, made in generated_folders(course).items():
            shutil.rmtree(kept, ignore_errors=True)
            files.write_all(Path(kept), committed_files(kept, made))


def generated_folders(course: Course) -> dict[str, Path]:
    """Each committed folder, and the one in the scratch course that it is a copy of."""
    samples = {name: f"moodle-{moodle.PARTICIPANTS[name]}" for name in COMMITTED}
    marked = {f"autograded/{name}": course.autograded / id_ for name, id_ in samples.items()}
    return {"release": course.release, "solutions": course.solutions, **marked}


def committed_files(kept: str, made: Path) -> dict[str, bytes]:
    """A marked notebook is kept without its support files, which are those of the release."""
    is_marked = kept.startswith("autograded/")
    contents = files.read_all(made)
    return {n: data for n, data in contents.items() if n.endswith(".ipynb") or not is_marked}


def _run(*words: str) -> None:
    print(f"\n$ courseware {' '.join(words)}", flush=True)
    if code := cli.main(words):
        raise SystemExit(code)


def _round_trip(course: Course, coursework: Coursework) -> None:
    name = coursework.name
    moodle.write_download(Path(f"{name}-download.zip"), coursework)
    moodle.write_worksheet(Path(f"{name}-grades.csv"))
    _run("collect", name, f"{name}-download.zip", "--worksheet", f"{name}-grades.csv")
    _run("mark", name, "--allow-unconfined")  # the samples are our own
    print("\n(Entering model-labelled marks for the written answers, in a person's place.)")
    _stand_in_for_a_person(course, coursework)
    _run("export", name, "--worksheet", f"{name}-grades.csv", "--out", "upload")
    _run("report", name)


def _stand_in_for_a_person(course: Course, coursework: Coursework) -> None:
    for result in list(cohort(course, coursework)):
        student = result.submission.student
        text = course.marked_path(student, coursework).read_text(encoding="utf-8")
        for exercise in [e for e in coursework.exercises if e.id in result.awaiting]:
            items: list[int] | None = None
            comment = "Clear and complete."
            if HASTY_ANSWER[:20] in text and exercise is coursework.exercises[-1]:
                items, comment = [], "This does not answer the question that was set."
            elif student == f"moodle-{moodle.PARTICIPANTS['forged']}":
                items, comment = [], "There is no answer here."
            enter(
                course,
                coursework.name,
                student,
                exercise.id,
                "a model",
                items,
                f"{comment} (Model-labelled.)",
            )


def _sum_up(course: Course, folder: Path) -> None:
    totals: dict[str, list[float]] = {}
    for name in course.names:
        for result in cohort(course, course.coursework(name)):
            totals.setdefault(result.label, []).append(result.total)
    print("\n" + "Marks out of 100".ljust(32), *(name.rjust(13) for name in course.names))
    for label, marks in totals.items():
        print(label.ljust(32), *(f"{mark:13g}" for mark in marks))
    student = f"moodle-{moodle.PARTICIPANTS['common-mistakes']}"
    print(f"\nWhere to look, in {folder}/:")
    print("  release/coursework9.zip    what students get")
    print("  solutions/                 the worked notebooks")
    print(f"  feedback/{student}/      a student's feedback pages")
    print("  reports/coursework9.html   how the cohort did")
    print("  upload/                    marks and feedback for Moodle")
    program = os.path.relpath(Path(sysconfig.get_path("scripts"), "courseware"), folder)
    print("\nAnd to run there:")
    print(f"  {program} review coursework9\n      the page on which written answers are marked")
    print(f"  {program} explain coursework9 {student}\n      how one student's marks came about")


if __name__ == "__main__":
    main()
