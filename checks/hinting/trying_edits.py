"""The hint's own process. It tries edits on the visible tests, and reports each finding at once."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import os
import pickle
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType, ModuleType
from typing import Any

from checks.edits import Edit, edits_of
from checks.hinting.clues import EarlierFault, Finding, Passing, Trace, Unusable
from checks.hinting.line_by_line import FILE, Tracer
from checks.hinting.snapshot import Copy, Job
from checks.time_limit import OutOfTime, within

# In seconds of processor time.
ALL_SECONDS = 8.0
SEARCH_SECONDS = 3.0
IDLE_SECONDS = 0.003  # what the threads that keep watch may use between two looks
TEST_SECONDS = 1.0
FIRST_TRY_SECONDS = 0.03  # an edit that takes longer is tried again once the quick ones are done

STUCK_SECONDS = 2  # by the clock

STDERR = 2  # since a call redirects `sys.stderr`
WRITING = os.O_WRONLY | os.O_RDWR
CHANGES_TO_THE_COMPUTER = ("os.remove", "os.rename", "os.rmdir", "os.system", "subprocess.Popen")


class Trials:
    def __init__(self, job: Job) -> None:
        self._job = job
        sys.modules["__main__"] = notebook = ModuleType("__main__")  # where pickles look
        self._names = vars(notebook)
        self._names.update(__quick__=True, display=print)

    def findings(self) -> Iterator[Finding]:
        job = self._job
        lost = [name for name, copy in job.names.items() if not self._make(name, copy)]
        sys.addaudithook(_refuse_changes)
        threading.Thread(target=_end_if_stuck, daemon=True).start()
        if needed := [name for name in lost if name in job.needed]:
            yield Unusable(needed[0])
            return
        tracer, failing = Tracer(job.lines), None
        for criterion, test in job.tests.items():
            if not self._passes(job.source, test, TEST_SECONDS):
                failing = criterion
                break
        if not failing:
            yield Trace("", [])
            return
        for name, tests in job.earlier_tests.items():
            alike = [tests[key] for key in tests if key in ("values", failing)]
            if not all(self._passes(job.source, test, TEST_SECONDS) for test in alike):
                yield EarlierFault(name)
                return
        with tracer:
            self._passes(job.source, job.tests[failing], TEST_SECONDS / 2)
        yield Trace(failing, tracer.lines())
        yield from self._search(failing)

    def _search(self, failing: str) -> Iterator[Passing]:
        job, deadline = self._job, time.process_time() + SEARCH_SECONDS
        edits = edits_of(job.source, job.name, job.names)
        # The student was given the parameters, so the slip is in how they are used.
        given = _parameters(job.source, job.name)
        waiting: Iterable[Edit] = (e for e in edits if _parameters(e.source, job.name) == given)
        for seconds in (FIRST_TRY_SECONDS, TEST_SECONDS):
            slow = []
            for edit in waiting:
                if time.process_time() > deadline:
                    return
                passes = self._passes(edit.source, job.tests[failing], seconds)
                if passes is None:
                    slow.append(edit)
                elif passes:
                    yield Passing(edit, [key for key in job.tests if self._mends(edit, key)])
            waiting = slow

    def _mends(self, edit: Edit, criterion: str) -> bool:
        return bool(self._passes(edit.source, self._job.tests[criterion], TEST_SECONDS))

    def _passes(self, source: str, test: str, seconds: float) -> bool | None:
        """Return whether this version of the function passes, or None if its time runs out."""

        def run() -> None:
            exec(compile(source, FILE, "exec"), self._names)
            exec(_compiled(test), self._names)

        try:
            within(seconds, run)
        except OutOfTime:
            return None
        except (Exception, SystemExit):
            return False
        return True

    def _make(self, name: str, copy: Copy) -> bool:
        with contextlib.suppress(Exception):
            if copy.module:
                self._names[name] = importlib.import_module(copy.module)
            elif copy.pickled:
                self._names[name] = pickle.loads(copy.pickled)
        if name not in self._names:
            with contextlib.suppress(Exception):
                exec(copy.code, self._names)
        return name in self._names


def _parameters(source: str, name: str) -> list[str]:
    head = re.search(rf"def +{name} *\(([^)]*)", source)
    return re.findall(r"(?:^|,)\s*(\w+)", head[1]) if head else []


@cache
def _compiled(test: str) -> CodeType:
    return compile(test, "<test>", "exec")


def _end_if_stuck() -> None:
    """Put off an exit for as long as the trials go on as they should.

    Code that is inside a library, or asleep, cannot be interrupted. It keeps this thread from
    running, or uses no processor time, or uses too much.
    """
    used, deadline = 0.0, time.process_time() + ALL_SECONDS
    while used < deadline:
        if time.process_time() - used > IDLE_SECONDS:
            faulthandler.dump_traceback_later(STUCK_SECONDS, file=STDERR, exit=True)
        used = time.process_time()
        time.sleep(STUCK_SECONDS / 10)


def _refuse_changes(event: str, arguments: tuple[Any, ...]) -> None:
    """Keep an edit from harming a file by accident, as by swapping two arguments."""
    if event in CHANGES_TO_THE_COMPUTER or (event == "open" and arguments[2] & WRITING):
        raise PermissionError("A hint changes no file.")


def main() -> None:
    job = pickle.load(sys.stdin.buffer)
    pipe = os.fdopen(os.dup(1), "wb")
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")
    os.dup2(sys.stdout.fileno(), 1)
    for finding in Trials(job).findings():
        pickle.dump(finding, pipe)
        pipe.flush()
    os._exit(0)  # without waiting for any thread that the student's code began
