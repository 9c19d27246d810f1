"""Inside a kernel: note the calls that a test makes, and the values that an expression takes."""

import ast
import pickle
from collections.abc import Callable
from contextlib import suppress
from inspect import iscode
from operator import attrgetter
from typing import Any

import cloudpickle
import numpy as np

from courseware.sandbox import budgets

MOST_NOTED, MOST_CALLS, MOST_LINES = 100, 6, 200_000
LONGEST = 200  # characters of a value that a person could read out
IMPORT = f"from {__name__} import note as __note__"

noted: list[tuple[str, str]] = []  # a shape and a value, either of which may be ""


def note(value: Any) -> Any:
    if len(noted) < MOST_NOTED:
        noted.append((str(value.shape) if isinstance(value, np.ndarray) else "", written(value)))
    return value


def calls_made(names: dict[str, Any], functions: list[str], test: str) -> list[dict[str, Any]]:
    """Run a test, and describe its first calls of these functions."""
    calls: list[dict[str, Any]] = []
    own = {name: names[name] for name in functions if callable(names.get(name))}

    def recording(name: str) -> Callable[..., Any]:
        def record(*arguments: Any, **keywords: Any) -> Any:
            if len(calls) < MOST_CALLS:
                calls.append(_call(name, arguments, keywords, test))
            names.update(own)  # so that its own calls go unrecorded
            try:
                return own[name](*arguments, **keywords)
            finally:
                names.update(recorders)

        return record

    names.update(recorders := {name: recording(name) for name in own})
    with suppress(Exception, budgets.Spent), budgets.work(MOST_LINES):
        exec(test, names)
    return calls


def _call(name: str, arguments: Any, keywords: dict[str, Any], test: str) -> dict[str, Any]:
    values = [*arguments, *keywords.values()]
    texts = [written(value, 17) or _lambda_text(value, test) for value in values]
    labels = [""] * len(arguments) + [f"{key}=" for key in keywords]
    return {
        "name": name,
        "pickled": cloudpickle.dumps((arguments, keywords)),
        "texts": [label + (t or f"<{outline(v)}>") for label, t, v in zip(labels, texts, values)],
        "shapes": [str(value.shape) for value in values if hasattr(value, "shape")],
        "is_whole": all(texts),
    }


def _lambda_text(function: Any, test: str) -> str:
    """Find what `check.written` made it from."""
    essence = attrgetter("co_code", "co_consts", "co_names")
    for node in ast.walk(ast.parse(test)) if hasattr(function, "__code__") else ():
        if isinstance(node, ast.Constant) and (text := str(node.value)).startswith("lambda "):
            with suppress(SyntaxError):
                codes = filter(iscode, compile(text, "<string>", "eval").co_consts)
                if essence(function.__code__) in map(essence, codes):
                    return text
    return ""


def observe(names: dict[str, Any], name: str, pickled: bytes, times: int) -> list[Any]:
    """The value and the outline of the last of so many calls, and what was noted."""
    with budgets.work(MOST_LINES):
        for _ in range(times):
            arguments, keywords = pickle.loads(pickled)
            value = names[name](*arguments, **keywords)
    return [written(value), outline(value), noted]


def outline(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple):
        kind = f"a {type(value).__name__} of length {len(value)}"
        is_nested = len(value) <= 4 and not all(map(np.isscalar, value))
        return f"{kind} ({'; '.join(map(outline, value))})" if is_nested else kind
    if isinstance(value, int | float | np.number):
        return "a number"
    return "a function" if callable(value) else "None" if value is None else "some other value"


def written(value: Any, digits: int = 4) -> str:
    """A value as Python, to so many significant digits; or "" unless it is short, plain data."""
    if isinstance(value, np.ndarray):
        inner = written(value.tolist(), digits) if value.size < LONGEST else ""
        dtype = ", dtype=object" if value.dtype == object else ""
        return inner and f"np.array({inner}{dtype})"
    value = value.item() if isinstance(value, np.generic) else value
    text = ""
    if isinstance(value, float):
        text = repr(float(f"{value:.{digits}g}"))
    elif value is None or isinstance(value, str) or isinstance(value, int) and abs(value) < 1e30:
        text = repr(value)
    elif type(value) in (list, tuple) and len(value) < LONGEST:
        if all(items := [written(item, digits) if item is not value else "" for item in value]):
            joined = ", ".join(items)
            comma = "," if len(items) == 1 else ""
            text = f"[{joined}]" if type(value) is list else f"({joined}{comma})"
    elif type(value) in (dict, set):
        text = repr(value)
    return text if len(text) <= LONGEST else ""
