"""Call an answer, and write the call out so that it can be pasted into a cell and run."""

from __future__ import annotations

import contextlib
import copy
import io
import warnings
from collections.abc import Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from checks.failure import Kind, Own
from checks.time_limit import OutOfTime, within
from checks.writing_values import as_code, is_table, labelled

PRINTED_LINES = 12
PLAIN = (int, float, str, bytes, type(None), np.number, np.bool_)


class Raised(NamedTuple):
    """The error that ended a call."""

    diagnosis: str
    text: str = ""
    line: str = ""  # of the student's code
    kind: Kind = Kind.RAISED
    place: str = ""  # a sentence on where it ended, if the line does not say


@contextlib.contextmanager
def known_state() -> Iterator[None]:
    """Undo, for the while, any np.seterr or filter of warnings that the notebook has set."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


class Call:
    """One call of an answer by a test."""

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
        self.seconds: float | None = None  # its limit, which marking sets by other means
        self.is_hidden = self.is_wrong = False
        self._written = written

    def run(self, arguments: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
        """Return the result, and the copies of the arguments as the call left them."""
        copies = [copy.deepcopy(argument) for argument in arguments]
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
                with known_state():
                    keywords = copy.deepcopy(self.keywords)
                    return within(self.seconds, lambda: self.function(*copies, **keywords)), copies
        finally:
            self.printed = printed.getvalue()

    def with_floats(self) -> Any:
        """Return the result for float arguments, or None if they were floats or it fails."""
        integers = [isinstance(a, np.ndarray) and a.dtype.kind == "i" for a in self.arguments]
        if any(integers):
            floats = [a * 1.0 if i else a for a, i in zip(self.arguments, integers)]
            with contextlib.suppress(Exception, OutOfTime):
                result, _ = copy.copy(self).run(floats)
                return result
        return None

    @property
    def size(self) -> tuple[object, ...]:
        """The shapes of its arguments or, if none has one, their values."""
        values = [*self.arguments, *self.keywords.values()]
        shapes = [getattr(v, "shape", None) or len(v) for v in values if _has_length(v)]
        return tuple(shapes or (v for v in values if isinstance(v, PLAIN)))

    def printed_lines(self, label: str = "Printed") -> list[Own]:
        text = self.printed.strip("\n")
        lines = [line[:200] for line in text.split("\n", PRINTED_LINES)] if text else []
        if len(lines) > PRINTED_LINES:
            more = text.count("\n") + 1 - PRINTED_LINES
            lines[PRINTED_LINES] = f"(and {more} more lines)"
        return [Own(labelled(label, "\n".join(lines)))] if lines else []

    def __str__(self) -> str:
        def code(value: Any) -> str:
            return next((text for made, text in self._written if made is value), as_code(value))

        shown = [*map(code, self.arguments), *(f"{k}={code(v)}" for k, v in self.keywords.items())]
        return labelled("Called", f"{self.name}({', '.join(shown)})")


def _has_length(value: Any) -> bool:
    return isinstance(value, Sized) and getattr(value, "shape", None) != ()


def same(before: Any, after: Any) -> bool:
    """Whether an argument is unchanged. What is not plain data is taken to be."""
    if isinstance(before, np.ndarray) and before.dtype != object:
        return bool(np.array_equal(before, after, equal_nan=before.dtype.kind == "f"))
    if isinstance(before, (list, tuple, np.ndarray)):
        is_as_long = hasattr(after, "__len__") and len(before) == len(after)
        return is_as_long and all(map(same, before, after))
    if isinstance(before, dict):
        return isinstance(after, dict) and same([*before.items()], [*after.items()])
    if isinstance(before, set):
        kept = (item in after for item in before if isinstance(item, PLAIN))
        return isinstance(after, set) and len(before) == len(after) and all(kept)
    if isinstance(before, PLAIN):
        is_nan = before != before
        return isinstance(after, PLAIN) and bool(after != after if is_nan else before == after)
    return bool(before.equals(after)) if is_table(before) else True
