"""Run examinations side by side, on this machine."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from courseware.console import say
from courseware.errors import CourseError
from courseware.examining import hosts
from courseware.sandbox import confinement
from courseware.settings import Examiner


def require_confinement(settings: Examiner) -> None:
    if not (reason := confinement.why_unavailable()):
        return
    if not settings.allow_unconfined:
        raise CourseError(
            f"Students' code cannot be confined here ({reason}), so it could read the answers and "
            "your files. To mark anyway, pass --allow-unconfined or set it in nbgrader_config.py."
        )
    say(f"Warning: students' code is running unconfined ({reason}).")


def local_jobs(wanted: int | None, memory_mb: int) -> int:
    """How many to mark at once: one to a core, if all could use their full memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    fit = psutil.virtual_memory().available // (memory_mb * 2**20)
    return int(max(1, min(wanted or cores or 1, fit)))


@contextmanager
def local_pool(jobs: int) -> Iterator[tuple[Executor, int]]:
    # Threads are enough: each only waits for an examiner's process.
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool, jobs
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        hosts.stop_all()
