"""The `courseware` command."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from courseware.console import write
from courseware.errors import CourseError, MachineFault, OurFault, faults_as_ours, is_the_machines

EPILOGUE = """\
a term's marking, in the course's folder:
  courseware build
  courseware collect coursework9 download.zip
  courseware mark coursework9
  courseware review coursework9
  courseware export coursework9 --worksheet grades.csv --out upload
  courseware status

exit codes: 0 done; 1 a submission needs attention; 2 a mistake in the command or the course;
3 a fault of this machine or of courseware, or a file that cannot be used"""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        with faults_as_ours():
            return 1 if _run(**vars(arguments)) is False else 0
    except CourseError as error:
        return _stop(str(error), 2)
    except (MachineFault, OSError) as error:
        if isinstance(error, MachineFault) or is_the_machines(error):
            return _stop(f"{error} (This is a fault of the machine, and has cost no marks.)", 3)
        return _stop(f"{error} (Put that right and run it again. It has cost no marks.)", 3)
    except OurFault as fault:
        write(str(fault), sys.stderr)
        return _stop("This is a fault in courseware itself. Please report the log above.", 3)
    except KeyboardInterrupt:
        return _stop("Stopped. Nothing is half-written: run the command again to carry on.", 130)


def _stop(message: str, code: int) -> int:
    write(f"courseware: {message}", sys.stderr)
    return code


def _run(command: str, allow_unconfined: bool = False, **options: Any) -> bool | None:
    """Run a command, which is the function of that name in the module of that name."""
    if command != "init" and sys.platform == "win32":
        raise CourseError("Building and marking need Linux or macOS. On Windows, use WSL.")
    verb = getattr(_imported(f"courseware.{command}"), command)
    if command == "init":
        return verb(**options)
    from courseware.course import Course

    course = Course(Path.cwd())
    course.settings.allow_unconfined |= allow_unconfined
    return verb(course, **options)


def _imported(name: str) -> ModuleType:
    """Import a command only now, because nbgrader takes seconds to load and --help should not."""
    if "nbgrader" in sys.modules:
        return import_module(name)
    # jsonschema does without this checker of web addresses, which is half of nbgrader's start-up.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.disable()  # a further third goes on looking for garbage in the libraries
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _coursework(text: str) -> str:
    return Path(text).name  # as the shell completes it, with source/ or a slash


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="courseware",
        description="Build, mark and return autograded Jupyter courseworks.",
        epilog=EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, on_coursework: bool = True) -> argparse.ArgumentParser:
        one = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            argument_default=argparse.SUPPRESS,
        )
        if on_coursework:
            one.add_argument(
                "name", metavar="COURSEWORK", type=_coursework, help="such as coursework9"
            )
        return one

    add = command("init", "lay out the course in a new folder", False).add_argument
    add("folder", metavar="DIR", type=Path, help="nothing in it is ever overwritten")
    add("--empty", action="store_true", help="with one small example, not courseworks 9 and 10")

    add = command(
        "build", "check the model answers; make releases and solutions", False
    ).add_argument
    add("names", metavar="COURSEWORK", nargs="*", default=[], type=_coursework, help="default: all")
    add("--allow-failing", action="store_true", help="build even if a model answer fails a test")

    add = command(
        "prove", "show which wrong answers the tests would let through", False
    ).add_argument
    add("names", metavar="COURSEWORK", nargs="*", default=[], type=_coursework, help="default: all")
    add("--allow-unconfined", action="store_true", help="run even where code cannot be confined")

    add = command("collect", "bring the students' work into submitted/").add_argument
    add(
        "download",
        metavar="ZIP",
        type=Path,
        nargs="?",
        default=None,
        help="Moodle's or Canvas's zip (default: nbgrader's exchange)",
    )
    add(
        "--worksheet",
        metavar="CSV",
        type=Path,
        help="Moodle's worksheet or Canvas's gradebook, for lateness and teams",
    )
    add("--same-class", action="store_true", help="go on even if it seems to be another class")

    add = command("mark", "mark the submissions that are new or have changed").add_argument
    add("--jobs", metavar="N", type=_positive, help="how many at once (default: one a core)")
    add("--force", action="store_true", help="mark the unchanged ones too")
    add("--scheduler", metavar="ADDRESS", help="mark on this Dask cluster, which you must trust")
    add("--allow-unconfined", action="store_true", help="mark even where code cannot be confined")

    add = command("review", "mark the written answers in a browser").add_argument
    add("--port", metavar="N", type=_positive, help="default: any free one")
    add("--marker", dest="markers", metavar="NAME", action="append", help="make a marker's link")
    add("--moderator", metavar="NAME", help="make a link for second marking of a sample")

    add = command("explain", "show how one student's marks came about").add_argument
    add("student", metavar="STUDENT", help="an id such as moodle-4711, or a name")
    add("exercise", metavar="EXERCISE", nargs="?", help="a number or an id (default: all)")
    add("--questions", action="store_true", help="three questions to ask about their own code")

    pages_now = "let pages go even while an extension is open"
    add = command("feedback", "write each student's feedback page into feedback/").add_argument
    add("--pages-now", action="store_true", help=pages_now)

    add = command("export", "write the marks and feedback to upload").add_argument
    add(
        "--worksheet",
        metavar="CSV",
        type=Path,
        help="Moodle's grading worksheet or Canvas's gradebook (default: write a plain table)",
    )
    add("--out", metavar="DIR", type=Path, default=Path("upload"), help="default: upload")
    add("--column", metavar="TITLE", help="Canvas's title for the coursework, if it differs")
    add("--overwrite", action="store_true", help="replace grades that were changed on the platform")
    add("--not-uploaded", action="store_true", help="you uploaded no export of this worksheet")
    add("--pages-now", action="store_true", help=pages_now)
    add(
        "--teams",
        choices=["participant", "group"],
        help="the number by which your Moodle returns a team's feedback",
    )

    add = command("status", "show where each coursework stands", False).add_argument
    add("names", metavar="COURSEWORK", nargs="*", default=[], type=_coursework, help="default: all")

    add = command("report", "write a page on how the cohort did into reports/").add_argument
    add("--pack", metavar="DIR", type=Path, help="write the external examiner's pack here")

    add = command("similar", "list work that may be copied, for a person to weigh").add_argument
    add("--against", metavar="DIR", type=Path, action="append", help="compare these notebooks too")
    add("--hide-names", action="store_true", help="show codes in place of names on the page")

    add = command("archive", "put this year's work away, ready for a new class", False).add_argument
    add("label", metavar="LABEL", help="such as 2026")

    add = command("forget", "list or remove all that is held on one student", False).add_argument
    add("student", metavar="STUDENT", help="an id, a name, an email address or an ID number")
    add("--yes", action="store_true", help="remove it (default: only list it)")
    return parser
