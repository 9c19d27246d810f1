"""Show where one correct submission's time goes, by timing each request to its kernel."""

import gc
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.timing import run
from courseware import files
from courseware.course import Course
from courseware.examining import __main__ as host
from courseware.examining import job
from courseware.sandbox import confinement
from courseware.sandbox.connection import Connection, Reply
from courseware.sandbox.nursery import Nursery
from courseware.submissions.submission import Submission
from demo import samples

STARTING, CELLS, CALLS = "Starting the kernel", "Student's cells", "Tests' calls"
PART_OF_REQUEST = {"start": STARTING, "run": CELLS, "show": CELLS, "read": CALLS, "call": CALLS}
PARTS = [CELLS, CALLS, STARTING]


def time_parts(work: job.Job) -> list[float]:
    """Return the seconds in each part, then those spent outside the kernel, then the total."""
    seconds, exchange = dict.fromkeys(PARTS, 0.0), Connection._exchange

    def timed(connection: Connection, message: tuple[Any, ...], *limits: float) -> Reply:
        sent = time.perf_counter()
        reply = exchange(connection, message, *limits)
        seconds[PART_OF_REQUEST[message[0]]] += time.perf_counter() - sent
        return reply

    secrets = None if confinement.why_unavailable() else work.secrets
    gc.freeze()
    started, nursery = time.perf_counter(), Nursery()
    with mock.patch.object(Connection, "_exchange", timed):
        host._mark(work, nursery, secrets)
    nursery.close()
    total = time.perf_counter() - started
    return [*seconds.values(), total - sum(seconds.values()), total]


def main() -> None:
    print(
        f"| One submission | {' | '.join(PARTS)} | Examiner | Total |\n|" + "---|" * 6, flush=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        run(["courseware", "init", "."], root := Path(scratch))
        course = Course(root)
        for coursework in map(course.coursework, course.names):
            name, notebook = coursework.name, samples.encode(samples.all_correct(coursework))
            files.write(course.submitted / "s" / name / f"{name}.ipynb", notebook)
            # A new process, since the examiner's settings for BLAS and malloc are read at start-up.
            subprocess.run(
                [sys.executable, "-m", "benchmarks.breakdown", name],
                input=pickle.dumps(Submission(course, coursework, "s").job()),
                env=job._environment(),
                check=True,
            )


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        times = time_parts(pickle.load(sys.stdin.buffer))
        print(f"| {sys.argv[1]} | {' | '.join(f'{seconds:.1f} s' for seconds in times)} |")
