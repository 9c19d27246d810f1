"""The kernel: an IPython shell that runs a student's code and answers the examiner's requests.

The student can subvert all of this. A test that runs outside trusts none of it.
"""

import ast
import contextlib
import copy
import linecache
import marshal
import os
import pickle
import random
import sys
import tempfile
import threading
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from courseware.model.statements import AWAITING, WRAPPERS
from courseware.sandbox import (
    budgets,
    confinement,
    objects,
    parallel,
    probing,
    refusals,
    reliances,
    resources,
    trial_runs,
)
from courseware.sandbox.channel import Reply
from courseware.sandbox.displays import PICTURES, RICH, Displays
from courseware.sandbox.running_tests import Ending, Snippet, execute, run_test
from courseware.sandbox.scratch import Scratch
from courseware.sandbox.shell import make_shell, refusing
from courseware.sandbox.stand_ins import called_as
from courseware.sandbox.streams import Streams
from courseware.sandbox.student_errors import Sign, describe
from courseware.settings import Limits

MAX_NAMES = 1000
CHAINED = pd.errors.ChainedAssignmentError  # a warning that an assignment did nothing
CALM = np.geterr()
TRANSFORMERS = "IPython's transformers"


@dataclass
class Setting:
    """What a kernel starts with."""

    limits: Limits
    linked: Path  # holds the files that it can only read
    secrets: list[Path] | None  # with None, it is not confined
    is_closed: bool = True  # it runs no commands, and imports the linked files before all others
    copied: dict[str, bytes] = field(default_factory=dict)  # files that it can change


class Server:
    def __init__(self) -> None:
        self.model: dict[str, Any] = {"__name__": "model"}
        self.pinned: dict[str, Any] = {}
        self.watcher: refusals.Watcher | None = None
        self.streams, self.displays, self.reply = Streams(), Displays(), Reply()
        self._shown_error: BaseException | None = None  # which IPython caught

    def handle(self, operation: str, arguments: list[Any]) -> bytes:
        reply = self.reply = Reply()
        self.displays.pictures, self.displays.rich = [], []
        self.displays.draws = operation in ("run", "show")
        threads = threading.active_count()
        try:
            reply.value = getattr(self, operation)(*arguments)
        except BaseException as error:
            reply.error = describe(error)
            if self.watcher:
                self.watcher.raised(error)
        reply.printed = self.streams.out.take()
        reply.pictures, reply.rich = self.displays.pictures, self.displays.rich
        reply.left_threads = threading.active_count() > threads
        if CHAINED.__name__ in reply.printed:
            reply.signs |= {Sign.CHAINED_ASSIGNMENT}
        try:
            return reply.encode()
        except Exception as error:
            return Reply(error=describe(error)).encode()

    def start(self, scratch: Path, setting: Setting) -> list[str]:
        limits = setting.limits
        os.chdir(scratch)
        os.environ.clear()
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch), PATH=os.defpath, LANG="C.UTF-8")
        tempfile.tempdir = None
        sys.dont_write_bytecode = True
        random.seed(0)  # so that marking again gives the same marks
        np.random.seed(0)
        self._start_shell(scratch, setting)
        parallel.make_serial()
        lower_limits = resources.impose(limits)
        if setting.secrets is not None:
            self.watcher = refusals.Watcher(scratch)
            barred, readable = limits.barred_packages, limits.readable_folders
            confinement.confine(scratch, setting.linked, setting.secrets, barred, readable)
            self.watcher.start()
        sys.modules.update(dict.fromkeys(limits.barred_packages))  # type: ignore[arg-type]
        if setting.is_closed:
            sys.path = [str(setting.linked), *sys.path, str(scratch)]
        else:  # Jupyter looks in the notebook's folder after the standard library
            packages = [n for n, folder in enumerate(sys.path) if folder.endswith("-packages")]
            sys.path.insert(min(packages, default=0), "")
        self.scratch = Scratch(scratch)
        return lower_limits

    def _start_shell(self, scratch: Path, setting: Setting) -> None:
        shell = make_shell(scratch, setting.limits.barred_packages, not setting.is_closed)
        self.shell, self.names = shell, shell.user_ns
        shell.display_pub.publish = shell.displayhook.write_format_data = self.displays.publish
        shell.displayhook.write_output_prompt = shell.displayhook.finish_displayhook = lambda: None
        shell.showtraceback = shell.showsyntaxerror = shell.showindentationerror = self._note_error
        plt.show = lambda *arguments, **keywords: self.displays.show_figures()
        self._usual_transformers = self._transformers()

    def files(self, operation: str, *arguments: Any) -> Any:
        return getattr(self.scratch, operation)(*arguments)

    def copied(self, pid: int) -> tuple[int, bool]:
        """Report a copy's process, and whether there were threads, which do not come with it."""
        return pid, threading.active_count() > 1

    def calm(self) -> bool:
        """Undo what a cell may have set that turns a harmless warning into an error."""
        was_strict = "raise" in np.seterr(**CALM).values()
        was_strict |= any(action == "error" for action, *_ in warnings.filters)
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", CHAINED)
        self.streams.install()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
        return was_strict

    def run(
        self, text: str, filename: str, is_last: bool, turn: float = 0, is_whole: bool = False
    ) -> list[str] | None:
        """Run a statement, or a whole cell as Jupyter would.

        If its turn runs out, return the functions that it was nearly always in.
        """
        before = {name: id(value) for name, value in self.names.items()}
        self._shown_error = None
        try:
            with budgets.turn(turn) as inside:
                if is_whole:
                    self._run_cell(text, filename)
                else:
                    self._execute(text, filename, is_last)
        except budgets.Spent:
            plt.close("all")
            return [name for name in inside if inside[name] > 0.8 * max(inside.values())]
        finally:
            self._pin_again()
            rebound = [
                str(name) for name, one in self.names.copy().items() if before.get(name) != id(one)
            ]
            self.reply.rebound = frozenset(rebound[:MAX_NAMES])
        if self._shown_error:
            raise self._shown_error
        return None

    def _run_cell(self, source: str, filename: str) -> None:
        compiler = self.shell.compile

        def name_once(*_: object) -> str:  # a cell may run others, as `%run` does
            del compiler.get_code_name
            return filename

        compiler.get_code_name = name_once
        self.shell.run_cell(source, store_history=True)

    def _note_error(self, exc_tuple: object = None, *arguments: Any, **keywords: Any) -> None:
        error = exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception()
        self._shown_error = self._shown_error or error

    def _execute(self, text: str, filename: str, is_last: bool) -> None:
        linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
        self.shell.history_manager.input_hist_parsed.append(text)
        tree = ast.parse(text, filename)
        last = tree.body[-1] if tree.body else None
        if not (is_last and isinstance(last, ast.Expr)) or text.rstrip().endswith(";"):
            return self._evaluate(tree, filename, "exec")
        tree.body.pop()
        self._evaluate(tree, filename, "exec")
        if (value := self._evaluate(ast.Expression(last.value), filename, "eval")) is not None:
            kinds = ["text/plain", *PICTURES, *RICH]
            self.displays.publish(self.shell.display_formatter.format(value, kinds)[0])

    def _evaluate(self, tree: ast.AST, filename: str, mode: str) -> Any:
        with self.shell.compile.extra_flags(AWAITING):
            return parallel.evaluate(self.shell.compile(tree, filename, mode), self.names)

    def show(self) -> None:
        """End a cell."""
        try:
            self.displays.show_figures()
        finally:
            self.scratch.remember()

    def test(self, code: Snippet, repeats: list[Snippet], seconds: float) -> dict[str, Any]:
        """Run a test here, where the student's code can tamper with it."""
        ending = Ending(is_out_of_time=True)
        self.shell.history_manager.store_inputs(self.shell.execution_count, code.text)
        self.shell.execution_count += 1
        with contextlib.suppress(budgets.Spent), budgets.turn(seconds):
            for repeat in repeats:
                with contextlib.suppress(Exception):
                    execute(repeat, self.names)
            ending = run_test(code, self.names, self.streams)
        self._pin_again()
        self.show()
        return asdict(ending)

    def reliances(self, imports: list[str], dotted: list[str]) -> dict[str, str]:
        found = reliances.describe(self.names, imports, dotted)
        if self._transformers() != self._usual_transformers:
            found[TRANSFORMERS] = "changed"
        return found

    def _transformers(self) -> list[Any]:
        shell = self.shell
        of_text = [*shell.input_transformers_cleanup, *shell.input_transformers_post]
        return [*shell.ast_transformers, *of_text, *shell.input_transformer_manager.line_transforms]

    def random_state(self) -> int:
        return hash(pickle.dumps((random.getstate(), np.random.get_state())))

    def trial_runs(self, operation: str, *arguments: Any) -> Any:
        return getattr(trial_runs, operation)(self.names, *arguments)

    def read(self, names: list[str]) -> None:
        """Send variables as the payload: a line for each, which is empty if it is undefined."""
        lines = (objects.encoded(self.names[n]) if n in self.names else b"" for n in names)
        self.reply.payload = b"\n".join(lines)

    def defined(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self.names]

    def use(self, number: int, operation: str, pickled: bytes, lines: int) -> None:
        with budgets.work(lines):
            self.reply.payload = objects.use(objects.held(number), operation, pickled)

    def probing(self, operation: str, *arguments: Any) -> Any:
        return getattr(probing, operation)(self.names, *arguments)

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
        for statement in marshal.loads(code):
            with contextlib.suppress(Exception):  # a given cell may be meant to fail
                parallel.evaluate(statement, self.model)
        self.show()

    def use_model(self, names: list[str], pin: bool) -> None:
        names = [name for name in names if name in self.model]
        if pin:
            self.pinned |= {name: self.model[name] for name in names}
            self._pin_again()
        else:
            self.names.update({name: _own_copy(self.model[name]) for name in names})

    def unpin(self, names: list[str]) -> None:
        self.pinned = {name: value for name, value in self.pinned.items() if name not in names}

    def _pin_again(self) -> None:
        """Put each stand-in back, to be called as the student's latest definition would be."""
        for name, stand_in in self.pinned.items():
            if (own := self.names.get(name)) is not stand_in and callable(own):
                self.pinned[name] = called_as(own, self.model[name], self._note_dropping)
        self.names.update(self.pinned)

    def _note_dropping(self) -> None:
        self.reply.signs |= {Sign.DROPPED_ARGUMENT}


def _own_copy(value: Any) -> Any:
    """A copy for the student's code to change, as later model answers need the value itself."""
    with contextlib.suppress(Exception):
        return copy.deepcopy(value)
    return value


def _defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        calls = any(isinstance(part, ast.Call) for part in ast.walk(node))
        return isinstance(node.value, ast.Lambda) or not calls
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
