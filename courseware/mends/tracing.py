"""The values that each part of some code takes on one probe."""

import ast
from collections.abc import Collection, Mapping

from checks.edits.code import Code, Node, Splice, spliced
from checks.edits.expressions import is_value
from courseware.sandbox.trial_runs import NOTE, ROWS


def parts_of(code: Code) -> list[Node]:
    """The variables that are read, and the expressions that are worked out."""
    nodes = code.walk(code.tree.body)
    closed = (node for node in nodes if isinstance(node, ast.JoinedStr | ast.pattern))
    hidden = {inner for node in closed for inner in ast.walk(node)}
    return [node for node in nodes if node not in hidden and is_value(code, node)]


def with_notes(code: Code) -> str:
    """The same code, but that it notes the value of each part."""
    marks = []
    for key, node in enumerate(parts_of(code)):
        start, end = code.span(node)
        marks += [(start, 1, -end, f"({NOTE}({key}, "), (end, 0, 0, "))")]
    merged: dict[int, str] = {}
    for place, _, _, text in sorted(marks):
        merged[place] = merged.get(place, "") + text
    return spliced(code.source, [Splice(place, place, text) for place, text in merged.items()])


class Traced:
    """Code with the digests of its parts' values. Negative ones are too plain to match parts."""

    def __init__(self, code: Code, values: Mapping[str, list[int]]) -> None:
        self.code, self._values, self.parts = code, values, parts_of(code)
        self._noted = {node: values.get(str(key), []) for key, node in enumerate(self.parts)}
        self.held = {value for some in values.values() for value in some}
        self.results = values.get("result", [])  # where it returns several

    @property
    def landmarks(self) -> set[int]:
        """Its values but for those of a loop's middle rounds, which would count a step again."""
        return {value for some in self._values.values() for value in some[:1] + some[-1:]}

    @property
    def whole_values(self) -> set[int]:
        """Its values but for single rows, which a mere change of shape can make look right."""
        return {v for key, some in self._values.items() if not key.startswith(ROWS) for v in some}

    def first(self, node: Node) -> int:
        """What a part first gave, which no later round of a loop has affected. 0 if nothing."""
        return next(iter(self._noted.get(node, ())), 0)

    def values(self, node: Node) -> list[int]:
        """What a variable was left holding, and what a part last and first gave."""
        noted = self._noted.get(node, [])
        left = self.variable(self.code.scope[node], node.id) if isinstance(node, ast.Name) else []
        return [*left, *noted[-1:], *noted[:1]]

    def variable(self, scope: Node, name: str) -> list[int]:
        return self._values.get(f"{getattr(scope, 'name', '')}.{name}", [])

    def suspects(self, sound: Collection[int] = ()) -> list[Node]:
        """The nodes that ran, but for what goes into a part that gives a sound value."""
        code, cleared = self.code, set[Node]()
        for part in self.parts:
            if self.first(part) in sound and self._noted[part][-1] in sound:
                inner = (node for node in ast.walk(part) if node is not part)
                cleared.update(node for node in inner if node is not getattr(part, "func", None))
        ran = {code.scope[part] for part in self.parts if self.first(part)}
        for statement in code.walk(code.tree.body) if ran else ():
            if isinstance(statement, ast.stmt) and not self._may_have_run(statement):
                # A statement that was not reached may still be in the wrong place.
                cleared.update(n for n in ast.walk(statement) if not isinstance(n, ast.stmt))
        return [node for node in code.walk(code.tree.body) if node not in cleared]

    def _may_have_run(self, statement: Node) -> bool:
        parts = [node for node in ast.walk(statement) if node in self._noted]
        if not parts or any(map(self.first, parts)):
            return True
        # Of those that noted nothing, the first in a block may be the one that failed.
        above = [s for s in self.code.block(statement) if s.lineno < statement.lineno]
        is_next = bool(above) and any(map(self.first, ast.walk(above[-1])))
        return is_next or (not above and isinstance(self.code.parent[statement], ast.FunctionDef))
