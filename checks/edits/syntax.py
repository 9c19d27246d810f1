"""Slips that keep a cell from being read at all. The caller keeps the repairs that compile."""

import re
from collections.abc import Iterator
from itertools import accumulate, islice, takewhile

from checks.edits.code import Splice

MAX_REPAIRS = 600
TOKEN = re.compile(r"""#.*|"[^"]*"|'[^']*'|\w+|[<>=!]+|\S""")
MISTYPED = {
    **{"=": ["=="], "=>": [">="], "=<": ["<="], "<>": ["!="], ";": [":", ","], ".": [","]},
    **{")": ["]"], "]": [")"], "(": ["["], "[": ["("], "retrun": ["return"], "Return": ["return"]},
    **{"−": ["-"], "–": ["-"], "×": ["*"], "²": ["**2"], "elseif": ["elif"], "Def": ["def"]},
}


def repairs(source: str, error: SyntaxError) -> Iterator[tuple[str, Splice]]:
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    # Python may notice a slip a line or two late, or blame the line that opens a bracket.
    blamed = (error.lineno or 1) - 1
    filled = [n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    near = sorted(filled, key=lambda n: abs(n - blamed))[:5]
    found = (
        (kind, Splice(starts[n] + start, starts[n] + end, text))
        for n in near
        for kind, start, end, text in (*_indents(lines, n), *_punctuation(lines[n]))
    )
    if "\t" in source:
        yield "an indent", Splice(0, len(source), source.expandtabs(4))
    yield from islice(found, MAX_REPAIRS)


def _punctuation(line: str) -> Iterator[tuple[str, int, int, str]]:
    tokens = [token for token in TOKEN.finditer(line) if not token[0].startswith("#")][-80:]
    yield "a missing colon", tokens[-1].end(), tokens[-1].end(), ":"
    for token in reversed(tokens):
        start, end = token.span()
        for opening, closing in ("()", "[]", "{}"):
            if line.count(opening) > line.count(closing) or not line[end:].strip():
                yield "a missing bracket", end, end, closing
            if line.count(opening) < line.count(closing):
                yield "a missing bracket", start, start, opening
        if not token[0].isidentifier():
            yield "a stray symbol", start, end, ""
        yield from (("a mistyped symbol", start, end, new) for new in MISTYPED.get(token[0], ()))
        yield from (("a missing symbol", end, end, new) for new in (",", " *"))


def _indents(lines: list[str], number: int) -> Iterator[tuple[str, int, int, str]]:
    """Shift the line alone, or with the lines below it that are at least as deep."""

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    own = depth(lines[number])
    run = list(takewhile(lambda line: depth(line) >= own or not line.strip(), lines[number:]))
    depths = {depth(line) + more for line in lines[:number] if line.strip() for more in (0, 4)}
    for new in sorted(depths - {own}, key=lambda new: (abs(new - own), new))[:6]:
        for moved in (run[:1], run):
            shifted = [" " * new + line[own:] if line.strip() else line for line in moved]
            yield "an indent", 0, len("\n".join(moved)), "\n".join(shifted)
