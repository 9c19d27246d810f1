"""An edited cell as a student is shown it."""

import ast
from collections.abc import Collection
from difflib import SequenceMatcher
from typing import NamedTuple

from checks.edits.code import Code, Splice, spliced, syntax_error

MAX_GAP = 3  # unchanged lines that are shown between two changes
GAP = "..."


class Excerpt(NamedTuple):
    before: str
    after: str


def as_shown(source: str, edited: str, asked: Collection[str]) -> Excerpt:
    """The lines that differ, before and after, below the heading of any helper that holds them."""
    edited = without_spare_brackets(source, edited)
    headings = set()
    for name, function in (code := Code(edited)).functions.items():
        if name not in asked and f"{code.text(function)}\n" not in f"{source}\n":
            headings.add(code.lines[function.lineno - 1])
    if headings:  # then it must be plain where the answer's own lines begin
        changed = (f for f in code.functions.values() if f"{code.text(f)}\n" not in f"{source}\n")
        headings.update(code.lines[function.lineno - 1] for function in changed)
    return changed_lines(source, edited, headings)


def changed_lines(source: str, edited: str, kept: Collection[str] = ()) -> Excerpt:
    """The lines that differ, before and after. One that is added is shown below its neighbour."""
    old, new = source.split("\n"), edited.split("\n")
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    gaps = (end - start for tag, start, end, *_ in changes[1:-1] if tag == "equal")
    # A line that moves a short way is placed by the lines between.
    tags = [tag for tag, *_ in changes]
    moves = "delete" in tags and max(gaps, default=0) <= MAX_GAP
    before, after = list[str](), list[str]()
    for number, (tag, start, end, first, last) in enumerate(changes):
        rows = old[start:end]
        if tag == "equal":
            is_between = 0 < number < len(changes) - 1
            is_added_to = number + 1 < len(changes) and tags[number + 1] == "insert"
            if not is_between or len(rows) > MAX_GAP:
                shown = [row in kept for row in rows]
                shown[-1] |= is_added_to and not moves
                if not is_between and not any(shown):
                    continue
                first_shown = 0 if is_between else shown.index(True)
                rows = [row if show else GAP for row, show in zip(rows, shown)][first_shown:]
        before += rows
        after += rows if tag == "equal" else new[first:last]
    return Excerpt(_joined(before), _joined(after))


def _joined(rows: list[str]) -> str:
    return "\n".join(row for row, last in zip(rows, ["", *rows]) if not row == last == GAP)


def without_spare_brackets(source: str, edited: str) -> str:
    """The edited code, less the brackets that edits put round whatever might need them."""
    code = Code(edited)
    for start, end in [code.span(n) for n in code.walk(code.tree.body) if isinstance(n, ast.expr)]:
        text = edited[start - 1 : end + 1]
        if text[:1] + text[-1:] == "()" and text not in source:
            plainer = spliced(edited, [Splice(start - 1, end + 1, text[1:-1])])
            if not syntax_error(plainer) and ast.dump(Code(plainer).tree) == ast.dump(code.tree):
                return without_spare_brackets(source, plainer)
    return edited
