"""The kernel: an IPython shell that runs a student's code and answers the examiner's requests.

The student can subvert all of this. It holds no test or expected value, so that gains nothing.
"""

import ast
import base64
import builtins
import contextlib
import io
import marshal
import math
import os
import pickle
import random
import sys
import tempfile
import threading
import traceback
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import IPython.core.application  # as the shell would, but once rather than in every kernel
import IPython.core.completerlib
import IPython.core.magics
import IPython.core.oinspect  # noqa: F401
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from traitlets.config import Config

from courseware.model.statements import AWAITING, WRAPPERS
from courseware.sandbox import budgets, codec, confinement, parallel, refusals, resources
from courseware.sandbox.mirrors import Sign
from courseware.sandbox.stand_ins import called_as
from courseware.sandbox.whole_cells import WholeCells
from courseware.settings import Limits

PRINTED_BY_A_CALL = 1_000_000  # characters: room for the marked lines among a student's own
MAX_PICTURES = 10
MAX_NAMES = 1000
MAX_PICTURE_BYTES = 2 * 2**20
CHAINED = pd.errors.ChainedAssignmentError  # a warning that an assignment did nothing
CALM = np.geterr()
IDLE_MAGICS = ("autoreload", "aimport", "load_ext", "reload_ext", "config")
# Spellings that work at home with NumPy 1.26, and mean just what these do.
NUMPY_1 = {
    **dict.fromkeys(["Inf", "Infinity", "PINF", "infty"], np.inf),
    **{"NINF": -np.inf, "NaN": np.nan, "NAN": np.nan, "float_": np.float64, "math": math},
    **{"product": np.prod, "cumproduct": np.cumprod, "alltrue": np.all, "sometrue": np.any},
    **{"round_": np.round, "mat": np.asmatrix, "trapz": getattr(np, "trapezoid", None)},
    "asfarray": lambda a, dtype=float: np.asarray(a, np.result_type(dtype, 1.0)),
}


class Printed(io.StringIO):
    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room

    def write(self, text: str) -> int:
        if self.room > 0:
            self.room -= super().write(text[: self.room])
        return len(text)


class Barred(types.ModuleType):
    """Lets a barred package be imported, installed or not, but never used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Barred(self.__name__)

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ImportError(f"{self.__name__} may not be used in this coursework")


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
        raise RuntimeError(message)

    return refuse


class Server:
    def __init__(self) -> None:
        self.model: dict[str, Any] = {"__name__": "model"}
        self.pinned: dict[str, Any] = {}
        self.pictures: list[str] = []
        self.rebound: list[str] = []  # the names that the last request bound
        self.signs: set[Sign] = set()  # of the last request
        self.draws = False
        self.watcher: refusals.Watcher | None = None
        # One stream throughout, since students' code may keep a reference to it.
        self.printed = sys.stdout = sys.stderr = Printed(0)

    def handle(self, operation: str, arguments: list[Any]) -> bytes:
        self.printed.seek(0)
        self.printed.truncate()
        self.printed.room, self.pictures, self.rebound = PRINTED_BY_A_CALL, [], []
        self.draws, self.signs = operation in ("run", "show"), set()
        threads = threading.active_count()
        reply: dict[str, Any] = {"value": None, "error": None}
        try:
            reply["value"] = getattr(self, operation)(*arguments)
        except BaseException as error:
            reply["error"] = _describe(error)
            if self.watcher:
                self.watcher.raised(error)
        reply["printed"], reply["pictures"] = self.printed.getvalue(), self.pictures
        reply["left_threads"] = threading.active_count() > threads
        if CHAINED.__name__ in reply["printed"]:
            self.signs.add(Sign.CHAINED_ASSIGNMENT)
        reply["signs"] = sorted(self.signs)
        reply["rebound"] = self.rebound[:MAX_NAMES]
        try:
            return codec.encode(reply)
        except Exception as error:
            return codec.encode({**reply, "value": None, "error": _describe(error)})

    def start(
        self, scratch: Path, files: Path, limits: Limits, secrets: list[Path] | None
    ) -> list[str]:
        os.chdir(scratch)
        os.environ.clear()
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch), PATH=os.defpath, LANG="C.UTF-8")
        tempfile.tempdir = None
        sys.dont_write_bytecode = True
        sys.path = [str(files), *sys.path, str(scratch)]
        vars(np).update({old: new for old, new in NUMPY_1.items() if old not in vars(np)})
        random.seed(0)  # so that marking again gives the same marks
        np.random.seed(0)
        self._make_shell(scratch, limits.barred_packages)
        parallel.make_serial()
        lower_limits = resources.impose(limits)
        if secrets is not None:
            self.watcher = refusals.Watcher(scratch)
            barred, readable = limits.barred_packages, limits.readable_folders
            confinement.confine(scratch, files, secrets, barred, readable)
            self.watcher.start()
        sys.modules.update(dict.fromkeys(limits.barred_packages))  # type: ignore[arg-type]
        return lower_limits

    def _make_shell(self, scratch: Path, barred: list[str]) -> None:
        def guarded_import(name: str, *arguments: Any, **keywords: Any) -> Any:
            package = name.split(".")[0]
            return (
                Barred(package) if package in barred else __import__(name, *arguments, **keywords)
            )

        config = Config({"HistoryManager": {"enabled": False}})
        with warnings.catch_warnings(action="ignore"):
            shell: Any = InteractiveShell.instance(config=config, ipython_dir=str(scratch))
        shell.system = shell.getoutput = _refusal("Shell commands are not run in marking.")
        shell.enable_matplotlib = lambda *arguments: (None, "inline")
        for name in IDLE_MAGICS:  # they only make a live notebook more comfortable
            shell.magics_manager.magics["line"][name] = lambda line: None
        shell.display_pub.publish = self._publish
        shell.display_formatter.formatters["image/png"].for_type(Figure, _png)
        plt.show = lambda *arguments, **keywords: self.show()
        self.shell, self.names = shell, shell.user_ns
        self.names.update(exit=sys.exit, quit=sys.exit)
        self.names["__builtins__"] = {**vars(builtins), "__import__": guarded_import}

    def copied(self, pid: int) -> tuple[int, bool]:
        """Threads do not come with a copy, so the examiner must know if there were any."""
        return pid, threading.active_count() > 1

    def calm(self) -> bool:
        """Undo what a cell may have set that turns a harmless warning into an error."""
        was_strict = "raise" in np.seterr(**CALM).values()
        was_strict |= any(action == "error" for action, *_ in warnings.filters)
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", CHAINED)
        sys.stdout = sys.stderr = self.printed
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
        return was_strict

    def run(self, text: str, filename: str, is_last: bool, turn: float = 0) -> list[str] | None:
        """If its turn runs out, return the functions that it was nearly always in."""
        before = {name: id(value) for name, value in self.names.items()}
        try:
            with budgets.turn(turn) as inside:
                self._execute(text, filename, is_last)
        except budgets.Spent:
            plt.close("all")
            return [name for name in inside if inside[name] > 0.8 * max(inside.values())]
        finally:
            now = list(self.names.items())
            self.rebound = [str(name) for name, value in now if before.get(name) != id(value)]
        return None

    def _execute(self, text: str, filename: str, is_last: bool) -> None:
        tree, value = ast.parse(text, filename), None
        last = tree.body[-1] if tree.body else None
        try:
            if is_last and isinstance(last, ast.Expr) and not text.rstrip().endswith(";"):
                tree.body.pop()
                self._evaluate(tree, filename, "exec")
                value = self._evaluate(ast.Expression(last.value), filename, "eval")
            else:
                self._evaluate(tree, filename, "exec")
        finally:
            self._pin_again()
        if value is not None:
            self._publish(
                self.shell.display_formatter.format(value, ["text/plain", "image/png"])[0]
            )

    def _evaluate(self, tree: ast.AST, filename: str, mode: str) -> Any:
        with self.shell.compile.extra_flags(AWAITING):
            return parallel.evaluate(self.shell.compile(tree, filename, mode), self.names)

    def show(self) -> None:
        try:
            for number in plt.get_fignums() if self.draws else []:
                if len(self.pictures) < MAX_PICTURES:
                    self._publish({"image/png": _png(plt.figure(number))})
        finally:
            plt.close("all")

    def _publish(self, data: dict[str, Any], *arguments: Any, **keywords: Any) -> None:
        picture = data.get("image/png")
        if not picture:
            print(data.get("text/plain", ""))
        elif len(picture) > MAX_PICTURE_BYTES:
            print("[A picture was too large to keep.]")
        elif len(self.pictures) < MAX_PICTURES:
            self.pictures.append(picture if isinstance(picture, str) else _base64(picture))

    def whole_cells(self, operation: str, *arguments: Any) -> Any:
        return getattr(WholeCells.of(self), operation)(*arguments)

    def read(self, name: str) -> tuple[str, Any]:
        if name not in self.names:
            return "missing", None
        return ("function", None) if callable(self.names[name]) else ("data", self.names[name])

    def call(self, name: str, pickled: bytes, lines: int) -> tuple[Any, Any]:
        arguments, keywords = pickle.loads(pickled)
        try:
            with budgets.work(lines):
                value = self.names[name](*arguments, **keywords)
            return value, [*arguments, *keywords.values()]
        finally:
            self.show()

    def redefine(self, source: str) -> bool:
        """Run a cell's definitions, but not the experiments between them."""
        try:
            tree = ast.parse(source)
        except SyntaxError:
            tree = ast.parse(self.shell.transform_cell(WRAPPERS.sub("", source)))
        for node in filter(_defines, tree.body):
            with contextlib.suppress(Exception):
                exec(compile(ast.Module([node], []), "<cell edited>", "exec"), self.names)
        self._pin_again()
        return True

    def assign(self, values: dict[str, Any]) -> None:
        self.names.update(values)

    def disable(self, name: str) -> None:
        self.names[name] = _refusal(f"{name} ran past its limits earlier, so it is not run again.")

    def run_model(self, code: bytes) -> None:
        with contextlib.suppress(Exception):  # a given cell may use a result that was not needed
            parallel.evaluate(marshal.loads(code), self.model)
        self.show()

    def use_model(self, names: list[str], pin: bool) -> None:
        if pin:
            self.pinned |= {name: self.model[name] for name in names}
            self._pin_again()
        else:
            self.names.update({name: self.model[name] for name in names})

    def _pin_again(self) -> None:
        """Each stand-in stays, and is called as the student's latest definition would be."""
        for name, stand_in in self.pinned.items():
            if (own := self.names.get(name)) is not stand_in and callable(own):
                self.pinned[name] = called_as(own, self.model[name], self._note_dropping)
        self.names.update(self.pinned)

    def _note_dropping(self) -> None:
        self.signs.add(Sign.DROPPED_ARGUMENT)


def _defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        calls = any(isinstance(part, ast.Call) for part in ast.walk(node))
        return isinstance(node.value, ast.Lambda) or not calls
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        figure.savefig(
            file, format="png", dpi=100, bbox_inches="tight", metadata={"Software": None}
        )
    return file.getvalue()


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _describe(error: BaseException) -> tuple[str, str, str, int]:
    """Return the nearest built-in type, the message, and the innermost place in a cell."""
    kind = next(c.__name__ for c in type(error).__mro__ if c.__module__ == "builtins")
    places = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    in_cells = [place for place in places if place[0].startswith("<cell")] or [("", 0)]
    message = error.msg if isinstance(error, SyntaxError) else _text_of(error)
    return kind, str(message)[:1000], in_cells[-1][0], in_cells[-1][1] or 0


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""
