"""Run a notebook's steps in a new process, in a new folder that has only the course's files."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from checks.given_out import Release
from checks.layout import Step
from checks.saved import FOLDER, CannotCheck

CRASHED = "It ended Python itself, as by running out of memory."


class Report(NamedTuple):
    problem: str = ""  # the failure of a check, or the first error in any other cell
    is_syntax_error: bool = False
    is_fatal: bool = False  # the process ended here


def reports(release: Release, steps: list[Step]) -> Generator[Report, None, None]:
    """Yield one for each step. A step that ends the process is left out of the next one."""
    folders = {str((FOLDER / name).parent) for name in [*release.files, "checks"]}
    job: dict[str, Any] = {"steps": [*map(asdict, steps)], "definitions": release.definitions}
    job |= {"folders": sorted(folders), "left_out": [], **release.limits}
    done = 0
    while done < len(steps):
        for number, report in enumerate(_run(release, job)):
            if report.is_fatal:
                job["left_out"].append(number)
            if number == done:
                done += 1
                yield report


def _run(release: Release, job: dict[str, Any]) -> Iterator[Report]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shutil.copytree(FOLDER / "checks", Path(scratch, "checks"))
        for name in release.files:
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(FOLDER / name, Path(scratch, name))
        Path(scratch, "checks", "job").write_text(json.dumps(job))
        with subprocess.Popen(
            [sys.executable, "-m", "checks.runner"],
            cwd=scratch,
            env={**os.environ, "MPLBACKEND": "agg", "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                yield from _read(process, len(job["steps"]))
            finally:
                process.kill()


def _read(process: subprocess.Popen[bytes], count: int) -> Iterator[Report]:
    assert process.stdout
    complaints = []
    for line in process.stdout:
        if line.strip() == b"ready":
            break
        complaints.append(line.decode(errors="replace"))
    else:
        raise CannotCheck(f"The fresh process could not start.\n{''.join(complaints[-5:])}")
    for _ in range(count):
        line = process.stdout.readline()
        report = Report(*json.loads(line)) if line else Report(CRASHED, is_fatal=True)
        yield report
        if report.is_fatal:
            return
