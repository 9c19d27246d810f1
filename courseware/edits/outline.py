"""A cell without its docstrings and experiments, which would only slow a search down."""

import ast
import re

from courseware.edits.code import Code, Node, Splice, spliced

PLACE = re.compile(r"# set aside (\d+)")
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class Outline:
    def __init__(self, sources: list[str]) -> None:
        self._texts: dict[str, str] = {}
        self.sources = [self._outlined(Code(source)) for source in sources]

    def _outlined(self, code: Code) -> str:
        idle = [statement for statement in code.tree.body if not _defines(statement)]
        idle += [f.body[0] for f in code.functions.values() if ast.get_docstring(f) and f.body[1:]]
        places = []
        for node in idle:
            if code.has_own_lines(node) and _ends_its_line(code, node):
                self._texts[number := str(len(self._texts))] = code.text(node)
                places.append(Splice(*code.span(node), f"# set aside {number}"))
        return spliced(code.source, places)

    def filled_in(self, edited: str) -> str:
        return PLACE.sub(lambda place: self._texts.get(place[1], place[0]), edited)


def _defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        calls = any(isinstance(part, ast.Call) for part in ast.walk(statement))
        return isinstance(statement.value, ast.Lambda) or not calls
    return isinstance(statement, DEFINITIONS)


def _ends_its_line(code: Code, node: Node) -> bool:
    return code.source[code.span(node)[1] : code.line_span(node)[1]].strip()[:1] in ("", "#")
