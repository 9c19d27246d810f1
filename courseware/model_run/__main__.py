"""The process in which the model answers run."""

import os
import pickle
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from courseware.model_run import RECORD, ModelCell, ModelJob, ModelResults
from courseware.model_run.examples import ExampleRecorder, time_limit


class Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing, when `%matplotlib inline` asks for a window."""


class OpenedFiles:
    """Notes each file of the working folder that is opened, and whose code opened it."""

    def __init__(self, findings: ModelResults) -> None:
        self._findings, self._folder = findings, Path.cwd().resolve()
        self.cells: dict[str, ModelCell] = {}  # by the file name that IPython gives each

    def note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect") or isinstance(arguments[0], int):
            return
        path = Path(os.fsdecode(arguments[0])).resolve()
        if path.is_relative_to(self._folder):
            places = [
                (self.cells[frame.f_code.co_filename], line)
                for frame, line in traceback.walk_stack(sys._getframe())
                if frame.f_code.co_filename in self.cells
            ]
            is_hidden = any(line in cell.hidden_lines for cell, line in places)
            name = path.relative_to(self._folder).as_posix()
            if is_hidden and not any(cell.is_answer for cell, _ in places):
                self._findings.opened_by_hidden_tests.add(name)
            else:
                self._findings.opened.add(name)


def run(task: ModelJob, home: Path) -> ModelResults:
    findings = ModelResults()
    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell.instance(config=config, ipython_dir=str(home))
    recorder, opened = ExampleRecorder(shell.user_ns), OpenedFiles(findings)
    shell.user_ns[RECORD] = recorder.record
    sys.path.insert(0, os.getcwd())
    sys.addaudithook(opened.note)
    for index, cell in enumerate(task.cells):
        # IPython drops blank lines at the top, which would shift the others' numbers.
        source = "#" + cell.source if cell.hidden_lines and cell.source[:1] == "\n" else cell.source
        name = shell.compile.get_code_name(source, shell.transform_cell(source), index + 1)
        opened.cells[name] = cell
        shell.execution_count = index + 1
        with time_limit(task.cell_seconds, signal.ITIMER_PROF, signal.SIGPROF):
            outcome = shell.run_cell(source)
        if task.varies:
            recorder.vary()
        if error := outcome.error_before_exec or outcome.error_in_exec:
            findings.errors[index] = f"{type(error).__name__}: {error}"
    findings.examples = recorder.examples
    return findings


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    exchange.write_bytes(pickle.dumps(run(pickle.loads(exchange.read_bytes()), exchange.parent)))
    os._exit(0)  # a thread that the notebook started is not waited for
