"""Two versions of some code as HTML, with what differs marked."""

import os
import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

TOKEN = re.compile(r"\w+|[<>=!*/+-]+|\n[ \t]*|[ \t]+|.")


def differences(before: str, after: str) -> tuple[Markup, Markup]:
    lines = [line for line in f"{before}\n{after}".split("\n") if line.strip(" \t.")]
    margin = os.path.commonprefix([line[: -len(line.lstrip())] for line in lines])
    old, new = (
        TOKEN.findall("".join(f"\n{line.removeprefix(margin)}" for line in text.split("\n")))
        for text in (before, after)
    )
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return (
        _joined([("del" * (tag != "equal"), old[start:end]) for tag, start, end, _, _ in changes]),
        _joined([("ins" * (tag != "equal"), new[start:end]) for tag, _, _, start, end in changes]),
    )


def _joined(runs: list[tuple[str, list[str]]]) -> Markup:
    def marked(tag: str, text: str) -> str:
        return f"<{tag}>{escape(text)}</{tag}>" if tag and text else escape(text)

    lines = ([marked(tag, line) for line in "".join(run).split("\n")] for tag, run in runs)
    return Markup("".join("\n".join(run) for run in lines).removeprefix("\n"))
