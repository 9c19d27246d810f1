"""Edits that take a small part of a right answer, and put it in the student's own names.

Two things play the same role if they stand for the same parameter, or held the same value when
both functions were given the same input. `naming_parts` makes those values visible.
"""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from courseware.edits import words
from courseware.edits.code import ATOMS, Change, Code, Node, Splice, called, names_in, spliced
from courseware.edits.expressions import is_value
from courseware.edits.moves import LOOPS

PARTS = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.UnaryOp, ast.ListComp, ast.Attribute)
SCOPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda, ast.JoinedStr)
TRUTHS = (ast.Compare, ast.BoolOp)
SIMPLE = (ast.Assign, ast.AugAssign, ast.Return, ast.Expr)
MAX_SPELLINGS = 8  # of one part, where a role is in doubt
MAX_WORDS = 30
MAX_REPLACED, MAX_INSERTED = 250, 200


@dataclass(frozen=True)
class Traced:
    """A function, and a digest of each value that it held. Negative ones are too plain to trust."""

    code: Code
    values: Mapping[str, int]  # by variable, and by the name of a part
    reached: frozenset[int]  # lines; none if it never ended

    @property
    def function(self) -> ast.FunctionDef:
        return self.code.functions[self.code.name]

    def value(self, node: Node) -> int | None:
        return self.values.get(node.id if isinstance(node, ast.Name) else _name_of(node))

    @property
    def named_values(self) -> set[tuple[str, int]]:
        names = (name for top in self.code.functions.values() for name in self.code.variables(top))
        return {(name.lower(), value) for name in names if (value := self.values.get(name))}

    @property
    def settled_values(self) -> set[int | None]:
        """Of the parts outside loops, which do not depend on where a loop stopped."""
        steps = [step for function in self.code.functions.values() for step in function.body]
        simple = [step for step in steps if isinstance(step, SIMPLE)]
        return {self.value(part) for part in _parts(self.code, simple)}

    def suspects(self, sound: Collection[int] = ()) -> list[Node]:
        """The nodes that ran, outside any part that is known to give a sound value."""
        nodes = self.code.walk(self.code.drawn_on(self.code.name))
        right = (node for node in nodes if isinstance(node, PARTS) and self.value(node) in sound)
        cleared = {inner for node in right for inner in ast.walk(node) if inner is not node}
        return [node for node in nodes if node not in cleared and self._may_matter(node)]

    def works_on(self, found: list[str]) -> bool:
        """Whether these words read a variable that the function has worked out."""
        return not self._locals.isdisjoint(found)

    @cached_property
    def _locals(self) -> set[str]:
        names = self.code.variables(self.function)[len(self.code.parameters(self.function)) :]
        return {words.VARIABLE + name for name in names}

    def _may_matter(self, node: Node) -> bool:
        """A statement that was not reached may still be in the wrong place."""
        has_run = not self.reached.isdisjoint(range(node.lineno, node.end_lineno + 1))
        return has_run or isinstance(node, ast.stmt) or not self.reached


def _name_of(node: Node) -> str:
    return f"_{node.lineno}_{node.col_offset}_{node.end_lineno}_{node.end_col_offset}"


def _parts(code: Code, statements: list[Node]) -> list[Node]:
    """The expressions that are worked out in the function's own scope."""
    nodes = code.walk(statements)
    scopes = (node for node in nodes if isinstance(node, (*SCOPES, ast.pattern)))
    inner = {node for scope in scopes for node in ast.walk(scope) if node is not scope}
    return [
        node
        for node in nodes
        if isinstance(node, PARTS) and node not in inner and is_value(code, node)
    ]


def naming_parts(code: Code) -> str:
    """The same code, with each part also assigned to a variable."""
    marks = []
    for node in _parts(code, [s for f in code.functions.values() for s in f.body]):
        start, end = code.span(node)
        marks += [(start, 1, -end, f"({_name_of(node)} := "), (end, 0, 0, ")")]
    merged: dict[int, str] = {}
    for place, _, _, text in sorted(marks):
        merged[place] = merged.get(place, "") + text
    return spliced(code.source, [Splice(place, place, text) for place, text in merged.items()])


def borrowed(own: Traced, rights: list[Traced]) -> Iterator[tuple[int, Change]]:
    """Yield changes, the smallest first, each with the number of edits that it amounts to."""
    expressions: dict[str, None] = {}
    statements: dict[str, None] = {}
    for right in rights:
        lender = _Lender(right, own)
        expressions |= dict.fromkeys(lender.expressions())
        statements |= dict.fromkeys(lender.statements())
    yield from islice(_replacing(own, list(expressions)), MAX_REPLACED)
    yield from islice(_inserting(own, list(statements)), MAX_INSERTED)


def _replacing(own: Traced, texts: list[str]) -> Iterator[tuple[int, Change]]:
    code, found = own.code, list[tuple[int, int, Node, str, list[str]]]()
    trees = {text: tree for text in texts if (tree := _parsed(text, "eval"))}
    offers = {text: w for text in trees if len(w := words.words(trees[text])) <= MAX_WORDS}
    for node in own.suspects():
        parent = code.parent[node]
        is_whole = isinstance(parent, ast.stmt) and not isinstance(parent, ast.Expr)
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        is_last = isinstance(parent, ast.Return)
        if not isinstance(node, ast.expr) or is_stored or not (is_whole or is_value(code, node)):
            continue
        if code.top[node] is not own.function:
            continue
        old = words.words(node)
        counts = Counter(old)
        for text, new in offers.items():
            if own.works_on(old) and not own.works_on(new) and len(new) > 2 * is_last:
                continue  # it would cast the student's own work aside
            if isinstance(trees[text].body, TRUTHS) and not (is_whole or isinstance(node, TRUTHS)):
                continue
            shared = sum(min(count, new.count(word)) for word, count in counts.items())
            more, fewer = len(new) - shared, len(old) - shared
            is_alike = 2 * fewer <= len(old) + is_whole and more <= (8 if shared or not old else 2)
            if old != new and (is_last or is_alike):
                found.append((more + fewer - 3 * is_last, len(found), node, text, old))
    for _, _, node, text, old in sorted(found):
        is_loose = not isinstance(trees[text].body, ATOMS)
        yield words.edits_between(old, offers[text]), [code.put(node, text, is_loose)]


def _inserting(own: Traced, texts: list[str]) -> Iterator[tuple[int, Change]]:
    code = own.code
    steps = [node for node in code.walk(own.function.body) if code.is_step(node)]
    looped = {n for step in steps if isinstance(step, LOOPS) for n in ast.walk(step) if n != step}
    present = {ast.dump(step) for step in steps}
    trees = {text: tree.body[0] for text in texts if (tree := _parsed(text, "exec"))}
    for text in sorted(trees, key=lambda text: len(words.words(trees[text]))):
        new, is_return = trees[text], isinstance(trees[text], ast.Return)
        found = words.words(new)
        if len(found) > 2 and not own.works_on(found):
            continue  # it would be the start of another answer
        edits = words.edits_between([], found[2:])  # a line needs a few words to be one at all
        for step in steps if ast.dump(new) not in present or is_return else ():
            if isinstance(step, ast.Pass | ast.Break | ast.Continue | ast.Raise):
                yield edits, [code.put(step, text.replace("\n", f"\n{code.margin(step)}"))]
            elif _target(step) and _target(step) == _target(new):
                continue  # it would only overwrite the student's line
            elif isinstance(step, ast.Return):
                yield from () if is_return else [(edits, [code.put_above(step, text)])]
            elif is_return and isinstance(code.parent[step], LOOPS):
                continue  # it would only cut the loop short
            elif not is_return or (
                step is code.block(step)[-1] and (len(found) <= 2 or step not in looped)
            ):
                yield edits, [code.put_below(step, text)]


def _target(statement: Node) -> str:
    return ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else ""


def _parsed(text: str, mode: str) -> Node:
    try:
        return ast.parse(text, mode=mode)
    except SyntaxError:  # such as an expression where only a name can stand
        return None


class _Lender:
    """Spells the parts of one right answer as the student might have."""

    def __init__(self, right: Traced, own: Traced) -> None:
        self._right, self._code, self._own = right, right.code, own
        function, mine = right.function, own.function
        self._parameters = dict(zip(right.code.parameters(function), own.code.parameters(mine)))
        self._variables = own.code.variables(mine)[len(own.code.parameters(mine)) :]
        self._texts: dict[int, list[str]] = {}  # the student's ways to write each value
        for name in reversed(own.code.variables(mine)):
            self._texts.setdefault(own.values.get(name, 0), []).append(name)
        for part in _parts(own.code, mine.body):
            self._texts.setdefault(own.value(part) or 0, [own.code.text(part)])
        self._texts.pop(0, None)
        self._nodes = right.code.walk(function.body)
        self._spelt: dict[Node, list[str]] = {}

    def expressions(self) -> Iterator[str]:
        returned = [n.value for n in self._nodes if isinstance(n, ast.Return) and n.value]
        tests = [n.test for n in self._nodes if isinstance(n, ast.If | ast.While)]
        for part in [*returned, *tests, *_parts(self._code, self._right.function.body)]:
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
            value = self._right.value(node) or 0
            is_name = isinstance(node, ast.Name)
            found = self._texts.get(value, [])[:2] if is_name or value > 0 else []
            if called(node) == "asarray" and node.args:  # a precaution, and no step
                found = self._spellings(node.args[0])
            elif is_name and node.id in self._parameters and not (found and value > 0):
                found = [self._parameters[node.id]]
            elif not found or value < 0:
                found = found + (self._by_role(node) if is_name else self._from_parts(node))
            self._spelt[node] = list(dict.fromkeys(found))[:MAX_SPELLINGS]
        return self._spelt[node]

    def _by_role(self, name: ast.Name) -> list[str]:
        """A variable whose value the student has nowhere."""
        code, mine = self._code, self._own.code
        if name.id not in code.variables(name):
            return [(name.id == code.numpy and mine.numpy) or name.id]
        named = (node for node in self._nodes if isinstance(node, ast.Name) and node.id == name.id)
        stores = [node for node in named if isinstance(node.ctx, ast.Store)]
        holders = [code.parent[store] for store in stores]
        if all(isinstance(_binder(code, store), ast.comprehension) for store in stores):
            return [name.id]
        counters = mine.counters(self._own.function)
        if name.id in code.counters(name):
            return counters
        others = [variable for variable in reversed(self._variables) if variable not in counters]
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
