"""Print to the instructor's terminal. Students' text must not be able to steer it."""

import re
from collections.abc import Sequence


def say(text: str, items: Sequence[str] | None = None) -> None:
    """Print a line or, if there are any items, a heading with the items below it."""
    if items is None or items:
        lines = ["", text, *(f"  {' '.join(i.split())}" for i in items)] if items else [text]
        unsafe = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
        print(re.sub(unsafe, "?", "\n".join(lines)), flush=True)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
