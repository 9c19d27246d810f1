"""Print to the instructor's terminal. Students' text must not be able to steer it."""

import os
import re
import sys
from collections.abc import Sequence
from typing import TextIO

UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str, items: Sequence[str] | None = None) -> None:
    """Print a line or, if there are any items, a heading with the items below it."""
    if items is None or items:
        lines = ["", text, *(f"  {' '.join(i.split())}" for i in items)] if items else [text]
        write("\n".join(lines), sys.stdout)


def write(text: str, stream: TextIO) -> None:
    """The work goes on when the reader of a pipe, such as `head`, has had enough."""
    try:
        print(UNSAFE.sub("?", text), file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
