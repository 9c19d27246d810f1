"""Every kind of edit, in order of how often it is the slip."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

from checks.edits import expressions, lines, moves, names, rewrites
from checks.edits.code import Change, Code, Node, Splice

MAX_NODES = 1_500
MISSPELT, MOVED = "a misspelt name", "where a line stands"
CONSTANT, OUT_BY_ONE = "a constant", "a count that is out by one"
FACTOR, STALE = "a missing factor", "a value that is not kept up to date"
STEP, CALL, TERM = "a missing step", "a missing call", "a missing factor or term"
# A step brings in any other function only if the vocabulary has it.
EVERYDAY = set("np numpy len reshape ravel copy astype array float int sum axis".split())
# NumPy never returns from a list that holds itself.
HOLDS_ITSELF = re.compile(
    r"\b([\w.]+)(\.(append|insert|extend)\(| *\+= *[\[(]|\[.*\] *= *)(\[|.*, *)?\1 *([\]),]|$)"
)


class EditDoubt(IntEnum):
    """How often an edit of some kind passes by making up for a slip elsewhere."""

    SELDOM = 0
    SOMETIMES = 1
    OFTEN = 2  # it can be made almost anywhere


class Kind(NamedTuple):
    name: str  # in plain words, free of the student's code
    rule: Callable[[Code, Node], Iterator[Splice] | Iterator[Change]]
    doubt: EditDoubt = EditDoubt.SELDOM
    repeats: bool = True  # whether the same edit in several places is also tried, as one


# What is too much is taken out before any edit can merely disable it.
KINDS = [
    Kind("the order of two branches", moves.branches_swapped),
    Kind("a leftover `raise`", lines.leftover_raise),
    Kind(MISSPELT, names.misspelt),
    Kind("a missing `return`", lines.missing_return),
    Kind("an axis", expressions.axis),
    Kind("`keepdims`", expressions.keepdims),
    Kind("the choice of a function", names.sibling),
    Kind("an update of a variable", lines.update, EditDoubt.SOMETIMES),
    Kind("a line too many", lines.dropped, EditDoubt.SOMETIMES),
    Kind("an argument too many", expressions.keyword_dropped),
    Kind("a call too many", expressions.call_dropped),
    Kind("a term or an index too many", expressions.part_dropped, EditDoubt.SOMETIMES),
    Kind("a comparison", expressions.comparison),
    Kind("an operator", expressions.operator),
    Kind("an indent", lines.indent),
    Kind("the order of two things", expressions.order),
    Kind("the order of two lines", lines.swapped),
    Kind("a size", names.size),
    Kind(CONSTANT, expressions.constant, EditDoubt.SOMETIMES),
    Kind("a bracket", expressions.brackets),
    Kind(OUT_BY_ONE, expressions.out_by_one),
    Kind(MISSPELT, names.twin),
    Kind("an attribute", names.attribute),
    Kind("an option", expressions.table_option),
    Kind("how a list is built", rewrites.lists),
    Kind("the test for an empty sequence", rewrites.emptiness),
    Kind("a condition", rewrites.logic),
    Kind("a position for a value", rewrites.positions),
    Kind("a missing `return`", rewrites.nothing),
    Kind("a slice", rewrites.slices),
    Kind("a shape", rewrites.shapes),
    Kind("a range", rewrites.ranges),
    Kind("the order of sorting", rewrites.sorting),
    Kind("a bracket", rewrites.calling),
    Kind("what a loop runs over", rewrites.looped_over),
    Kind("what a loop runs over", rewrites.numbered),
    Kind("a mistyped symbol", rewrites.assigned),
    Kind("a mistyped symbol", lines.update_backwards),
    Kind("a condition", rewrites.negation),
    Kind("a condition", rewrites.presence),
    Kind("a missing `return`", moves.return_missing),
    Kind("a result that is not kept", moves.result_dropped),
    Kind(MOVED, moves.statement_moved),
    Kind("where a call stands", moves.call_moved),
    Kind(STALE, moves.best_not_kept),
    Kind(STALE, moves.stale_after_loop),
    Kind("the case of an empty sequence", moves.empty_case_missing),
    Kind("a starting value", rewrites.starts, EditDoubt.SOMETIMES),
    Kind("a missing line", moves.loop_runs_on, EditDoubt.SOMETIMES),
    Kind("a missing line", moves.first_not_kept, EditDoubt.SOMETIMES),
    Kind("a variable", names.confused, EditDoubt.SOMETIMES),
    Kind("a sign", expressions.sign, EditDoubt.OFTEN),
    Kind(FACTOR, expressions.factor, EditDoubt.OFTEN, repeats=False),
    Kind("a transpose", expressions.transpose, EditDoubt.OFTEN),
    Kind("a size", names.wrong_size, EditDoubt.OFTEN),
    Kind(STEP, expressions.last_step, EditDoubt.OFTEN, repeats=False),
    Kind("a variable", names.variable, EditDoubt.OFTEN, repeats=False),
    Kind(STEP, expressions.inner_step, EditDoubt.OFTEN, repeats=False),
    Kind(STEP, rewrites.tables, EditDoubt.OFTEN, repeats=False),
    Kind(CALL, names.call_added, EditDoubt.OFTEN, repeats=False),
    Kind("what is returned", rewrites.returned, EditDoubt.OFTEN),
    Kind("what is looked up", rewrites.looked_up, EditDoubt.OFTEN, repeats=False),
    Kind(TERM, rewrites.terms, EditDoubt.OFTEN, repeats=False),
    Kind("a variable", rewrites.simpler, EditDoubt.OFTEN, repeats=False),
    Kind("what is looked up", rewrites.indexed, EditDoubt.OFTEN, repeats=False),
]


def changes(
    code: Code, nodes: list[Node], vocabulary: Collection[str] | None = None
) -> Iterator[tuple[Kind, Change]]:
    """Yield the changes of these nodes, the likeliest first. No `vocabulary` allows any step."""
    for kind in KINDS:
        # The first use of an unknown name stops the code before it comes to the others.
        places = code.walk(code.tree.body) if kind.rule is names.misspelt else nodes
        alike = defaultdict[tuple[str, str], list[Splice]](list)
        for node in places[:MAX_NODES]:
            for change in kind.rule(code, node):
                if not isinstance(change, Splice):
                    yield kind, change
                    continue
                old = code.source[change.start : change.end]
                same = alike[old, change.text]
                if change not in same and _is_sensible(kind, code, node, change, vocabulary):
                    same.append(change)
                    yield kind, [change]
        if kind.repeats:
            yield from ((kind, same) for same in alike.values() if len(same) > 1)


def _is_sensible(
    kind: Kind, code: Code, node: Node, splice: Splice, vocabulary: Collection[str] | None
) -> bool:
    old = code.source[splice.start : splice.end]
    above, below = code.source[: splice.start], code.source[splice.end :]
    if HOLDS_ITSELF.search(
        above[above.rfind("\n") + 1 :][-80:] + splice.text[:80] + below[:80].split("\n")[0]
    ):
        return False
    if kind.name in (STEP, CALL, FACTOR, TERM, "a sign") and expressions.SIZE.fullmatch(old):
        return False  # it would be a size no longer
    if kind.name not in (STEP, CALL) or vocabulary is None:
        return True
    brought = _names(splice.text) - _names(old) - EVERYDAY
    return all(name in vocabulary or name in code.parameters(node) for name in brought)


def _names(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))
