"""The process in which tests run outside the kernel. It is confined, and runs no student's code.

All that a test asks of the kernel goes through the examiner, which holds it to the limits.
"""

import builtins
import contextlib
import copy
import os
import random
import socket
import sys
import tempfile
import time
import warnings
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import matplotlib.pyplot as plt
import numpy as np

from courseware.sandbox import confinement, parallel, reliances, resources, student_errors
from courseware.sandbox.channel import Reply, receive
from courseware.sandbox.handles import CannotCross, Copying, Kernel
from courseware.sandbox.running_tests import Ending, Snippet, execute, run_test
from courseware.sandbox.shell import accept_older_spellings
from courseware.sandbox.streams import Streams
from courseware.sandbox.watchdog import Stopped
from courseware.settings import Limits

SEED = 1  # not the kernel's, so that a given variable that is random is seen to be
WORTH_KEEPING = 0.02  # seconds that a given statement took


@dataclass(frozen=True)
class Request:
    code: Snippet
    repeats: Sequence[Snippet] = ()  # what it needs of given cells and earlier tests
    live: Sequence[str] = ()  # names to take from the kernel
    rebound: Collection[str] = ()  # those of them that the repeats are meant to replace
    unknown: Sequence[str] = ()  # to take from there unless the repeats make them
    given_classes: Collection[str] = ()
    attributes: Collection[str] | None = ()  # see `handles.POSING`
    copying: Copying = Copying.EXACT
    more_names: dict[str, Any] = field(default_factory=dict)
    describing: tuple[list[str], list[str]] | None = None  # in place of the test: see `reliances`


def serve(
    channel: socket.socket, folder: Path, linked: Path, limits: Limits, secrets: list[Path] | None
) -> NoReturn:
    os.environ.update(HOME=str(folder), TMPDIR=str(folder), NBGRADER_EXECUTION="autograde")
    tempfile.tempdir, sys.dont_write_bytecode = None, True
    sys.path.insert(0, str(folder))
    vars(builtins)["display"] = print
    accept_older_spellings()
    parallel.make_serial()
    receive(channel)
    lower_limits = resources.impose(limits)
    if secrets is not None:
        confinement.confine(folder, linked, secrets, [], limits.readable_folders)
    channel.sendall(Reply(lower_limits).encode())
    runner = _Runner(channel, folder)
    while True:
        request, _ = receive(channel)
        channel.sendall(Reply(("ended", runner.run(request))).encode())


class _Runner:
    def __init__(self, channel: socket.socket, folder: Path) -> None:
        self._channel, self._folder, self._streams = channel, folder, Streams()
        self._made: dict[Snippet, dict[str, Any]] = {}  # by slow given statements

    def run(self, request: Request) -> dict[str, Any]:
        os.chdir(self._folder)
        plt.close("all")
        self._streams.install()
        sys.modules["__main__"] = ModuleType("__main__")
        names = vars(sys.modules["__main__"])
        kernel = Kernel(self._ask, request.attributes, request.given_classes, request.copying)
        with warnings.catch_warnings(action="ignore"):
            try:
                self._prepare(request, names, kernel)
            except (Stopped, CannotCross, student_errors.StudentError) as error:
                return asdict(Ending(error="RuntimeError", message=str(error)))
            if request.describing:
                return dict(reliances.describe(names, *request.describing))
            _seed()
            ending = run_test(request.code, names, self._streams)
        ending.gave_table, ending.attributes = kernel.gave_table, sorted(kernel.attributes)
        ending.gave_subclass = kernel.gave_subclass
        return asdict(ending)

    def _prepare(self, request: Request, names: dict[str, Any], kernel: Kernel) -> None:
        _seed()
        live = kernel.read(list(request.live))
        names |= live | request.more_names
        for repeat in request.repeats:
            with contextlib.suppress(Exception):
                self._repeat(repeat, names)
        for name in set(request.live).difference(request.rebound):
            names.pop(name, None)
        names |= {name: live[name] for name in live if name not in request.rebound}
        names |= kernel.read([name for name in request.unknown if name not in names])

    def _repeat(self, code: Snippet, names: dict[str, Any]) -> None:
        """Run a given statement again, or reuse its values if it is slow, as loading data is."""
        if code in self._made:
            names |= copy.deepcopy(self._made[code])
            return
        before, started = dict(names), time.process_time()
        execute(code, names)
        if code.only_assigns and time.process_time() - started > WORTH_KEEPING:
            new = {name: value for name, value in names.items() if value is not before.get(name)}
            self._made[code] = copy.deepcopy(new)

    def _ask(self, *message: Any, payload: bytes = b"") -> bytes:
        self._channel.sendall(Reply(message, payload=payload).encode())
        (reply, student_line), _ = receive(self._channel)
        if not reply:
            raise Stopped
        print(reply.printed, end="")
        if reply.error:
            error = student_errors.raised_again(reply.error)
            error.student_line = student_line
            raise error
        return bytes(reply.payload)


def _seed() -> None:
    random.seed(SEED)
    np.random.seed(SEED)
