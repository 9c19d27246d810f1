"""Measure the processor time that marking spends on watching a long cell."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.timing import run, table
from tests import tiny

LONG_CELL = """
import time
while time.process_time() < {seconds}:
    pass
grand_total, half = 2468, 1234"""
UNDER_WAY = 5  # seconds of one process's work, which is more than any start takes


def used(marking: psutil.Process) -> dict[int, float]:
    family = [marking, *marking.children(recursive=True)]
    return {process.pid: sum(process.cpu_times()[:2]) for process in family}


def measure(root: Path, seconds: float) -> tuple[float, float]:
    """Return the seconds that the cell used meanwhile, and that all our other processes did."""
    words = [sys.executable, "-m", "courseware", "mark", "tiny", "--force"]
    with subprocess.Popen(words, cwd=root, stdout=subprocess.DEVNULL) as command:
        marking, before = psutil.Process(command.pid), {0: 0.0}
        while max(before.values()) < UNDER_WAY:
            if command.poll() is not None:
                raise SystemExit("Marking ended before the long cell was under way.")
            time.sleep(0.5)
            with contextlib.suppress(psutil.NoSuchProcess):
                before = used(marking)
        time.sleep(seconds)
        *others, cell = sorted(now - before.get(pid, 0) for pid, now in used(marking).items())
        command.terminate()
    return cell, sum(others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="for which the cell is observed")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    row = table("Run", "The cell", "Everything else", "Share")
    with tempfile.TemporaryDirectory() as scratch:
        tiny.lay_out(root := Path(scratch))
        course, cell = tiny.Tiny(root), LONG_CELL.format(seconds=UNDER_WAY + arguments.seconds + 2)
        course.configure("c.Examiner.cell_seconds = 600")
        run(["courseware", "build", "tiny"], root)
        course.submit(course.notebook(grand_total=cell), "s")
        for number in range(1, arguments.runs + 1):
            own, others = measure(root, arguments.seconds)
            row(str(number), f"{own:.2f} s", f"{others:.2f} s", f"{100 * others / own:.1f} %")


if __name__ == "__main__":
    main()
