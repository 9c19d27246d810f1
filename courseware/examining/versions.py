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


def cause(error_type: str, message: str) -> str:
    """Why this error may not arise in another version, or nothing."""
    if missing := missing_name(error_type, message):
        return missing
    for library, pattern in STRICTER.items():
        if re.search(pattern, message):
            return (
                f"Its {error_type} may arise only in {library} {in_use()[library]}, which marked "
                "it: some other versions accept such code."
            )
    return ""


def missing_name(error_type: str, message: str) -> str:
    """The cause where it is certain: a name that other versions have."""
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
