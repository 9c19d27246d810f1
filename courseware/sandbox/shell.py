"""An IPython shell that is like the student's own, but for what marking does not allow."""

import argparse
import builtins
import io
import math
import os
import shlex
import subprocess
import sys
import types
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import IPython.core.application  # as the shell would, but once rather than in every kernel
import IPython.core.completerlib
import IPython.core.magics
import IPython.core.oinspect  # noqa: F401
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from matplotlib.figure import Figure
from traitlets.config import Config

IDLE_MAGICS = ("autoreload", "aimport", "config")  # they only make a live notebook comfortable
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


def make_shell(scratch: Path, barred: list[str], runs_commands: bool) -> Any:
    config = Config({"HistoryManager": {"enabled": False}})
    with warnings.catch_warnings(action="ignore"):
        shell: Any = InteractiveShell.instance(config=config, ipython_dir=str(scratch))
    shell.enable_matplotlib = lambda *arguments: (None, "inline")
    shell.display_formatter.formatters["image/png"].for_type(Figure, as_png)
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    accept_older_spellings()
    for name in IDLE_MAGICS:
        shell.magics_manager.magics["line"][name] = lambda line: None
    if runs_commands:
        _allow_commands(shell)
    else:
        shell.system = shell.getoutput = refusing("Shell commands are not run in marking.")
        for name in ("load_ext", "reload_ext"):
            shell.magics_manager.magics["line"][name] = lambda line: None
    if barred:
        _bar(barred)
    return shell


def accept_older_spellings() -> None:
    vars(np).update({old: new for old, new in NUMPY_1.items() if old not in vars(np)})


def _bar(packages: list[str]) -> None:
    usual_import = builtins.__import__

    def guarded_import(name: str, globals: Any = None, *arguments: Any, **keywords: Any) -> Any:
        package = name.partition(".")[0]
        if package in packages and (globals or {}).get("__name__", "__main__") == "__main__":
            return Barred(package)
        return usual_import(name, globals, *arguments, **keywords)

    vars(builtins)["__import__"] = guarded_import


def _allow_commands(shell: Any) -> None:
    """Let cells run programs. IPython's own ways send signals, which confinement refuses."""

    def output(line: str) -> str:
        command = shell.var_expand(line, 2)
        shell.user_ns["_exit_code"], text = subprocess.getstatusoutput(command, errors="replace")
        return text and f"{text}\n"

    shell.system = lambda line: print(output(line), end="")
    shell.getoutput = lambda line: SList(output(line).splitlines())
    for name in ("script", "bash", "sh", "python", "python3"):
        script = partial(_run_script, shell.user_ns, "" if name == "script" else name)
        shell.register_magic_function(script, "cell", name)
    load = shell.extension_manager.load_extension
    shell.extension_manager.load_extension = lambda name: (
        name != "autoreload" and load(name) or None
    )
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
    os.environ.update(NBGRADER_EXECUTION="autograde", PATH=path, PIP_NO_INDEX="1")


def _run_script(names: dict[str, Any], program: str, line: str, cell: str) -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--out")
    parser.add_argument("--err")
    parser.add_argument("--no-raise-error", action="store_true")
    options, command = parser.parse_known_args(shlex.split(f"{program} {line}"))
    done = subprocess.run(command, input=cell, capture_output=True, text=True, errors="replace")
    streams = [(options.out, done.stdout, sys.stdout), (options.err, done.stderr, sys.stderr)]
    for variable, text, stream in streams:
        if variable:
            names[variable] = text
        else:
            stream.write(text)
    if not options.no_raise_error:
        done.check_returncode()


def as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        figure.savefig(
            file, format="png", dpi=100, bbox_inches="tight", metadata={"Software": None}
        )
    return file.getvalue()
