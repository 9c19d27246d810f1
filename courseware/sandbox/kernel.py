"""The kernel: an IPython shell that runs a student's code and answers the examiner's requests.

The student can subvert all of this. It holds no test or expected value, so that gains nothing.
"""

import ast
import base64
import contextlib
import io
import marshal
import os
import pickle
import random
import sys
import tempfile
import threading
import traceback
import warnings
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from courseware.model.statements import AWAITING, WRAPPERS
from courseware.sandbox import budgets, codec, confinement, parallel, refusals, resources, screening
from courseware.sandbox.mirrors import Sign
from courseware.sandbox.shell import as_png, make_shell, refusing
from courseware.sandbox.stand_ins import called_as
from courseware.sandbox.whole_cells import WholeCells
from courseware.settings import Limits

PRINTED_BY_A_CALL = 1_000_000  # characters: room for the marked lines among a student's own
MAX_PICTURES = 10
MAX_NAMES = 1000
MAX_PICTURE_BYTES = 2 * 2**20
CHAINED = pd.errors.ChainedAssignmentError  # a warning that an assignment did nothing
CALM = np.geterr()


class Printed(io.StringIO):
    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room

    def write(self, text: str) -> int:
        if self.room > 0:
            self.room -= super().write(text[: self.room])
        return len(text)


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
        random.seed(0)  # so that marking again gives the same marks
        np.random.seed(0)
        self.shell = make_shell(scratch, limits.barred_packages)
        self.names, self.shell.display_pub.publish = self.shell.user_ns, self._publish
        plt.show = lambda *arguments, **keywords: self.show()
        parallel.make_serial()
        lower_limits = resources.impose(limits)
        if secrets is not None:
            self.watcher = refusals.Watcher(scratch)
            barred, readable = limits.barred_packages, limits.readable_folders
            confinement.confine(scratch, files, secrets, barred, readable)
            self.watcher.start()
        sys.modules.update(dict.fromkeys(limits.barred_packages))  # type: ignore[arg-type]
        return lower_limits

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
                    self._publish({"image/png": as_png(plt.figure(number))})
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

    def screening(self, operation: str, *arguments: Any) -> Any:
        return getattr(screening, operation)(self.names, *arguments)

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
        self.names[name] = refusing(f"{name} ran past its limits earlier, so it is not run again.")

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
