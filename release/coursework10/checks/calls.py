"""Call an answer, and write the call out so that it can be pasted into a cell and run."""

from __future__ import annotations

import contextlib
import copy
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from checks import hints
from checks.failure import Kind, Own

PRINTED_LINES = 12


class Raised(NamedTuple):
    """The error that ended a call."""

    diagnosis: str
    text: str = ""
    line: str = ""  # of the student's code
    kind: Kind = Kind.RAISED


@contextlib.contextmanager
def known_state() -> Iterator[None]:
    """Undo, for the while, any np.seterr or filter of warnings that the notebook has set."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


class Call:
    def __init__(
        self,
        name: str,
        function: Any,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        written: Sequence[tuple[Any, str]] = (),
    ) -> None:
        self.name, self.function = name, function
        self.arguments, self.keywords = arguments, keywords
        self.condition = self.printed = ""
        self.failure: Raised | None = None
        self._written = written

    def run(self, arguments: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
        """Return the result, and the copies of the arguments as the call left them."""
        copies = [copy.deepcopy(argument) for argument in arguments]
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
                with known_state():
                    return self.function(*copies, **self.keywords), copies
        finally:
            self.printed = printed.getvalue()

    def with_floats(self) -> Any:
        """Return the result for float arguments, or None if they were floats or it fails."""
        integers = [isinstance(a, np.ndarray) and a.dtype.kind == "i" for a in self.arguments]
        if any(integers):
            floats = [a * 1.0 if i else a for a, i in zip(self.arguments, integers)]
            with contextlib.suppress(Exception):
                return copy.copy(self).run(floats)[0]
        return None

    def printed_lines(self, label: str = "Printed") -> list[Own]:
        lines = [line[:200] for line in self.printed.strip("\n").splitlines()]
        if len(lines) > PRINTED_LINES:
            lines[PRINTED_LINES:] = [f"(and {len(lines) - PRINTED_LINES} more lines)"]
        return [Own(labelled(label, "\n".join(lines)))] if lines else []

    def __str__(self) -> str:
        def code(value: Any) -> str:
            return next((text for made, text in self._written if made is value), as_code(value))

        shown = [*map(code, self.arguments), *(f"{k}={code(v)}" for k, v in self.keywords.items())]
        return labelled("Called", f"{self.name}({', '.join(shown)})")


def labelled(label: str, text: str) -> str:
    return f"{label}:".ljust(10) + text.replace("\n", "\n" + " " * 10)


def is_table(value: Any) -> bool:
    kinds = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(value).__mro__}
    return bool(kinds & {("pandas", "DataFrame"), ("pandas", "Series")})


def same(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray) and before.dtype != object:
        return bool(np.array_equal(before, after, equal_nan=before.dtype.kind == "f"))
    if isinstance(before, (list, tuple, np.ndarray)):
        return len(before) == len(after) and all(map(same, before, after))
    return bool(before.equals(after)) if is_table(before) else True


def as_code(value: Any) -> str:
    """Write an argument in full, as Python that makes it again."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return f"checks.layers({', '.join(as_code(np.asarray(item).tolist()) for item in value)})"
    if isinstance(value, np.ndarray):
        usual = value.size and value.dtype == np.array(value.tolist()).dtype
        exactly = "" if usual else f".astype({str(value.dtype)!r}).reshape({value.shape})"
        return f"np.array({as_code(value.tolist())}){exactly}"
    if isinstance(value, np.generic):
        return as_code(value.item())
    if isinstance(value, list):
        return f"[{', '.join(map(as_code, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(as_code, value))}{',' * (len(value) == 1)})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(k)}: {as_code(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    if is_table(value):
        data = value.to_dict("list") if value.ndim == 2 else value.tolist()
        return f"pd.{type(value).__name__}({as_code(data)}, index={as_code(value.index.tolist())})"
    return str(getattr(value, "__name__", "a function")) if callable(value) else repr(value)


def show(value: Any, depth: int = 0) -> str:
    """Write a result briefly, whatever NumPy's print options are."""
    if callable(value):
        return "a function"
    if is_table(value):
        return str(value.to_string(max_rows=12))
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, float):
        return f"{value + 0.0:.8g}"
    if isinstance(value, (list, tuple, np.ndarray)) and depth < 4:
        items = [show(item, depth + 1) for item in value[:8]]
        return "[" + ", ".join(items + ["..."] * (len(value) > 8)) + "]"
    return repr(value)[:100]


def describe(value: Any) -> str:
    numbers, text = hints.as_numbers(value), show(value)
    shape = f", shape {numbers.shape}" if numbers is not None and numbers.ndim else ""
    return (text if len(text) <= 600 else text[:600].rpartition(" ")[0] + " ...") + shape
