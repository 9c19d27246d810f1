"""Inside the kernel: run an ordinary assignment's cells whole, as Jupyter would.

Its tests run here too, so a student's code can tamper with what this reports.
"""

import base64
import builtins
import contextlib
import functools
import io
import os
import signal
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from IPython.utils.text import SList

from courseware.sandbox.assertions import Assertions

KEPT = 10_000  # characters of a value or of stderr


class _Stderr(io.StringIO):
    def __init__(self, heard: Callable[[str], None]) -> None:
        super().__init__()
        self._heard = heard

    def write(self, text: str) -> int:
        # A progress bar is harmless. IPython may stand between it and us.
        writers = [
            frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe())
        ]
        if "tqdm.utils" not in writers[1:3]:
            self._heard(text)
        return len(text)


class WholeCells:
    @staticmethod
    @functools.cache
    def of(server: Any) -> "WholeCells":
        return WholeCells(server)

    def __init__(self, server: Any) -> None:
        """Undo the rules that only examined courseworks need."""
        self._server, shell = server, server.shell
        self._given: dict[str, bytes] = {}
        self._numbers: dict[str, int] = {}  # of the cells, by IPython's names for them
        self._error: BaseException | None = None
        self._seen: dict[str, Any] = {}
        self._assertions = Assertions()
        shell.init_magics()
        for name in ("autoreload", "aimport"):  # they would read every module, and some are hidden
            shell.register_magic_function(lambda line: None, magic_name=name)
        extensions = shell.extension_manager
        load = extensions.load_extension
        extensions.load_extension = lambda name: None if name == "autoreload" else load(name)
        shell.user_ns["__builtins__"] = builtins
        shell.system = lambda line: print(self._shell(shell.var_expand(line, 1)), end="")
        shell.getoutput = lambda line: SList(self._shell(shell.var_expand(line, 1)).splitlines())
        for name in ("bash", "sh"):  # IPython's own send signals
            shell.register_magic_function(functools.partial(self._script, name), "cell", name)
        shell.showtraceback = shell.showsyntaxerror = shell.showindentationerror = self._failed
        shell.displayhook.write_output_prompt = lambda: None
        shell.displayhook.write_format_data = self._gave
        shell.displayhook.finish_displayhook = lambda: None
        sys.stderr = _Stderr(self._complained)
        warnings.showwarning = lambda text, kind, *_, **__: print(f"{kind.__name__}: {text}")
        sys.unraisablehook = lambda ignored: None  # it may come in the middle of any later test
        del sys.path[0]  # Jupyter looks in the notebook's folder after the standard library
        packages = [n for n, folder in enumerate(sys.path) if folder.endswith("-packages")]
        sys.path.insert(min(packages, default=0), "")
        path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
        os.environ.update(NBGRADER_EXECUTION="autograde", PATH=path, PIP_NO_INDEX="1")

    def lay_out(self, files: dict[str, bytes]) -> None:
        """Only now, under confinement, may a student's modules come within reach of an import."""
        self._given, self._folder = files, Path.cwd()
        for name, data in files.items():
            with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(data)
                if data.startswith(b"#!"):  # modes cannot be changed here, only chosen
                    Path(name).unlink()
                    with open(os.open(name, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as script:
                        script.write(data)

    def made(self) -> dict[str, str]:
        """The files that the notebook wrote, which the next one may read."""
        paths = (path for path in self._folder.rglob("*") if not path.is_symlink())
        found = {str(p.relative_to(self._folder)): p.read_bytes() for p in paths if p.is_file()}
        new = {name: data for name, data in found.items() if data != self._given.get(name)}
        return {name: base64.b64encode(data).decode() for name, data in new.items()}

    def run(self, source: str, number: int, seconds: float, is_test: bool = False) -> None:
        shell, self._server.draws = self._server.shell, True
        self._error, self._seen = None, {"value": None, "stderr": "", "error": "", "places": []}
        known = set(shell.compile._filename_map)
        self._seen |= {"values": [], "interrupted": False}
        shell.ast_transformers += [self._assertions] * is_test
        signal.signal(signal.SIGPROF, self._interrupt)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            shell.run_cell(source, store_history=True)
            self._seen["values"] = self._assertions.values(self._error)
        finally:
            shell.ast_transformers = [
                t for t in shell.ast_transformers if t is not self._assertions
            ]
            signal.setitimer(signal.ITIMER_PROF, 0)
        self._numbers |= dict.fromkeys(shell.compile._filename_map.keys() - known, number)
        with contextlib.suppress(Exception):  # a picture that cannot be drawn fails no test
            self._server.show()
        if self._error:
            raise self._error

    def seen(self) -> dict[str, Any]:
        """What the last cell did."""
        seen, numbers = self._seen, self._numbers
        places = [(numbers[file], line or 0) for file, line in seen["places"] if file in numbers]
        return seen | {"places": places[:1] + places[1:][-20:]}

    def _interrupt(self, *signal_and_frame: object) -> None:
        """As nbgrader does, so that later cells find what this one had done."""
        self._seen["interrupted"] = True
        raise KeyboardInterrupt

    # nbgrader scores a test by whichever comes first of a value, an error and stderr.
    def _gave(self, data: dict[str, Any], metadata: object = None) -> None:
        if self._seen["value"] is None and not self._error:
            self._seen["value"] = str(data.get("text/plain", ""))[:KEPT]
        self._server.shell.display_pub.publish(data)

    def _complained(self, text: str) -> None:
        if self._seen["value"] is None:
            self._seen["stderr"] = (self._seen["stderr"] + text)[:KEPT]
        self._server.printed.write(text)

    def _failed(self, exc_tuple: object = None, *arguments: Any, **keywords: Any) -> None:
        error = exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception()
        if error and not self._error:
            frames = traceback.walk_tb(error.__traceback__)
            places = [(frame.f_code.co_filename, line) for frame, line in frames]
            self._error = error
            self._seen |= {"error": type(error).__name__, "places": places}

    def _script(self, program: str, line: str, cell: str) -> None:
        done = subprocess.run(
            [program, "-c", cell], capture_output=True, text=True, errors="replace"
        )
        print(done.stdout, end="")
        sys.stderr.write(done.stderr)
        done.check_returncode()

    def _shell(self, command: str) -> str:
        status, output = subprocess.getstatusoutput(command, errors="replace")
        self._server.shell.user_ns["_exit_code"] = status
        return output and f"{output}\n"
