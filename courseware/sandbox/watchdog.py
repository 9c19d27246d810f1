"""Measure what a kernel uses, in a way that other work on the machine does not inflate."""

import contextlib
import os
import time
from pathlib import Path

import psutil

from courseware.errors import MarkerFault
from courseware.sandbox.nursery import Nursery
from courseware.settings import Limits

TICK_SECONDS = 0.1
MAX_PROCESSES = 32
MAX_FILES = 10_000
WAITING_ON_THE_MACHINE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Stopped(BaseException):
    """The kernel died or passed a limit. No `except Exception` in a test can swallow this."""


class Watchdog:
    """Times one request. Processor time and sleep count; waiting for a processor does not."""

    def __init__(self, nursery: Nursery, kernel: psutil.Process, limits: Limits) -> None:
        self._nursery, self._kernel, self._limits = nursery, kernel, limits
        self._started = self._last_tick = time.monotonic()
        self._used: dict[int, float] = {}  # looked at only on ticks: most calls end before one
        self.seconds = 0.0

    def check(self, scratch: Path, seconds_left: float, allowance: float) -> None:
        now = time.monotonic()
        if now - self._last_tick < TICK_SECONDS:
            return
        processes, memory, worked, awake = 0, 0, 0.0, False
        for process in self._nursery.processes():
            with contextlib.suppress(psutil.Error), process.oneshot():
                if process.status() == psutil.STATUS_ZOMBIE and process.pid == self._kernel.pid:
                    raise EOFError  # a child of the dead kernel is holding the channel open
                processes += 1
                memory += process.memory_info().rss
                awake |= process.status() in WAITING_ON_THE_MACHINE
                used = sum(process.cpu_times()[:2])
                worked += used - self._used.get(process.pid, used)
                self._used[process.pid] = used
        slept = 0 if awake else min(now - self._last_tick, 2 * TICK_SECONDS)
        self.seconds += max(worked, slept)
        self._last_tick = now
        if self.seconds > seconds_left:
            raise Stopped(f"It was stopped after {allowance:g} seconds. Does a loop never end?")
        if processes > MAX_PROCESSES:
            raise Stopped(f"It was stopped for starting more than {MAX_PROCESSES} processes.")
        if processes > 1 and memory > self._limits.memory_mb * 2**20:  # one has its own hard limit
            raise Stopped(f"It was stopped for using more than {self._limits.memory_mb} MB.")
        if now - self._started > 100 * allowance:
            raise MarkerFault("The machine is too busy to run the student's code.")
        check_scratch(scratch, self._limits)


def check_scratch(scratch: Path, limits: Limits) -> None:
    folders, count, size = [str(scratch)], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
                    if count > MAX_FILES or size >= limits.scratch_mb * 2**20:
                        raise Stopped("It was stopped for filling its folder with files.")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            raise Stopped("It was stopped for making a folder that cannot be measured.") from None


def out_of_memory_kills() -> int:
    """How often Linux has killed a process because memory ran out."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path("/proc/vmstat").read_text().split("oom_kill ")[1].split()[0])
    return 0
