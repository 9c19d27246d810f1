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
import threading
from dataclasses import replace
from pathlib import Path

from courseware.errors import CourseError, MachineFault, OurFault
from courseware.model.coursework import Json, digest
from courseware.model.job import Job, TryAnswers
from courseware.model.record import Outcome
from courseware.model.survey import Survey

ONE_THREAD = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
]
INHERITED = ["TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]


def examine(job: Job) -> Json:
    """Mark a job. Raise `MachineFault`, or `OurFault` with a log, if there is no notebook."""
    coursework = job.coursework
    is_all_ours = coursework.is_conventional and "checks/__init__.py" in coursework.files
    if not (coursework.survey or job.surveys or is_all_ours):
        job = replace(job, coursework=replace(coursework, survey=_survey(job)))
    return examine_as_it_is(job)


def _survey(job: Job) -> Survey | None:
    """Survey, once, an assignment whose build left no survey, as nbgrader's does not."""
    with _surveying:
        if (key := digest([job.coursework.digest, job.coursework.editable])) not in _surveys:
            marked = examine_as_it_is(job.with_answers(model=True))
            _surveys[key] = marked["metadata"].get("survey")
        return _surveys[key]


def examine_as_it_is(job: Job) -> Json:
    """Have a host examine a job, without surveying its coursework first."""
    try:
        host = _idle_host() or _Host()
    except OSError as error:
        raise MachineFault(f"The examiner could not run: {error}") from None
    reply = host.examine(job)
    for key, fault in (("machine fault", MachineFault), ("our fault", OurFault)):
        if key in reply:
            host.stop()  # it may not have read the whole job
            raise fault(reply[key])
    _idle.append(host)
    return reply


def try_answers(job: Job, exercise: str, sources: list[str], quick: bool) -> list[Outcome]:
    """Judge each source as the answer to an exercise, below the model answers to earlier ones.

    A quick trial stops at the first case that fails, and searches for no slip.
    """
    unlimited = replace(
        job.limits, submission_seconds=(len(sources) + 1) * job.limits.submission_seconds
    )
    reply = examine(replace(job, limits=unlimited, trying=TryAnswers(exercise, sources, quick)))
    if "outcomes" not in reply:
        raise CourseError(
            f"{exercise} cannot be tried. {reply['metadata']['courseware']['problem']}"
        )
    return list(reply["outcomes"])


def stop_all() -> None:
    """End the examiners that this process started. Their supervisors clear up."""
    _idle.clear()
    for host in list(_hosts):
        host.stop()


class _Host:
    """A process that imports the libraries once, then forks a clean examiner for each job."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "courseware.examining"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_environment(),
            start_new_session=True,  # so that it outlives a killed `mark` long enough to clear up
        )
        _hosts.add(self)

    def examine(self, job: Job) -> Json:
        assert self.process.stdin and self.process.stdout
        split_cells = job.coursework.split_cells
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(b"+" + pickle.dumps((job, Path.home(), split_cells)))
            self.process.stdin.flush()
        if (reply := self.process.stdout.readline()).endswith(b"\n"):
            return dict(json.loads(reply))
        self.stop()
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").strip()[-10_000:]
        if self.process.returncode > 0:  # the host could not start, or saw memory run out
            raise MachineFault(f"The examiner could not run: {log.rpartition(os.linesep)[2]}")
        raise OurFault(log or "The examiner was killed.")

    def stop(self) -> None:
        """End the host by closing its input, just as our own death would."""
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait()
        _hosts.discard(self)


_hosts: set[_Host] = set()
_idle: list[_Host] = []
_surveys: dict[str, Survey | None] = {}
_surveying = threading.Lock()


def _idle_host() -> _Host | None:
    with contextlib.suppress(IndexError):
        while (host := _idle.pop()).process.poll() is not None:
            host.stop()
        return host
    return None


def _environment() -> dict[str, str]:
    """The host's environment. It has none of the user's secrets, for kernels inherit it."""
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
