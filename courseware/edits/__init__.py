"""Small, general edits of a code cell: mends for a student's slip, and mutants of a model answer.

An edit splices the text, so the rest stays as it was typed. Nothing here runs any code.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from courseware.edits import expressions, lines, names, syntax
from courseware.edits.code import Change, Code, Rule, spliced, syntax_error
from courseware.edits.showing import changed_lines

MAX_CHARACTERS = 20_000
MAX_NODES = 1_500
MAX_MENDS = 5_000
MAX_BEGINNINGS = 100

# The likeliest slips come first. What is too much is taken out before any edit can merely disable
# it, since the student is shown the edit. Slips marked True are often made alike in several places.
MENDS: list[tuple[str, Rule, bool]] = [
    ("a leftover `raise`", lines.leftover_raise, False),
    ("a misspelt name", names.misspelt, True),
    ("a missing `return`", lines.missing_return, False),
    ("an axis", expressions.axis, True),
    ("`keepdims`", expressions.keepdims, True),
    ("an update of a variable", lines.update, False),
    ("a line too many", lines.dropped, False),
    ("an argument too many", expressions.keyword_dropped, False),
    ("a call too many", expressions.call_dropped, False),
    ("a term or an index too many", expressions.part_dropped, False),
    ("a comparison", expressions.comparison, False),
    ("an operator", expressions.operator, False),
    ("the choice of a function", names.sibling, True),
    ("an indent", lines.indent, False),
    ("the order of two things", expressions.order, False),
    ("the order of two lines", lines.swapped, False),
    ("a size", names.size, True),
    ("a constant", expressions.constant, False),
    ("a sign", expressions.sign, False),
    ("a bracket", expressions.brackets, False),
    ("a transpose", expressions.transpose, False),
    ("a missing step", expressions.last_step, False),
    ("a count that is out by one", expressions.out_by_one, False),
    ("a variable", names.variable, False),
    ("a missing step", expressions.inner_step, False),
    ("a missing call", names.call_added, False),
]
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
class Edit:
    kind: str  # free of the student's code
    source: str  # the whole edited cell
    original: str

    @property
    def before(self) -> str:
        return changed_lines(self.original, self.source)[0]

    @property
    def after(self) -> str:
        return changed_lines(self.original, self.source)[1]


@dataclass(frozen=True)
class Beginning:
    """A cell that compiles and has the function that was asked for, and the edits that it took."""

    source: str
    kinds: tuple[str, ...] = ()


def beginnings(source: str, name: str, known: Collection[str]) -> list[Beginning]:
    """An answer that shows no method has none. Two syntax errors are allowed."""
    if len(source) > MAX_CHARACTERS:
        return []
    if not (error := syntax_error(source)) and Code(source).shows_method(name):
        return [Beginning(source)]
    found = [Beginning(edit.source, (edit.kind,)) for edit in mends(source, name, known)]
    if not error:
        respelt = (spliced(source, c) for c in names.unread_parameters(Code(source, known, name)))
        found += [Beginning(s, ("a misspelt name",)) for s in respelt if Code(s).shows_method(name)]
    elif not found:
        for kind, splice in syntax.repairs(source, error):
            later = syntax_error(mended := spliced(source, [splice]))
            if later and (later.lineno or 0) > (error.lineno or 0):
                found = [Beginning(e.source, (kind, e.kind)) for e in mends(mended, name, known)]
                break
    return found[:MAX_BEGINNINGS]


def mends(source: str, name: str, known: Collection[str]) -> Iterator[Edit]:
    """Edits that might mend the function `name`, the likeliest first.

    `known` holds the names that other cells bind. An answer that shows no method gets none.
    """
    if len(source) <= MAX_CHARACTERS:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
        yield from islice(_edits(source, _mends(source, name, known)), MAX_MENDS)


def mutants(source: str, given: str = "") -> Iterator[Edit]:
    """Edits that a test should notice, outside lines that are `given` or only print or plot."""
    if syntax_error(source):
        return
    code, stub = Code(source), set(given.split("\n"))
    nodes = [
        node
        for node in code.walk(s for s in code.tree.body if not code.only_shows(s))
        if code.lines[node.lineno - 1] not in stub or isinstance(code.parent[node], ast.arguments)
    ]
    changes = (
        ("a mutation", [change])
        for node in nodes
        for rule, count in MUTATIONS
        for change in islice(rule(code, node), count)
    )
    yield from _edits(source, changes)


def _mends(source: str, name: str, known: Collection[str]) -> Iterator[tuple[str, Change]]:
    if error := syntax_error(source):
        for kind, splice in syntax.repairs(source, error):
            mended = spliced(source, [splice])
            if not syntax_error(mended) and Code(mended).shows_method(name):
                yield kind, [splice]
        return
    code = Code(source, known, name)
    if not code.shows_method(name):
        yield from (("the function's name", change) for change in names.renamed(code))
        return
    nodes = code.walk(code.drawn_on(name))[:MAX_NODES]
    for kind, rule, repeats in MENDS:
        alike = defaultdict(list)
        for splice in chain.from_iterable(rule(code, node) for node in nodes):
            yield kind, [splice]
            if repeats:
                alike[source[splice.start : splice.end], splice.text].append(splice)
        yield from ((kind, splices) for splices in alike.values())


def _edits(source: str, changes: Iterable[tuple[str, Change]]) -> Iterator[Edit]:
    seen = {source}
    for kind, change in changes:
        if (edited := spliced(source, change)) not in seen:
            seen.add(edited)
            yield Edit(kind, edited, source)
