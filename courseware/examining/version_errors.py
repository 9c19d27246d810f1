"""Tell when an error comes of the versions that mark, rather than of the code.

A release may allow NumPy 1.26 and pandas 2.0, and any recent Python.
"""

import platform
import re
import sys
from functools import cache

import matplotlib
import numpy as np
import pandas as pd

from courseware.examining.verdicts import Error
from courseware.model.statements import parses, reads, reads_beyond_annotations

CHAINED_ASSIGNMENT = (
    f'It assigns through a chain, as in `df["a"].fillna(0, inplace=True)`. That changes the table '
    f"in pandas 2, but not in pandas {pd.__version__}, which marked it."
)
# By owner. NumPy has its own list of the rest.
REMOVED = {
    "numpy": "NAN RankWarning chararray compat cumproduct disp in1d math msort product trapz",
    "numpy.ndarray": "itemset newbyteorder ptp tostring",
    "numpy.lib": "pad",
    "pandas": "value_counts",
    "DataFrame": "applymap backfill bool first last pad swapaxes",
    "Series": "backfill bool first last pad ravel swapaxes view",
    "DataFrameGroupBy": "dtypes fillna",
    "SeriesGroupBy": "fillna",
    "matplotlib.cm": "get_cmap register_cmap",
}
ADDED = {"itertools": "batched", "math": "fma sumprod", "random": "binomialvariate"}
MISSING = [
    r"'(?P<owner>[\w.]+)' (?:object )?has no attribute '(?P<name>\w+)'",
    r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'",
    r"`np\.(?P<name>\w+)` was removed in the (?P<owner>NumPy)",
    r"`(?P<name>\w+)` was removed from the (?P<owner>ndarray) class",
]
# The Python that brought each, a pattern for it, and something older to put in its place.
NEWER_SYNTAX = [
    ((3, 12), r"(?m)^(\s*(?:async +)?(?:def|class) +\w+)\[.*?\](?=\s*[(:])", r"\1"),
    ((3, 12), r"(?m)^(\s*)type +(\w+)(?:\[.*?\])? *=", r"\1\2 ="),
    ((3, 14), r"(?m)^(\s*except\*? +)([\w.]+(?: *, *[\w.]+)+):", r"\1(\2):"),
    ((3, 14), r"""\bt(?=["'])""", "f"),
]
# Code that is wrong in every version can raise these too.
STRICTER = {
    "NumPy": r"only 0-dimensional arrays|setting an array element with a sequence\.$"
    r"|Unable to avoid copy|Calling np\.sum\(generator\)|Python integer -?\d+ out of bounds"
    r"|unexpected keyword argument '(newshape|interpolation)'",
    "pandas": r"Invalid value .* for dtype|assignment destination is read-only|Invalid frequency"
    r"|invalid error value|(fillna|replace|groupby|rolling|read_csv|pct_change)\(\) got an "
    r"unexpected keyword argument '(method|axis|limit|downcast|delim_whitespace|date_parser)'",
    "Python": r"^f-string(: unmatched|: expecting '}'| expression part cannot)"
    if sys.version_info < (3, 12)
    else r"(?!)",
}


@cache
def in_use() -> dict[str, str]:
    found = {"Python": platform.python_version(), "NumPy": np.__version__}
    return found | {"pandas": pd.__version__, "Matplotlib": matplotlib.__version__}


def cause(error: Error) -> str:
    """Why this error may not arise in another version, or nothing."""
    if certain := certain_cause(error):
        return certain
    for library, pattern in STRICTER.items():
        if re.search(pattern, error.message):
            return (
                f"Its {error.name} may arise only in {library} {in_use()[library]}, which marked "
                "it: some other versions accept such code."
            )
    return ""


def certain_cause(error: Error) -> str:
    """A name that other versions have, or code that a later Python runs."""
    if needed := _later_python(error):
        if sys.version_info < needed:
            major, minor = needed
            return f"It is written for Python {major}.{minor}, and {in_use()['Python']} marked it."
    return _missing_name(error.name, error.message)


def _later_python(error: Error) -> tuple[int, int] | None:
    undefined = re.match(r"name '(\w+)' is not defined", error.message)
    if undefined and undefined[1] in reads(error.statement):
        if undefined[1] not in reads_beyond_annotations(error.statement):
            return 3, 14  # which looks at annotations only when they are asked for
    text = error.statement
    for version, pattern, older in NEWER_SYNTAX if error.name == "SyntaxError" else ():
        if (text := re.sub(pattern, older, text)) != error.statement and parses(text):
            return version
    return None


def _missing_name(error_type: str, message: str) -> str:
    found = next(filter(None, (re.search(pattern, message) for pattern in MISSING)), None)
    if not found or error_type not in ("AttributeError", "ImportError"):
        return ""
    owner, name = found["owner"].replace("NumPy", "numpy"), found["name"]
    owner = "numpy.ndarray" if owner == "ndarray" else owner
    expired = getattr(np, "__expired_attributes__", ()) if owner == "numpy" else ()
    if name in ADDED.get(owner, "").split():
        library, others = "Python", "later"
    elif name in expired or name in REMOVED.get(owner, "").split():
        libraries = {"numpy": "NumPy", "matplotlib": "Matplotlib"}
        library, others = libraries.get(owner.partition(".")[0], "pandas"), "earlier"
    else:
        return ""
    return (
        f"`{name}` is in {others} versions of {library}, but not in {in_use()[library]}, "
        "which marked this."
    )
