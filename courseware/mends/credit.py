"""Whether a mend earns its share: it must be the student's own work, and no fluke.

Sizes are counted in the words of words.py.
"""

import ast
from collections import Counter

from checks.edits.code import Code
from checks.edits.names import UNLIKE
from checks.edits.repertoire import CONSTANT, FACTOR, OUT_BY_ONE
from courseware.mends import words
from courseware.mends.bench import Probe
from courseware.mends.guide import Guide
from courseware.mends.idle import Idle
from courseware.mends.versions import Version

WILD = 20  # a threshold beyond this is not a slip for 0, or for a half
NATURAL = {"0", "1", "2", "0.0", "0.5", "1.0"}
PRODUCTS = {"Mult", "dot", "einsum", "outer", "inner"}
TESTS = {"Eq", "NotEq", "Lt", "LtE", "Gt", "GtE", "In", "NotIn", "equal", "isclose"}
NO_METHOD = {"1", "None", "array", "asarray", "astype", *words.SIZES}


def is_own_work(version: Version, idle_before: Idle | None, idle: Idle, guide: Guide) -> bool:
    """Whether at least half of the mended code is the student's method, in code that ran.

    `idle_before` is None if the student's code gave no result, so that any of it may have mattered.
    """
    supplied = Counter(word for step in version.way for word in step.brought)
    taken = Counter(word for step in version.way for word in step.taken)
    live, wasted = Counter(version.words) - idle.words, idle.words + (taken - supplied)
    was_unused = idle_before.words if idle_before else Counter[str]()
    if idle_before:
        woken = sum(_woken(part.node, idle_before, idle) for part in idle_before.parts)
    else:
        woken = 0 if _operations(supplied) - NATURAL else live.total()
    # Beside a small woken part, only what the mend itself lays aside can be a rival guess.
    rivals = wasted if 3 * woken >= live.total() else wasted - was_unused
    picks_a_guess = woken > 1 and rivals.total() >= max(3, 0.8 * woken)
    # A helper may have branches for other exercises' sake.
    in_helpers = (p for p in idle.parts if guide.asked.is_helper(idle.code.scope[p.node]))
    excused = Counter(word for part in in_helpers for word in part.words)
    is_wasteful = (wasted - (excused & was_unused)).total() >= 1.5 * live.total()
    if wasted.total() >= 3 and (picks_a_guess or is_wasteful):
        return False
    ran = Counter(words.of(version.start.source)) - (was_unused & (idle.words + taken))
    model = guide.spellings[0]
    method, had = _operations(Counter(model)), _operations(ran)
    had |= _operations(Counter(other for name in had for other in UNLIKE.get(name, "").split()))
    new, kept = _operations(live) - had, _operations(live) & had
    if not method & had and (new & method or (new and len(kept) < 2)):
        return False
    return 2 * supplied.total() <= min(live.total(), 2 * len(model) + 2)


def _operations(found: Counter[str]) -> set[str]:
    named = {word for word in found if not word.startswith(words.VARIABLE)} - NO_METHOD
    return {"a product" if w in PRODUCTS else "a test" if w in TESTS else w for w in named}


def _woken(node: ast.AST, before: Idle, after: Idle) -> int:
    """How many words of a part that did nothing are put to use."""
    if ast.dump(node) in after.live - before.live:
        return len(words.words(node))
    parts = (part for part in ast.iter_child_nodes(node) if part is not getattr(node, "test", None))
    return sum(_woken(part, before, after) for part in parts)


def is_typed_in(original: Code, mended: Code, guide: Guide) -> bool:
    """Whether it returns a number copied from a test, or rests on a threshold that gets moved."""
    for node in ast.walk(original.tree):
        found = words.words(node) if isinstance(node, ast.Return) else []
        if not any(word.startswith(words.VARIABLE) for word in found):
            numbers = {word for word in found if word[0].isdigit()}
            if numbers.difference(NATURAL, *guide.spellings):
                return True
    if guide.asked.variables:  # there, a large threshold is in the units of the data
        return False
    return bool(_wild_comparisons(original) - _wild_comparisons(mended))


def _wild_comparisons(code: Code) -> Counter[str]:
    def is_wild(side: ast.expr) -> bool:
        number = getattr(getattr(side, "operand", side), "value", None)
        return isinstance(number, int | float) and abs(number) > WILD

    comparisons = (node for node in ast.walk(code.tree) if isinstance(node, ast.Compare))
    return Counter(
        ast.dump(operator)[:2]  # Gt and GtE are the same way round
        for node in comparisons
        for operator, *sides in zip(node.ops, [node.left, *node.comparators], node.comparators)
        if any(map(is_wild, sides))
    )


def is_tuned(version: Version, missed: set[Probe], guide: Guide) -> bool:
    """Whether it only happens to fit: variables, which have one case, or a number that it moves."""
    moves_a_number = not {CONSTANT, OUT_BY_ONE, FACTOR}.isdisjoint(version.kinds)
    if not guide.asked.variables:
        return moves_a_number and 4 * len(missed.intersection(guide.fresh)) > len(guide.fresh)
    usual = {guide.result(probe).values for probe in guide.typical}
    telling = [probe for probe in guide.fresh if guide.result(probe).values not in usual]
    if not telling:
        return moves_a_number or min(usual) < 0
    return 2 * len(missed.intersection(telling)) > len(telling)
