"""An IPython shell that is like the student's own, but for what marking does not allow."""

import builtins
import io
import math
import sys
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import IPython.core.application  # as the shell would, but once rather than in every kernel
import IPython.core.completerlib
import IPython.core.magics
import IPython.core.oinspect  # noqa: F401
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from traitlets.config import Config

IDLE_MAGICS = ("autoreload", "aimport", "load_ext", "reload_ext", "config")
# Spellings that work at home with NumPy 1.26, and mean just what these do.
NUMPY_1 = {
    **dict.fromkeys(["Inf", "Infinity", "PINF", "infty"], np.inf),
    **{"NINF": -np.inf, "NaN": np.nan, "NAN": np.nan, "float_": np.float64, "math": math},
    **{"product": np.prod, "cumproduct": np.cumprod, "alltrue": np.all, "sometrue": np.any},
    **{"round_": np.round, "mat": np.asmatrix, "trapz": getattr(np, "trapezoid", None)},
    "asfarray": lambda a, dtype=float: np.asarray(a, np.result_type(dtype, 1.0)),
}


class Barred(types.ModuleType):
    """Lets a barred package be imported, installed or not, but never used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Barred(self.__name__)

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ImportError(f"{self.__name__} may not be used in this coursework")


def refusing(message: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
        raise RuntimeError(message)

    return refuse


def make_shell(scratch: Path, barred: list[str]) -> Any:
    def guarded_import(name: str, *arguments: Any, **keywords: Any) -> Any:
        package = name.split(".")[0]
        return Barred(package) if package in barred else __import__(name, *arguments, **keywords)

    config = Config({"HistoryManager": {"enabled": False}})
    with warnings.catch_warnings(action="ignore"):
        shell: Any = InteractiveShell.instance(config=config, ipython_dir=str(scratch))
    shell.system = shell.getoutput = refusing("Shell commands are not run in marking.")
    shell.enable_matplotlib = lambda *arguments: (None, "inline")
    for name in IDLE_MAGICS:  # they only make a live notebook more comfortable
        shell.magics_manager.magics["line"][name] = lambda line: None
    shell.display_formatter.formatters["image/png"].for_type(Figure, as_png)
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    shell.user_ns["__builtins__"] = {**vars(builtins), "__import__": guarded_import}
    vars(np).update({old: new for old, new in NUMPY_1.items() if old not in vars(np)})
    return shell


def as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        figure.savefig(
            file, format="png", dpi=100, bbox_inches="tight", metadata={"Software": None}
        )
    return file.getvalue()
