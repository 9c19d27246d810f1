"""Run a command as its user would, and measure it."""

import os
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path


def run(words: list[str], folder: Path, **variables: str) -> tuple[float, float]:
    """Return the seconds on the clock, and the peak megabytes of the largest process."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # it would slow every start
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            log.seek(0)
            raise SystemExit(f"{' '.join(words)} failed:\n{log.read()}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024
