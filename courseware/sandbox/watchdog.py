"""Measure what a kernel uses, in a way that other work on the machine does not inflate."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from courseware.errors import MachineFault
from courseware.sandbox.channel import TICK_SECONDS
from courseware.settings import Limits

LONGEST_TICK = 0.5  # a long cell is looked at less often, so that watching it costs next to nothing
STARVED_SECONDS = 4
MAX_PROCESSES = 32
MAX_FILES = 10_000


class Stopped(BaseException):
    """The kernel died or passed a limit. No `except Exception` in a test can swallow this."""


class OutOfTime(Stopped):
    """It passed a limit on time."""

    @classmethod
    def after(cls, seconds: float) -> "OutOfTime":
        return cls(f"It was stopped after {seconds:g} seconds. Does a loop never end?")


class Watchdog:
    """Times one request. Processor time and sleep count; waiting for a processor does not."""

    def __init__(
        self, family: Callable[[], Iterable[psutil.Process]], worker: psutil.Process, limits: Limits
    ) -> None:
        """Watch a `family`: the worker and what it has started, but no idle copy of the kernel."""
        self._family, self._worker, self._limits = family, worker, limits
        self._started = self._last_tick = time.monotonic()
        self._used: dict[int, float] = {}  # looked at only on ticks: most calls end before one
        self._starved = self._starved_work = 0.0
        self.seconds = 0.0
        self.interval = TICK_SECONDS

    @property
    def total(self) -> float:
        """The seconds used, with the part of a tick since the last, so short requests add up."""
        return self.seconds + min(time.monotonic() - self._last_tick, TICK_SECONDS)

    def check(self, scratch: Path, seconds_left: float, allowance: float) -> bool:
        """Raise if a limit is passed. Return whether it was time to look."""
        now = time.monotonic()
        if now - self._last_tick < self.interval:
            return False
        processes, memory, worked, states = 0, 0, 0.0, set()
        for process in self._family():
            with contextlib.suppress(psutil.Error), process.oneshot():
                if process.status() == psutil.STATUS_ZOMBIE:
                    if process.pid == self._worker.pid:
                        raise EOFError  # a child of the dead kernel is holding the channel open
                    continue
                processes += 1
                memory += process.memory_info().rss
                states |= _states(process)
                used = sum(process.cpu_times()[:2])
                worked += used - self._used.get(process.pid, used)
                self._used[process.pid] = used
        self._charge(min(now - self._last_tick, 2 * self.interval), worked, states)
        self._last_tick = now
        self.interval = min(max((now - self._started) / 10, TICK_SECONDS), LONGEST_TICK)
        if self.seconds > seconds_left:
            raise OutOfTime.after(allowance)
        if processes > MAX_PROCESSES:
            raise Stopped(f"It was stopped for starting more than {MAX_PROCESSES} processes.")
        if processes > 1 and memory > self._limits.memory_mb * 2**20:  # one has its own hard limit
            raise Stopped(f"It was stopped for using more than {self._limits.memory_mb} MB.")
        if now - self._started > 100 * allowance:
            raise MachineFault("The machine is too busy to run the student's code.")
        check_scratch(scratch, self._limits)
        return True

    def _charge(self, elapsed: float, worked: float, states: set[str]) -> None:
        if psutil.STATUS_DISK_SLEEP in states:
            self.seconds += worked
        elif psutil.STATUS_RUNNING not in states:
            self.seconds += max(worked, elapsed)
        else:
            # macOS calls a blocked process running. However busy the machine, one that really
            # is gets some share of a processor in the time that we ourselves are being run.
            self.seconds += worked
            self._starved += elapsed
            self._starved_work += worked
            if self._starved >= STARVED_SECONDS:
                self.seconds += self._starved if self._starved_work < 0.005 else 0
                self._starved = self._starved_work = 0.0


def _states(process: psutil.Process) -> set[str]:
    """The states of all its threads. Linux gives only the first's, which may just be waiting."""
    states = {process.status()}
    if sys.platform == "linux" and process.num_threads() > 1:
        for thread in process.threads():
            with contextlib.suppress(psutil.Error):
                states.add(psutil.Process(thread.id).status())
    return states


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
