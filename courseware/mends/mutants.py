"""Mutants of a model answer: small edits that its tests should notice."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from checks.edits import expressions, names
from checks.edits.code import Code, Rule, spliced, syntax_error
from courseware.mends.excerpts import changed_lines

# With how many of each rule's changes to make in one place.
MUTATIONS: list[tuple[Rule, int]] = [
    (expressions.operator, 2),
    (expressions.comparison, 2),
    (expressions.constant, 2),
    (expressions.mark_dropped, 1),
    (expressions.keyword_dropped, 2),
    (expressions.arguments_swapped, 1),
    (names.unlike, 3),
]


@dataclass(frozen=True)
class Mutant:
    source: str  # the whole edited cell
    original: str

    @property
    def before(self) -> str:
        return changed_lines(self.original, self.source).before

    @property
    def after(self) -> str:
        return changed_lines(self.original, self.source).after


def mutants(source: str, given: str = "") -> Iterator[Mutant]:
    """Edits that a test should notice, outside lines that are `given` or only print or plot."""
    if syntax_error(source):
        return
    code, stub = Code(source), set(given.split("\n"))
    nodes = [
        node
        for node in code.walk(s for s in code.tree.body if not code.only_shows(s))
        if code.lines[node.lineno - 1] not in stub or isinstance(code.parent[node], ast.arguments)
    ]
    edited = (
        spliced(source, [splice])
        for node in nodes
        for rule, count in MUTATIONS
        for splice in islice(rule(code, node), count)
    )
    yield from (Mutant(text, source) for text in dict.fromkeys(edited) if text != source)
