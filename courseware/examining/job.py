"""`examine`: one submission in, one marked notebook out, in a process of its own.

The local pool, a Dask worker and nbgrader's preprocessor all call this one function.
"""

import contextlib
import json
import os
import pickle
import site
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from courseware.coursework import Coursework, Json
from courseware.errors import MarkerFault
from courseware.pieces import Piece
from courseware.settings import Limits

ONE_THREAD = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
]
INHERITED = ["TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]

_running: set[subprocess.Popen[bytes]] = set()


@dataclass(frozen=True)
class Job:
    coursework: Coursework
    limits: Limits
    secrets: list[Path]  # hidden even where they lie among Python's own files
    allow_unconfined: bool
    pieces: list[Piece]
    notes: list[str]


def examine(job: Job) -> Json:
    try:
        with tempfile.TemporaryFile() as log:
            reply = _exchange(job, log.fileno())
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    except OSError as error:
        raise MarkerFault(f"The examiner could not run: {error}") from None
    if not reply.endswith(b"\n"):
        raise MarkerFault(last_words or "The examiner was killed.")
    notebook: Json = json.loads(reply)
    return notebook


def stop_all() -> None:
    """End the examiners that this process started. Their nurseries clear up."""
    for process in list(_running):
        process.terminate()


def _exchange(job: Job, log: int) -> bytes:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "courseware.examining"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=_environment(),
        start_new_session=True,  # so that it outlives a killed marker long enough to clear up
    ) as process:
        assert process.stdin and process.stdout
        _running.add(process)
        try:
            with contextlib.suppress(BrokenPipeError):
                pickle.dump((job, Path.home()), process.stdin)
                process.stdin.flush()
            # Its input stays open meanwhile: the examiner takes its closing as our death.
            return process.stdout.read()
        finally:
            _running.discard(process)


def _environment() -> dict[str, str]:
    """Kernels are forked from the examiner, so it too must start without the marker's secrets."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **dict.fromkeys(ONE_THREAD, "1"),
        "PATH": os.defpath,
        "PYTHONUTF8": "1",
        # glibc then reuses the memory of large temporary arrays, rather than mapping it afresh.
        "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(cache / "courseware"),
    }
