"""The `courseware` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from courseware.errors import CourseError, MarkerFault

EPILOGUE = """\
a term's marking, in the course's folder:
  courseware build
  courseware collect coursework9 download.zip
  courseware mark coursework9
  (mark the written answers in formgrader)
  courseware export coursework9 --worksheet grades.csv --out upload

exit codes: 0 done; 1 a submission needs attention; 2 a mistake in the command or the course;
3 a fault of this machine"""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return 0 if _run(arguments) else 1
    except CourseError as error:
        return _stop(str(error), 2)
    except (MarkerFault, OSError) as error:
        return _stop(f"{error} (This is a fault of the machine, and has cost no marks.)", 3)
    except KeyboardInterrupt:
        return _stop("Stopped. Nothing is half-written: run the command again to carry on.", 130)


def _stop(message: str, code: int) -> int:
    print(f"courseware: {message}", file=sys.stderr)
    return code


def _run(arguments: argparse.Namespace) -> bool:
    # Imported late, because nbgrader takes seconds to load and --help should not.
    if arguments.command == "init":
        from courseware.init import init

        init(arguments.folder)
        return True
    if sys.platform == "win32":
        raise CourseError("Building and marking need Linux or macOS. On Windows, use WSL.")
    # jsonschema does without this checker of web addresses, which is half of nbgrader's start-up.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from courseware import build, collect, export, feedback, mark, report
    from courseware.course import Course

    course = Course(Path.cwd())
    if arguments.command == "build":
        build.build(course, arguments.courseworks)
        return True
    name = arguments.coursework
    match arguments.command:
        case "collect":
            return collect.collect(course, name, arguments.download)
        case "mark":
            course.settings.allow_unconfined |= arguments.allow_unconfined
            return mark.mark(course, name, arguments.jobs, arguments.force, arguments.scheduler)
        case "feedback":
            return feedback.feedback(course, name)
        case "export":
            return export.export(course, name, arguments.out, arguments.worksheet, arguments.column)
        case _:
            return report.report(course, name)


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
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        if on_coursework:
            one.add_argument(
                "coursework", metavar="COURSEWORK", type=_coursework, help="such as coursework9"
            )
        return one

    add = command("init", "lay out the course in a new folder", False).add_argument
    add("folder", metavar="DIR", type=Path, help="nothing in it is ever overwritten")

    add = command(
        "build", "check the model answers; make releases and solutions", False
    ).add_argument
    add("courseworks", metavar="COURSEWORK", nargs="*", type=_coursework, help="default: all")

    add = command("collect", "unpack a Moodle or Canvas download into submitted/").add_argument
    add("download", metavar="ZIP", type=Path, help="the zip of all submissions")

    add = command("mark", "mark the submissions that are new or have changed").add_argument
    add("--jobs", metavar="N", type=_positive, help="how many at once (default: one a core)")
    add("--force", action="store_true", help="mark the unchanged ones too")
    add("--scheduler", metavar="ADDRESS", help="mark on this Dask cluster, which you must trust")
    add("--allow-unconfined", action="store_true", help="mark even where code cannot be confined")

    command("feedback", "write each student's feedback page into feedback/")

    add = command("export", "write the marks and feedback to upload").add_argument
    add(
        "--worksheet",
        metavar="CSV",
        type=Path,
        help="Moodle's grading worksheet or Canvas's gradebook (default: write a plain table)",
    )
    add("--out", metavar="DIR", type=Path, default=Path("upload"), help="default: upload")
    add("--column", metavar="TITLE", help="Canvas's title for the coursework, if it differs")

    command("report", "write a page on how the cohort did into reports/")
    return parser
