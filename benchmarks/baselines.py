"""What one submission costs in stock nbgrader, and in bare Python."""

import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from benchmarks.answers import notebook
from benchmarks.timing import run
from courseware import files
from courseware.course import Course
from courseware.model.coursework import Coursework, Role, digest

BARE = """
import signal
def stop(*_): raise TimeoutError
signal.signal(signal.SIGALRM, stop)
for cell in {cells!r}:
    signal.alarm({seconds})
    try: exec(cell)
    except Exception: pass
signal.alarm(0)
"""


def measure(
    course: Course, submissions: list[tuple[str, dict[str, str]]], jobs: int, kept: Path
) -> dict[str, list[Any]]:
    """Give the two baselines of each distinct submission, by its digest. `kept` saves them."""
    found = json.loads(kept.read_bytes()) if kept.exists() else {}
    wanted = {digest(answers): (course.coursework(name), answers) for name, answers in submissions}
    with ThreadPoolExecutor(jobs) as pool:  # as many at once as we mark
        running = {
            key: [pool.submit(way, course, *wanted[key]) for way in (in_nbgrader, in_bare_python)]
            for key in wanted
            if key not in found
        }
        for key, futures in running.items():
            found[key] = [future.result() for future in futures]
            files.write(kept, json.dumps(found).encode())
    return dict(found)


def in_nbgrader(
    course: Course, coursework: Coursework, answers: dict[str, str]
) -> tuple[float, float]:
    """Return the seconds, less the start-up that a whole cohort would pay once, and the mark."""
    # nbgrader's limit is by the clock, so a short one would charge for a busy machine.
    seconds = max(course.settings.cell_seconds, 600)
    name, limit = coursework.name, f"--Execute.timeout={seconds:.0f}"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        shutil.copytree(course.source / name, root / "source" / name)
        files.write(root / f"submitted/s/{name}/{name}.ipynb", notebook(coursework, answers))
        run(["nbgrader", "generate_assignment", name], root)
        # The second run finds nothing to do.
        first, second = (
            run(["nbgrader", "autograde", name, limit], root, OPENBLAS_NUM_THREADS="1").seconds
            for _ in range(2)
        )
        with Gradebook(f"sqlite:///{root}/gradebook.db") as book:
            return first - second, book.find_submission(name, "s").score


def in_bare_python(course: Course, coursework: Coursework, answers: dict[str, str]) -> float:
    """The answer cells and the given cells that they need, with no tests or illustrations."""
    cells = [c for c in coursework.cells if c.role in (Role.GIVEN, Role.ANSWER)]
    sources = [answers.get(c.name, c.source) for c in cells if c.cell_type == "code"]
    script = BARE.format(cells=sources, seconds=int(course.settings.cell_seconds))
    folder, command = course.release / coursework.name, [sys.executable, "-B", "-c", script]
    return run(command, folder, OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg").seconds
