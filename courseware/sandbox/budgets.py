"""Ways in which a kernel cuts code short by itself, and carries on.

Code can defeat both, and then meets the examiner's own limits.
"""

import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

SAMPLE_SECONDS = 0.1


class Spent(BaseException):
    """The budget has run out."""


@contextmanager
def _budget() -> Iterator[list[bool]]:
    spent: list[bool] = []
    try:
        yield spent
    finally:
        if spent:  # even if the code caught it, and went on to give some other result
            raise Spent


@contextmanager
def turn(seconds: float) -> Iterator[Counter[str]]:
    """Allow this much processor time, or any amount for 0. Yield the ms inside each function."""
    inside: Counter[str] = Counter()  # callers come before the functions that they call
    started = last = time.process_time()
    with _budget() as spent:

        def sample(_: int, frame: FrameType | None) -> None:
            nonlocal last
            now = time.process_time()
            stack = [caller.f_code.co_name for caller, _ in traceback.walk_stack(frame)]
            inside.update(dict.fromkeys(reversed(stack), round(1000 * (now - last))))
            if (last := now) - started >= seconds:
                spent.append(True)
                raise Spent

        signal.signal(signal.SIGPROF, sample)
        signal.setitimer(signal.ITIMER_PROF, seconds and SAMPLE_SECONDS, SAMPLE_SECONDS)
        try:
            yield inside
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def stopwatch() -> Iterator[Callable[[float], object]]:
    """Yield a function that allows this much processor time from now, or any amount for 0."""

    def stop(*_: object) -> None:
        raise Spent

    signal.signal(signal.SIGPROF, stop)
    try:
        yield lambda seconds: signal.setitimer(signal.ITIMER_PROF, seconds)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def work(lines: int) -> Iterator[None]:
    """Allow this many lines of the notebook's code, or any number for 0. Speed plays no part."""
    with _budget() as spent:

        def count(frame: FrameType, event: str, _: object) -> Any:
            nonlocal lines
            if event == "call" and not frame.f_code.co_filename.startswith("<cell"):
                return None
            if (lines := lines - 1) < 0:
                spent.append(True)
                raise Spent
            return count

        sys.settrace(count if lines else None)
        try:
            yield
        finally:
            sys.settrace(None)
