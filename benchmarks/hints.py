"""How often `checks.hint` names the faulty line, on beginners' mistakes in a real kernel.

    python -m benchmarks.hints [MISTAKES.txt] [--show]

With --show it prints each answer and all that the student is told, for a reader to judge.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import start_new_kernel

from courseware import build, files
from courseware.course import Course
from courseware.model.coursework import Coursework, Role

HEADER = re.compile(r"(?m)^# --- (\w+) (\w+) (one|other): (.*)\n")
MARK = re.compile(r"\s*#(=>.*|-\s*)$")


@dataclass(frozen=True)
class Mistake:
    coursework: str
    function: str
    is_one_slip: bool
    fault: str
    code: str
    faulty_lines: set[int]  # for a line left out, the two beside it


def read_mistakes(path: Path) -> Iterator[Mistake]:
    _, *parts = HEADER.split(path.read_text("utf-8"))
    for start in range(0, len(parts), 5):
        coursework, function, kind, fault, text = parts[start : start + 5]
        lines, faulty = list[str](), set[int]()
        for line in text.strip("\n").split("\n"):
            if line.startswith("#+"):
                faulty |= {len(lines), len(lines) + 1}
                continue
            lines.append(MARK.sub("", line))
            if MARK.search(line):
                faulty.add(len(lines))
        yield Mistake(coursework, function, kind == "one", fault, "\n".join(lines), faulty)


def shown_by(kernel: BlockingKernelClient, cell: str) -> str:
    outputs = []
    kernel.execute_interactive(cell, output_hook=lambda message: outputs.append(message["content"]))
    return "".join(
        one.get("text") or "\n".join(one.get("traceback", [])) for one in outputs
    ).strip()


def try_mistakes(
    kernel: BlockingKernelClient, coursework: Coursework, mistakes: list[Mistake], show: bool
) -> Iterator[tuple[str, float]]:
    """Yield how each one-slip answer's hint fared, and the seconds that it took."""
    exercises = {exercise.id: exercise for exercise in coursework.exercises if exercise.is_function}
    for cell in coursework.cells:
        if cell.role is Role.GIVEN or cell.name in exercises:
            shown_by(kernel, cell.source)
    for mistake in mistakes:
        exercise, ask = exercises[mistake.function], f"checks.hint({mistake.function!r})"
        shown_by(kernel, mistake.code)
        said = [shown_by(kernel, test.released) for test in exercise.tests]
        started = time.monotonic()
        hint = shown_by(kernel, ask)
        seconds = time.monotonic() - started
        place = re.match(r"Look at lines? [\d, and]+", hint)
        named = set(map(int, re.findall(r"\d+", place[0] if place else "")))
        result = "right" if named & mistake.faulty_lines else "wrong" if named else "no line"
        if show:
            said += [hint, *([shown_by(kernel, ask)] if named else [])]
            print(f"=== {mistake.function} ({result}): {mistake.fault}", mistake.code, sep="\n")
            print(*(f"--- {text}" for text in said), sep="\n", end="\n\n", flush=True)
        if mistake.is_one_slip:
            yield result, seconds
        shown_by(kernel, exercise.answer.source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", default=Path("benchmarks/mistakes.txt"))
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    course, results = Course(Path.cwd()), list[tuple[str, float]]()
    for coursework in map(course.coursework, course.names):
        mistakes = [one for one in read_mistakes(options.path) if one.coursework == coursework.name]
        with tempfile.TemporaryDirectory() as folder:
            files.write_all(Path(folder), build.make_release(course, coursework))
            manager, kernel = start_new_kernel(cwd=folder)
            try:
                results += try_mistakes(kernel, coursework, mistakes, options.show)
            finally:
                manager.shutdown_kernel(now=True)
    times = [seconds for _, seconds in results]
    print(f"Of {len(results)} answers with one slip:", dict(Counter(word for word, _ in results)))
    print(f"A hint took {statistics.median(times):.1f} s (median), and at most {max(times):.1f} s.")


if __name__ == "__main__":
    main()
