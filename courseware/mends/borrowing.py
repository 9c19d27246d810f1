"""Edits that take a small part of a right answer, and put it in the student's own names.

Two things play the same role if they stand for the same parameter, or held the same value when
both answers were given the same input.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from checks.edits.code import ATOMS, Change, Code, Node, called, names_in, spliced
from checks.edits.expressions import is_value
from checks.edits.moves import LOOPS
from courseware.mends import words
from courseware.mends.tracing import Traced

PARTS = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.UnaryOp, ast.ListComp, ast.Attribute)
TRUTHS = (ast.Compare, ast.BoolOp)
SIMPLE = (ast.Assign, ast.AugAssign, ast.Return, ast.Expr)
MAX_SPELLINGS = 8  # of one part, where a role is in doubt
MAX_WORDS = 30
MAX_REPLACED, MAX_INSERTED = 250, 200


class Loan(NamedTuple):
    words: int  # about how many it changes
    edits: int  # that it amounts to
    change: Change


class _Replacement(NamedTuple):
    size: int  # about how many words it changes
    node: Node
    text: str
    old_words: list[str]


def borrowed(own: Traced, suspects: list[Node], rights: list[Traced]) -> list[tuple[int, Change]]:
    """Return changes, the smallest first, each with the number of edits that it amounts to."""
    code, replacing, inserting = own.code, list[Loan](), list[Loan]()
    for scope in dict.fromkeys(code.scope[node] for node in suspects if is_value(code, node)):
        expressions: dict[str, None] = {}
        statements: dict[str, None] = {}
        for right in rights:
            for theirs in _like(scope, right.code):
                lender = _Lender(right, theirs, own, scope)
                expressions |= dict.fromkeys(lender.expressions())
                statements |= dict.fromkeys(lender.statements())
        nodes = [node for node in suspects if code.scope[node] is scope]
        replacing += _replacing(code, nodes, list(expressions))
        inserting += _inserting(code, nodes, list(statements))
    found = sorted(replacing, key=lambda loan: loan.words)[:MAX_REPLACED]
    found += sorted(inserting, key=lambda loan: loan.words)[:MAX_INSERTED]
    return [(loan.edits, loan.change) for loan in found]


def _like(scope: Node, right: Code) -> list[Node]:
    """The scopes of a right answer that may do what one of the student's does."""
    if isinstance(scope, ast.Module):
        return [right.tree]
    same = right.functions.get(scope.name)
    return [same] if same else [right.tree, *right.functions.values()]


def _worked_out(code: Code, node: Node) -> set[str]:
    """The words for the variables that the student has worked out in a node's scope."""
    names = set(code.variables(node)).difference(code.parameters(node))
    return {words.VARIABLE + name for name in names}


def _replacing(code: Code, nodes: list[Node], texts: list[str]) -> Iterator[Loan]:
    trees = {text: tree for text in texts if (tree := _parsed(text, "eval"))}
    offers = {text: w for text in trees if len(w := words.words(trees[text])) <= MAX_WORDS}
    own, found = _worked_out(code, nodes[0]), list[_Replacement]()
    for node in nodes:
        parent = code.parent[node]
        is_whole = isinstance(parent, ast.stmt) and not isinstance(parent, ast.Expr)
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        is_last = isinstance(parent, ast.Return)
        if not isinstance(node, ast.expr) or is_stored or not (is_whole or is_value(code, node)):
            continue
        old = words.words(node)
        counts = Counter(old)
        for text, new in offers.items():
            if own.intersection(old) and own.isdisjoint(new) and len(new) > (2 if is_last else 0):
                continue  # it would cast the student's own work aside
            if isinstance(trees[text].body, TRUTHS) and not (is_whole or isinstance(node, TRUTHS)):
                continue
            shared = sum(min(count, new.count(word)) for word, count in counts.items())
            more, fewer = len(new) - shared, len(old) - shared
            most_taken = (len(old) + 1 if is_whole else len(old)) / 2
            is_alike = fewer <= most_taken and more <= (8 if shared or not old else 2)
            if old != new and (is_last or is_alike):
                found.append(_Replacement(more + fewer - (3 if is_last else 0), node, text, old))
    for size, node, text, old in sorted(found, key=lambda one: one.size)[:MAX_REPLACED]:
        is_loose = not isinstance(trees[text].body, ATOMS)
        yield Loan(size, words.edits_between(old, offers[text]), [code.put(node, text, is_loose)])


def _inserting(code: Code, nodes: list[Node], texts: list[str]) -> Iterator[Loan]:
    steps, own = list(filter(code.is_step, nodes)), _worked_out(code, nodes[0])
    looped = {n for step in steps if isinstance(step, LOOPS) for n in ast.walk(step) if n != step}
    present = {ast.dump(step) for step in steps}
    trees = {text: tree.body[0] for text in texts if (tree := _parsed(text, "exec"))}
    for text, new in trees.items():
        found, is_return = words.words(new), isinstance(new, ast.Return)
        if len(found) > 2 and own.isdisjoint(found):
            continue  # it would be the start of another answer
        for step in steps if ast.dump(new) not in present or is_return else ():
            if isinstance(step, ast.Pass | ast.Break | ast.Continue | ast.Raise):
                splice = code.put(step, text.replace("\n", f"\n{code.margin(step)}"))
            elif _target(step) and _target(step) == _target(new):
                continue  # it would only overwrite the student's line
            elif not is_return:
                splice = (code.put_above if isinstance(step, ast.Return) else code.put_below)(
                    step, text
                )
            elif isinstance(step, ast.Return) or isinstance(code.parent[step], LOOPS):
                continue  # it would never run, or only cut the loop short
            elif step is code.block(step)[-1] and (len(found) <= 2 or step not in looped):
                splice = code.put_below(step, text)
            else:
                continue
            yield Loan(len(found), words.edits_between([], found), [splice])


def _target(statement: Node) -> str:
    return ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else ""


def _parsed(text: str, mode: str) -> Node:
    try:
        return ast.parse(text, mode=mode)
    except SyntaxError:  # such as an expression where only a name can stand
        return None


class _Lender:
    """Spells the parts of one right answer as the student might have."""

    def __init__(self, right: Traced, theirs: Node, own: Traced, mine: Node) -> None:
        self._right, self._code, self._own, self._mine = right, right.code, own.code, mine
        self._parameters = {"self": "self"}
        if getattr(theirs, "name", "") == getattr(mine, "name", ""):
            self._parameters |= zip(right.code.parameters(theirs), own.code.parameters(mine))
        self._texts: dict[int, list[str]] = {}  # the student's ways to write each value
        for name in reversed(own.code.variables(mine)):
            for value in own.variable(mine, name):
                self._texts.setdefault(value, []).append(name)
        for part in (part for part in own.parts if own.code.scope[part] is mine):
            for value in own.values(part):
                self._texts.setdefault(value, [own.code.text(part)])
        self._nodes = [n for n in right.code.walk(theirs.body) if right.code.scope[n] is theirs]
        self._spelt: dict[Node, list[str]] = {}

    def expressions(self) -> Iterator[str]:
        returned = [n.value for n in self._nodes if isinstance(n, ast.Return) and n.value]
        tests = [n.test for n in self._nodes if isinstance(n, ast.If | ast.While)]
        parts = [n for n in self._nodes if isinstance(n, PARTS) and is_value(self._code, n)]
        for part in [*returned, *tests, *parts]:
            yield from self._spellings(part)

    def statements(self) -> Iterator[str]:
        for node in filter(self._code.is_step, self._nodes):
            if isinstance(node, SIMPLE):
                yield from self._from_parts(node)
            elif isinstance(node, ast.If) and len(node.body) == 1 and not node.orelse:
                pairs = product(self._spellings(node.test), self._from_parts(node.body[0]))
                for test, step in islice(pairs, MAX_SPELLINGS):
                    yield f"if {test}:\n    {step}"

    def _spellings(self, node: Node) -> list[str]:
        if node not in self._spelt:
            self._spelt[node] = []  # a variable may be defined by itself
            values = self._right.values(node)
            value = next((v for v in values if v > 0 and v in self._texts), [*values, 0][0])
            is_name = isinstance(node, ast.Name)
            found = self._texts.get(value, [])[:2] if is_name or value > 0 else []
            if called(node) == "asarray" and node.args:  # a precaution, and no step
                found = self._spellings(node.args[0])
            elif is_name and node.id in self._parameters and not (found and value > 0):
                found = [self._parameters[node.id]]
            # A part that changes from round to round may match one of the student's only at first.
            elif not found or value < 0 or (len(set(values)) > 1 and not is_name):
                found = found + (self._by_role(node) if is_name else self._from_parts(node))
            self._spelt[node] = list(dict.fromkeys(found))[:MAX_SPELLINGS]
        return self._spelt[node]

    def _by_role(self, name: ast.Name) -> list[str]:
        """Guess spellings, by its role, for a variable whose value the student has nowhere."""
        code, mine = self._code, self._own
        if name.id not in code.variables(name):
            return [(name.id == code.numpy and mine.numpy) or name.id]
        if name.id in code.parameters(name):
            return []
        named = (node for node in self._nodes if isinstance(node, ast.Name) and node.id == name.id)
        stores = [node for node in named if isinstance(node.ctx, ast.Store)]
        holders = [code.parent[store] for store in stores]
        if all(isinstance(_binder(code, store), ast.comprehension) for store in stores):
            return [name.id]
        counters = mine.counters(self._mine)
        if name.id in code.counters(name):
            return counters
        taken = [*counters, *mine.parameters(self._mine), "self"]
        others = [v for v in reversed(mine.variables(self._mine)) if v not in taken]
        match holders:
            case [ast.Assign(value=value)] if isinstance(name.ctx, ast.Load):
                if names_in(value).intersection(code.variables(name)):
                    return self._spellings(value)[:2] + others[:2]
        return others

    def _from_parts(self, node: Node) -> list[str]:
        """Its text, with each of its nearest parts spelt in the student's ways."""
        code, (start, end) = self._code, self._code.span(node)
        parts, waiting = [], list(ast.iter_child_nodes(node))
        while waiting:
            part = waiting.pop()
            if isinstance(part, (ast.Name, *PARTS)):
                parts.append(part)
            elif not isinstance(part, ast.JoinedStr):
                waiting += ast.iter_child_nodes(part)
        texts = []
        for choice in islice(product(*map(self._spellings, parts)), MAX_SPELLINGS):
            splices = (code.put(p, text, _is_loose(text)) for p, text in zip(parts, choice))
            text = spliced(code.source[:end], splices)[start:]
            text = re.sub(r" *(#[^\n'\"]*)?\n\s*", "\n", text)
            texts.append(re.sub(r"(?<=[(\[])\n|\n(?=[)\]])", "", text).replace("\n", " "))
        return texts


def _binder(code: Code, store: Node) -> Node:
    while isinstance(store, ast.Name | ast.Tuple):
        store = code.parent[store]
    return store


def _is_loose(text: str) -> bool:
    tree = None if text.isidentifier() else _parsed(text, "eval")
    return tree is not None and not isinstance(tree.body, ATOMS)
