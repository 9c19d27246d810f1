"""The last step's fresh process. It runs code as marking does, and reports on each step."""

from __future__ import annotations

import ast
import contextlib
import copy
import errno
import json
import os
import random
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TextIO

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from checks import diagnoses
from checks.cells_run import CellsRun, defined_in
from checks.failure import CheckFailed
from checks.fresh_run import Report
from checks.layout import Step

# These magics only wrap code, and would hide its errors and the names that it defines.
WRAPPERS = re.compile(r"\A\s*%%(?:time|capture)\b.*|^%time +", re.MULTILINE)
IDLE_MAGICS = ("autoreload", "aimport", "load_ext", "reload_ext", "config", "matplotlib")
IDLE_FACTOR = 10  # code that only waits uses no processor time, and must end too


class _Limit(NamedTuple):
    seconds: float
    what: str  # a cell or a call
    used_before: float
    started: float


class Runner:
    """Runs a job's steps in order, and writes a report on each to the pipe."""

    def __init__(self, job: dict[str, Any], pipe: TextIO) -> None:
        self._job, self._pipe, self._shell = job, pipe, _shell()
        self._steps = [Step(**step) for step in job["steps"]]
        self._limit: _Limit | None = None
        self._texts: dict[str, str] = {}  # by the file name in a traceback
        self._failed: list[Step] = []
        code = [step.source for step in self._steps if not step.is_check]
        run = [text for source in code for text in self._statements(source)]
        # As in marking, a test is apart from the notebook's names.
        self._given: dict[str, Any] = {"__name__": "__test__", "In": run}
        for text in job["definitions"]:
            with contextlib.suppress(Exception):  # its own cell will show the error
                exec(text, self._given)
        ours = [module for name, module in sys.modules.items() if name.split(".")[0] == "checks"]
        self._modules = {module: dict(vars(module)) for module in ours}

    def run(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        for number, step in enumerate(self._steps):
            if number in self._job["left_out"]:
                if step.criterion == "values" and callable(self._shell.user_ns.get(step.exercise)):
                    # Or every later use of it would be waited for too.
                    self._shell.user_ns[step.exercise] = _refusal(f"{step.exercise} did not finish")
                self._send(Report())
                continue
            with self._limited("cell"):
                report = self._check(step) if step.is_check else self._cell(step.source)
            if step.role == "given":
                self._keep_given_variables(step.source)
            self._send(report)

    def _keep_given_variables(self, source: str) -> None:
        """Keep those that a test reads as the course made them, whatever a later cell does."""
        tests = " ".join(step.source for step in self._steps if step.role == "test")
        read = set(re.findall(r"\w+", tests)) & self._shell.user_ns.keys()
        for text in self._statements(source):
            for name, definition in defined_in(text):
                if name in read and not definition.is_function:
                    with contextlib.suppress(Exception):  # a file, say, cannot be copied
                        self._given[name] = copy.deepcopy(self._shell.user_ns[name])

    def _cell(self, source: str) -> Report:
        """Run a cell as marking does, where an error ends only the statement that it is in."""
        reports = []
        for text in self._statements(source):
            try:
                exec(self._compiled(text), self._shell.user_ns)
            except BaseException as error:
                reports.append(Report(self._describe(error), isinstance(error, SyntaxError)))
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
        return max(reports, key=lambda report: report.is_syntax_error, default=Report())

    def _check(self, step: Step) -> Report:
        for module, original in self._modules.items():
            vars(module).update(original)
        names = self._shell.user_ns
        if step.role == "test":
            found = {name: names[name] for name in step.names if name in names}
            names = {n: _Answer(v, self._call) if callable(v) else v for n, v in found.items()}
        seen = {**self._given, **names, "In": self._given["In"]}
        try:
            exec(self._compiled(step.source), seen)
        except BaseException as error:
            is_ours = isinstance(error, CheckFailed)
            lines = str(error).splitlines()[1:] if is_ours else [self._describe(error)]
            lines += self._earlier_fault(step)
            self._failed.append(step)
            return Report("\n".join(line.removeprefix("  ") for line in lines))
        finally:  # a later test may read what this one made
            self._given.update({name: seen[name] for name in seen.keys() - names.keys()})
        return Report()

    def _earlier_fault(self, step: Step) -> list[str]:
        used = CellsRun(self._given).functions_used([step.exercise]) - {step.exercise}
        alike = [other for other in self._failed if other.criterion in ("values", step.criterion)]
        return [diagnoses.USES_FAILING.format(s.exercise) for s in alike if s.exercise in used][:1]

    def _call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            with self._limited("call"):
                return function(*arguments, **keywords)
        except Exception as error:
            vars(error)["student_line"] = self._line_of(error)
            raise

    def _statements(self, source: str) -> list[str]:
        """Split a cell, so that a syntax error spoils only one function or what lies between."""
        try:
            python = self._shell.input_transformer_manager.transform_cell(WRAPPERS.sub("", source))
            nodes = ast.parse(python).body
        except (SyntaxError, ValueError, RecursionError):
            parts = [part for part in re.split(r"(?m)^(?=def |class )", source) if part]
            return parts if len(parts) < 2 else [s for p in parts for s in self._statements(p)]
        ends, lines = sorted({node.end_lineno or 0 for node in nodes}), python.split("\n")
        ends = [e for e in ends if not any(n.lineno <= e < (n.end_lineno or 0) for n in nodes)]
        return ["\n".join(lines[start:end]) for start, end in zip([0, *ends], ends)]

    def _compiled(self, text: str) -> Any:
        name = f"<cell {len(self._texts)}>"
        self._texts[name] = text
        return compile(text, name, "exec", dont_inherit=True)

    def _line_of(self, error: BaseException) -> str:
        places = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        lines = [self._texts[f].split("\n")[n - 1 : n] for f, n in places if f in self._texts]
        return "".join(lines[-1]).strip()[:200] if lines else ""

    def _describe(self, error: BaseException) -> str:
        text = error.msg if isinstance(error, SyntaxError) else str(error).strip()
        what = f"{type(error).__name__}: {text[:300]}".removesuffix(": ")
        return f"{what}\nThe line: {line}" if (line := self._line_of(error)) else what

    @contextlib.contextmanager
    def _limited(self, what: str) -> Iterator[None]:
        outer = self._limit
        seconds = self._job[f"{what}_seconds"]
        self._limit = _Limit(seconds, what, time.process_time(), time.monotonic())
        try:
            yield
        finally:
            self._limit = outer

    def _watch(self) -> None:
        while True:
            time.sleep(0.1)
            if limit := self._limit:
                seconds, what, used_before, started = limit
                used, waited = time.process_time() - used_before, time.monotonic() - started
                if min(used, waited) > seconds or waited > IDLE_FACTOR * seconds:
                    problem = f"It did not finish in the {seconds:g} s that marking gives a {what}."
                    self._send(Report(problem, is_fatal=True))
                    os._exit(1)

    def _send(self, report: Report) -> None:
        self._pipe.write(json.dumps(report) + "\n")
        self._pipe.flush()


class _Answer:
    """A student's function, as a test sees it."""

    def __init__(self, function: Callable[..., Any], call: Callable[..., Any]) -> None:
        self._function, self._call = function, call

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._call(self._function, *arguments, **keywords)


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
        raise RuntimeError(message)

    return refuse


def _shell() -> Any:
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Any = InteractiveShell.instance(config=config, ipython_dir=os.path.abspath(".ipython"))
    shell.system = shell.getoutput = _refusal("Shell commands are not run in marking.")
    for name in IDLE_MAGICS:
        shell.magics_manager.magics["line"][name] = lambda line: None
    return shell


def _hide(folders: list[str]) -> None:
    """Refuse a full path to a file beside the notebook, which marking would not find."""
    hidden = set(map(os.path.realpath, folders))

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            if os.path.dirname(os.path.realpath(arguments[0])) in hidden:
                raise FileNotFoundError(errno.ENOENT, "Marking has no such path", arguments[0])

    sys.addaudithook(refuse)


def main() -> None:
    job = json.loads(Path(__file__).with_name("job").read_text())
    pipe = os.fdopen(os.dup(1), "w")
    runner = Runner(job, pipe)
    print("\nready", flush=True)
    for number in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), number)
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")
    _hide(job["folders"])
    random.seed(0)
    np.random.seed(0)
    runner.run()


if __name__ == "__main__":
    main()
