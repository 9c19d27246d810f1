"""Two versions of some code as HTML, with what differs marked."""

import os
import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

TOKEN = re.compile(r"\w+|[<>=!*/+-]+|\n[ \t]*|[ \t]+|.")
GAP = re.compile(r"(\n\.\.\.$)", re.MULTILINE)


def differences(before: str, after: str) -> tuple[Markup, Markup]:
    lines = [line for line in f"{before}\n{after}".split("\n") if line.strip(" \t.")]
    margin = os.path.commonprefix([line[: -len(line.lstrip())] for line in lines])
    texts = [
        "".join(f"\n{line.removeprefix(margin)}" for line in t.split("\n")) for t in (before, after)
    ]
    # Passages are compared one by one, or a line that moves past a gap would seem to stay put.
    olds, news = map(GAP.split, texts)
    pairs = zip(olds, news) if len(olds) == len(news) else [texts]
    deleted, inserted = [], []
    for old, new in (map(TOKEN.findall, pair) for pair in pairs):
        for tag, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
            deleted.append(("" if tag == "equal" else "del", old[start:end]))
            inserted.append(("" if tag == "equal" else "ins", new[first:last]))
    return _joined(deleted), _joined(inserted)


def _joined(runs: list[tuple[str, list[str]]]) -> Markup:
    def marked(tag: str, text: str) -> str:
        return f"<{tag}>{escape(text)}</{tag}>" if tag and text else escape(text)

    lines = ([marked(tag, line) for line in "".join(run).split("\n")] for tag, run in runs)
    return Markup("".join("\n".join(run) for run in lines).removeprefix("\n"))
