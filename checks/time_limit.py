"""End code that runs for too long, with no signal or fork, since Windows has neither."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
TICK = 0.02  # seconds


class OutOfTime(BaseException):
    """Raised in the code that ran too long. `except Exception` does not catch it."""


def within(seconds: float | None, work: Callable[[], T]) -> T:
    """Do the work, or raise OutOfTime in it once it has used so much processor time."""
    if seconds is None:
        return work()
    watch = _Watch(seconds)
    try:
        try:
            watch.start()
            return work()
        finally:
            watch.end()
    finally:
        watch.end()  # again, in case the time ran out during the first


class _Watch(threading.Thread):
    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self._worker = ctypes.c_ulong(threading.get_ident())
        self._deadline = time.process_time() + seconds
        self._has_ended = False
        self._raising = threading.Lock()

    def run(self) -> None:
        # It is raised again and again, in case a bare `except` swallows it.
        while not self._has_ended:
            time.sleep(TICK)
            with self._raising:
                if time.process_time() > self._deadline and not self._has_ended:
                    error = ctypes.py_object(OutOfTime)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self._worker, error)

    def end(self) -> None:
        with self._raising:
            self._has_ended = True
