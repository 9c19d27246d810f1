"""Write values out: arguments in full, so that a call can be pasted, and results briefly."""

from __future__ import annotations

import itertools
from collections.abc import MappingView
from typing import Any

import numpy as np

from checks import diagnoses


def labelled(label: str, text: str) -> str:
    return f"{label}:".ljust(10) + text.replace("\n", "\n" + " " * 10)


def is_table(value: Any) -> bool:
    kinds = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(value).__mro__}
    return bool(kinds & {("pandas", "DataFrame"), ("pandas", "Series")})


def holds_table(value: Any) -> bool:
    if isinstance(value, (dict, list, tuple)):
        return any(map(holds_table, value.values() if isinstance(value, dict) else value))
    return is_table(value)


def outline(value: Any) -> str:
    """Describe a table, or a collection of them, with none of its values."""
    if is_table(value):
        return f"a {'DataFrame' if value.ndim == 2 else 'Series'} of shape {value.shape}"
    return f"a {type(value).__name__} of length {len(value)}"


def as_code(value: Any) -> str:
    """Write an argument in full, as Python that makes it again."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        if all(map(np.isscalar, value.flat)):
            return f"np.array({as_code(value.tolist())}, object)"
        return f"checks.layers({', '.join(as_code(np.asarray(item).tolist()) for item in value)})"
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "mM":
        return f"np.array({as_code(value.astype(int).tolist())}, {str(value.dtype)!r})"
    if isinstance(value, np.ndarray):
        usual = value.size and value.dtype == np.array(value.tolist()).dtype
        exactly = "" if usual else f".astype({str(value.dtype)!r}).reshape({value.shape})"
        return f"np.array({as_code(value.tolist())}){exactly}"
    if isinstance(value, np.generic):
        return as_code(value.item())
    if isinstance(value, list):
        return f"[{', '.join(map(as_code, value))}]"
    if isinstance(value, tuple):
        comma = "," if len(value) == 1 else ""
        return f"({', '.join(map(as_code, value))}{comma})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(k)}: {as_code(v)}" for k, v in value.items()) + "}"
    if isinstance(value, (set, frozenset)) and value:
        return "{" + ", ".join(sorted(map(as_code, value))) + "}"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    if is_table(value):
        from checks import tables  # pandas is slow to import

        return tables.table_as_code(value)
    package = type(value).__module__.split(".")[0]
    if isinstance(value, MappingView) or (package == "pandas" and hasattr(value, "tolist")):
        return as_code(list(value))
    if package in ("pandas", "decimal", "fractions"):
        return f"{'pd' if package == 'pandas' else package}.{repr(value).strip('<>')}"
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
    if depth >= 4 or not isinstance(value, (list, tuple, np.ndarray, dict, set, frozenset)):
        text = repr(value)
        return text if len(text) <= 100 else f"{text[:100]}..."
    if isinstance(value, dict):
        pairs = itertools.islice(value.items(), 8)
        items, ends = [f"{show(k, depth + 1)}: {show(v, depth + 1)}" for k, v in pairs], "{}"
    elif isinstance(value, (set, frozenset)):
        if not value:
            return "set()"
        items, ends = sorted(show(item, depth + 1) for item in value)[:8], "{}"
    else:
        items = [show(item, depth + 1) for item in value[:8]]
        ends = "()" if isinstance(value, tuple) else "[]"
    more = ", ..." if len(value) > 8 else "," if ends == "()" and len(value) == 1 else ""
    return ends[0] + ", ".join(items) + more + ends[1]


def describe(value: Any, with_shape: bool = True) -> str:
    numbers, text = diagnoses.as_numbers(value) if with_shape else None, show(value)
    shape = f", shape {numbers.shape}" if numbers is not None and numbers.ndim else ""
    return (text if len(text) <= 600 else text[:600].rpartition(" ")[0] + " ...") + shape
