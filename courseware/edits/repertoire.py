"""Every general edit that the search for a mend of several edits may try."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from courseware.edits import MAX_NODES, MENDS, lines, moves, names, rewrites
from courseware.edits.code import Change, Code, Node, Rule, Splice

MISSPELT, SPARE_PART = "a misspelt name", "a term or an index too many"
OUT_BY_ONE, MISTYPED = "a count that is out by one", "a mistyped symbol"
STALE, SWAPPED = "a value that is not kept up to date", "the order of two branches"
REMOVALS = {SPARE_PART, "a call too many"}
STEPS = ("a missing step", "a missing call")
# Any other function is put in only if some right answer uses it.
EVERYDAY = set("np numpy len reshape ravel copy astype array float int sum axis".split())
FACTOR, LOOKED_UP, MOVED = "a missing factor or term", "what is looked up", "where a line stands"
# These can be made almost anywhere, so most are no slip of anybody's.
UNLIKELY = {*STEPS, FACTOR, LOOKED_UP, "a sign", "a transpose", "a variable", "what is returned"}
# These often pass by making up for a slip elsewhere.
DOUBTFUL = UNLIKELY | {"a constant", "an update of a variable", SPARE_PART}
DOUBTFUL |= {"a line too many", "a missing line", "a starting value"}

# Each hides a simpler change.
DISGUISES = re.compile(
    r"""(?x)
    [\w)\]] \ * (?:[*/]+\ *1 | [-+]\ *0) (?![\w.])  # x * 1, x + 0
    | (?<![\w.]) \d+ \)? \ * (?://|[-+]) \ * \d     # 1 // 2, -1 - 1
    | =\ *-len\( | \ =\ -2\b | \[-[A-Za-z]\w*\]     # a bound or an index that happens to do
    | /\ *\(?np\.exp\(-                             # exp(x) in other words
    | \*\ len\(                                     # undoing a mean
    | axis=None\)(?!:)                              # no axis at all
    | [=,]\ -[A-Za-z]\w*\n                          # a sign that belongs where it is used
    | [-+]=[-+]\                                   # x +=+ 1
    | -\ *\(?-                                      # a - -b
    | len\(range\(                                  # a number in other words
    | >=?\ *\w+\ *< | <=?\ *\w+\ *>                 # a >= x < b
    | \b1\ \+\ .*\ -\ 1\b                           # 1 + x - 1
    | ,\ ?1\)(?:,\ ?dtype=\w+)?\)\.ravel            # a column that is made only to be flattened
    """
)
SIZE = re.compile(r"len\(\w+\)|\w+\.(?:size|shape\[-?\d\])")

Move = Callable[[Code, Node], Iterator[Change]]
_REWRITES = [
    (MISSPELT, names.twin),
    ("how a list is built", rewrites.lists),
    ("the test for an empty sequence", rewrites.emptiness),
    ("a condition", rewrites.logic),
    ("a position for a value", rewrites.positions),
    ("a missing `return`", rewrites.nothing),
    ("a slice", rewrites.slices),
    ("a shape", rewrites.shapes),
    ("a range", rewrites.ranges),
    ("the order of sorting", rewrites.sorting),
    ("a bracket", rewrites.calling),
    ("what a loop runs over", rewrites.looped_over),
    ("what a loop runs over", rewrites.numbered),
    (MISTYPED, rewrites.assigned),
    (MISTYPED, lines.update_backwards),
    ("what is returned", rewrites.returned),
    ("a starting value", rewrites.starts),
    ("a condition", rewrites.negation),
    ("a condition", rewrites.presence),
    (LOOKED_UP, rewrites.looked_up),
    (FACTOR, rewrites.factors),
    ("a variable", rewrites.simpler),
    (LOOKED_UP, rewrites.indexed),
]
_MOVES: list[tuple[str, Move]] = [
    ("a missing `return`", moves.return_missing),
    ("a result that is not kept", moves.result_dropped),
    (MOVED, moves.statement_moved),
    ("where a call stands", moves.call_moved),
    (STALE, moves.best_not_kept),
    ("a missing line", moves.loop_runs_on),
    ("the case of an empty sequence", moves.empty_case_missing),
]


def changes(
    code: Code, nodes: list[Node], vocabulary: Collection[str]
) -> Iterator[tuple[str, Change]]:
    """Each with its kind, the likeliest first. `vocabulary` holds the right answers' words."""
    nodes = nodes[:MAX_NODES]
    parameters = code.parameters(code.functions[code.name])
    allowed = {*EVERYDAY, *vocabulary, *parameters}

    def applied(kind: str, rule: Rule) -> Iterator[tuple[str, Change]]:
        alike = defaultdict(list)
        # The first use of an unknown name stops the code before it comes to the others.
        places = (
            code.walk(code.drawn_on(code.name))[:MAX_NODES] if rule is names.misspelt else nodes
        )
        for splice in dict.fromkeys(splice for node in places for splice in rule(code, node)):
            old = code.source[splice.start : splice.end]
            is_familiar = _names(splice.text) - _names(old) <= allowed
            if _is_sensible(kind, old, is_familiar) and not is_disguised(code, splice):
                yield kind, [splice]
                if not (kind == OUT_BY_ONE and old in parameters):
                    alike[old, splice.text].append(splice)
        # One slip, made alike in several places.
        if kind not in (*STEPS, FACTOR, LOOKED_UP, "a variable"):
            yield from ((kind, same) for same in alike.values() if len(same) > 1)

    def moved(kind: str, move: Move) -> Iterator[tuple[str, Change]]:
        return ((kind, change) for node in nodes for change in move(code, node))

    rules = [(kind, rule) for kind, rule, _ in MENDS] + _REWRITES
    # Of edits with one effect, the search goes on from the first, and `!=` has this one's.
    made = [(SWAPPED, moved(SWAPPED, moves.branches_swapped))]
    made += [(kind, applied(kind, rule)) for kind, rule in rules]
    made += [(kind, moved(kind, move)) for kind, move in _MOVES]
    # The sort is stable, and the lists are in order of likelihood too.
    for _, found in sorted(made, key=lambda one: (one[0] in UNLIKELY, one[0] in DOUBTFUL)):
        yield from found


def is_disguised(code: Code, splice: Splice) -> bool:
    before, after = code.source[: splice.start][-20:], code.source[splice.end :][:20]
    texts = code.source[splice.start : splice.end], splice.text
    old, new = (len(DISGUISES.findall(before + text + after)) for text in texts)
    return new > old


def _is_sensible(kind: str, old: str, is_familiar: bool) -> bool:
    if kind in (*STEPS, FACTOR, "a sign") and SIZE.fullmatch(old):
        return False  # it would be a size no longer
    return is_familiar or kind not in STEPS


def _names(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))
