"""Keep the values in a test's assertions, to show them as pytest would."""

import ast
import builtins
import contextlib
import reprlib
from types import ModuleType
from typing import Any

NAME = "__assertion__"
WORTH_SHOWING = (ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.BinOp)
OWN_SCOPE = (ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp, ast.JoinedStr)
MOST_VALUES = 6
SHORT = reprlib.Repr()
vars(SHORT).update(maxother=200, maxstring=200, maxlist=12, maxtuple=12, maxdict=8, maxset=12)


class Assertions(ast.NodeTransformer):
    """Rewrites assertions to keep their values. Each part is still evaluated once, in order."""

    def __init__(self) -> None:
        self._open: list[list[tuple[str, Any]]] = []
        self._failed: tuple[BaseException | None, list[tuple[str, Any]]] = None, []
        setattr(builtins, NAME, self)

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        node.test = _Keeping().visit(node.test)
        return _watched(node)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        """Watch a call such as `self.assertEqual(a, b)` or `np.testing.assert_allclose(a, b)`."""
        if not is_assertion(node):
            return node
        assert isinstance(node.value, ast.Call)
        node.value.args = [_Keeping().visit(argument) for argument in node.value.args]
        return _watched(node)

    def __enter__(self) -> None:
        self._open.append([])

    def keep(self, text: str, value: Any) -> Any:
        self._open[-1].append((text, value))
        return value

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        values = self._open.pop()
        earlier_error, _ = self._failed
        if error and error is not earlier_error:
            self._failed = error, values

    def values(self, error: BaseException | None) -> list[str]:
        """The values in the assertion that this error came from, outermost first."""
        (failure, values), self._failed = self._failed, (None, [])
        lines = []
        for text, value in reversed(values) if error is failure else ():
            with contextlib.suppress(Exception):  # a student's own __repr__
                is_data = not (callable(value) or isinstance(value, ModuleType))
                if is_data and not text.endswith(shown := " ".join(SHORT.repr(value).split())):
                    lines.append(f"{text} is {shown}"[:300])
        return list(dict.fromkeys(lines))[:MOST_VALUES]


def is_assertion(node: ast.Expr) -> bool:
    called = node.value.func if isinstance(node.value, ast.Call) else None
    name: str = getattr(called, "attr", getattr(called, "id", ""))
    return name.startswith("assert")


def _watched(node: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.With([ast.withitem(ast.Name(NAME, ast.Load()))], [node]), node)


class _Keeping(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, OWN_SCOPE) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        if not isinstance(node, WORTH_SHOWING):
            return self.generic_visit(node)
        keep = ast.Attribute(ast.Name(NAME, ast.Load()), "keep", ast.Load())
        text = ast.Constant(ast.unparse(node))
        self.generic_visit(node)
        return ast.copy_location(ast.Call(keep, [text, node], []), node)
