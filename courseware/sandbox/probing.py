"""Inside a kernel: note each value that one expression of a student's function takes."""

from typing import Any

import numpy as np

MOST_NOTED = 100
LONGEST = 200  # characters of a value that a person could read out
IMPORT = f"from {__name__} import note as __note__, noted as __noted__"

noted: list[tuple[str, str]] = []  # a shape and a value, either of which may be ""


def note(value: Any) -> Any:
    if len(noted) < MOST_NOTED:
        noted.append((str(value.shape) if isinstance(value, np.ndarray) else "", written(value)))
    return value


def written(value: Any, digits: int = 4) -> str:
    """As Python, to so many significant digits; or "" unless it is short, plain data."""
    if isinstance(value, np.ndarray):
        inner = written(value.tolist(), digits) if value.size < LONGEST else ""
        return inner and f"np.array({inner}{', dtype=object' * (value.dtype == object)})"
    value = value.item() if isinstance(value, np.generic) else value
    text = ""
    if isinstance(value, float):
        text = repr(float(f"{value:.{digits}g}"))
    elif value is None or isinstance(value, str) or isinstance(value, int) and abs(value) < 1e30:
        text = repr(value)
    elif type(value) in (list, tuple) and len(value) < LONGEST:
        if all(items := [written(item, digits) if item is not value else "" for item in value]):
            joined = ", ".join(items)
            text = f"[{joined}]" if type(value) is list else f"({joined}{',' * (len(items) == 1)})"
    elif type(value) in (dict, set):
        text = repr(value)
    return text if len(text) <= LONGEST else ""
