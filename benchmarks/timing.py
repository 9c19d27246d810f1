"""Run a command as its user would, and measure it."""

import os
import resource
import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float  # on the clock
    megabytes: float  # the peak of the largest process


def run(words: list[str], folder: Path, **variables: str) -> Measured:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # it would slow every start
    # Linux starts a child's peak at its parent's size, so a small process does the measuring.
    launcher = [sys.executable, __file__, *words]
    done = subprocess.run(launcher, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return Measured(*map(float, done.stdout.split()))


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def table(*headings: str) -> Callable[..., None]:
    """Start a Markdown table, and return the function that prints a row of it."""

    def row(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    print()
    row(*headings)
    print("|" + "---|" * len(headings))
    return row


if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - started, peak / 1024)
    sys.exit(status)
