"""Print to the instructor's terminal. Students' text must not be able to steer it."""

import os
import re
import sys
import time
from collections.abc import Sequence
from typing import Self, TextIO

from tqdm import tqdm

SECONDS_BETWEEN_ESTIMATES = 30
UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str, items: Sequence[str] | None = None) -> None:
    """Print a line or, if there are any items, a heading with the items below it."""
    if items is None or items:
        lines = ["", text, *(f"  {' '.join(i.split())}" for i in items)] if items else [text]
        write("\n".join(lines), sys.stdout)


def write(text: str, stream: TextIO) -> None:
    """Print a line, and go on even if the reader of a pipe, such as `head`, has gone."""
    try:
        print(UNSAFE.sub("?", text), file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Progress:
    """A line for each item done, with the time left: in a bar on a terminal, or now and then."""

    def __init__(self, total: int) -> None:
        shape = "{bar:20} {n}/{total}, {elapsed} so far, {remaining} left"
        self._bar = tqdm(total=total, bar_format=shape, smoothing=0, leave=False, disable=None)
        self._done, self._total = 0, total
        self._started = self._last_estimate = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def advance(self, line: str) -> None:
        self._done += 1
        with tqdm.external_write_mode():
            say(f"[{self._done}/{self._total}] {line}")
        self._bar.update()

    def wait(self) -> None:
        self._bar.refresh()
        now, left = time.monotonic(), self._total - self._done
        if self._bar.disable and left and now - self._last_estimate > SECONDS_BETWEEN_ESTIMATES:
            self._last_estimate, each = now, (now - self._started) / max(self._done, 1)
            estimate = f", about {tqdm.format_interval(each * left)} left" if self._done else ""
            say(f"({left} still to do{estimate})")


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
