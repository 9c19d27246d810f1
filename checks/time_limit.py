"""End code that runs for too long, with no signal or fork, since Windows has neither."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

T = TypeVar("T")
TICK = 0.02  # seconds


class OutOfTime(BaseException):
    """Raised in the code that ran too long. `except Exception` does not catch it."""


class _Limit(NamedTuple):
    thread: int
    deadline: float  # in processor time


_limits: set[_Limit] = set()
_lock, _has_limits = threading.Lock(), threading.Event()


def within(seconds: float | None, work: Callable[[], T]) -> T:
    """Do the work, or raise OutOfTime in it once it has used so much processor time."""
    if seconds is None:
        return work()
    _start_watching()
    limit = _Limit(threading.get_ident(), time.process_time() + seconds)
    try:
        try:
            with _lock:
                _limits.add(limit)
                _has_limits.set()
            return work()
        finally:
            _lift(limit)
    finally:
        _lift(limit)  # again, in case the time ran out during the first


def _lift(limit: _Limit) -> None:
    with _lock:
        _limits.discard(limit)


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, daemon=True).start()


def _watch() -> None:
    """Raise the error again and again, in case a bare `except` swallows it."""
    while _has_limits.wait():
        time.sleep(TICK)
        with _lock:
            for thread in {one.thread for one in _limits if time.process_time() > one.deadline}:
                error = ctypes.py_object(OutOfTime)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), error)
            if not _limits:
                _has_limits.clear()
