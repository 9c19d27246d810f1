"""Pay for what the student wrote: nothing for a guess, and less the more a mend supplies.

Sizes are counted in the words of edits/words.py.
"""

import ast
from collections import Counter

from courseware.edits import words
from courseware.edits.names import UNLIKE

# By the most that a mend supplies of the mended code, the part of its share that it earns.
PARTS = {0.25: 1, 0.4: 0.7, 0.55: 0.5}
WILD = 20  # a threshold beyond this is not a slip for 0, or for a half
NATURAL = {"0", "1", "2", "0.0", "0.5", "1.0"}
MOST_SHOWN = 12  # borrowed words
PRODUCTS = {"Mult", "dot", "einsum", "outer", "inner"}
TESTS = {"Eq", "NotEq", "Lt", "LtE", "Gt", "GtE", "In", "NotIn", "equal", "isclose"}
NO_METHOD = {"0", "1", "None", "len", "shape", "array", "asarray", "astype", "Subscript"}


def own_part(old: list[str], live: list[str], supplied: int, rights: list[list[str]]) -> float:
    """`live` is what counts of the mended code. The model answer is the first of `rights`."""
    if not rights:
        return 1
    method, had = _operations(rights[0]), _operations(old)
    had |= _operations([other for name in had for other in UNLIKE.get(name, "").split()])
    brought, kept = _operations(live) - had, _operations(live) & had
    if not method & had and (brought & method or (brought and len(kept) < 2)):
        return 0
    share = supplied / max(min(len(live), 2 * max(map(len, rights))), 1)
    return next((part for most, part in PARTS.items() if share <= most), 0)


def _operations(found: list[str]) -> set[str]:
    named = {word for word in found if not word.startswith(words.VARIABLE)} - NO_METHOD
    return {"a product" if w in PRODUCTS else "a test" if w in TESTS else w for w in named}


def chooses_among_guesses(old: list[str], was_live: list[str], live: list[str]) -> bool:
    """Whether the mend picks out a part of what was written, and wastes about as much again."""
    wasted = words.added(live, old) - words.added(old, live)
    was_idle = Counter(old) - Counter(was_live)
    wakes = (was_idle & (Counter(live) - Counter(was_live))).total() > 1
    return wasted >= 3 and wasted >= len(live) * (0.6 if wakes else 1.5)


def moves_a_wild_threshold(old: ast.AST, new: ast.AST) -> bool:
    """With a threshold that nothing reaches, the code gave a constant, or never ran."""
    return bool(_wild_comparisons(old) - _wild_comparisons(new))


def _wild_comparisons(tree: ast.AST) -> Counter[str]:
    def is_wild(side: ast.expr) -> bool:
        number = getattr(getattr(side, "operand", side), "value", None)
        return isinstance(number, int | float) and abs(number) > WILD

    comparisons = (node for node in ast.walk(tree) if isinstance(node, ast.Compare))
    return Counter(
        ast.dump(operator)[:2]  # Gt and GtE are the same way round
        for node in comparisons
        for operator, *sides in zip(node.ops, [node.left, *node.comparators], node.comparators)
        if any(map(is_wild, sides))
    )


def is_hard_coded(tree: ast.AST) -> bool:
    """Whether it returns numbers that can only have been copied from a test."""
    for node in ast.walk(tree):
        found = words.words(node) if isinstance(node, ast.Return) else []
        if not any(word.startswith(words.VARIABLE) for word in found):
            if any(word[0].isdigit() and word not in NATURAL for word in found):
                return True
    return False


def gives_away(supplied: int, rights: list[list[str]]) -> bool:
    return supplied > min(MOST_SHOWN, len(rights[0]) / 2)
