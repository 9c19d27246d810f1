"""The kernel's part in a search for a mend: run thousands of versions of an answer on probes.

Only digests come out. What the code prints, and the words of its errors, go nowhere. The state
here belongs to one copy of the kernel, which is ended with the search.
"""

import contextlib
import functools
import gc
import io
import json
import pickle
import random
import re
import resource
import sys
import time
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import cloudpickle
import numpy as np

from courseware.sandbox import budgets
from courseware.sandbox.trial_runs import fresh_inputs
from courseware.sandbox.trial_runs.digests import digest, summary
from courseware.sandbox.trial_runs.probes import Probe, ProbeStep, Recorder

FILE = "<cell edited>"
FUNCTION_START = re.compile(r"(?<=\n\n)(?=def )")
# The names of functions that a version may call.
NOTE, SPOIL, RECORD = "__note__", "__spoil__", "__record__"
# In place of an error's name.
TOO_MUCH_WORK, TOO_SLOW = "too much work", "too slow"
ROWS = "rows of "  # starts the key of a noted array's first and last rows
REPLY_SECONDS = 2  # after this long, what is done is sent back, and the rest is asked for again
MAX_NOTES = 6  # for one part of the code

_probes: list[bytes] = []
_recorders: list[Recorder] = []


def prepare(names: dict[str, Any]) -> None:
    """Have NumPy take its buffers now, make unset memory the same everywhere, and never wait."""
    gc.freeze()  # or a collection could pass for a slow try
    np.ones((200, 200)) @ np.ones((200, 200))
    vars(np)["empty"] = lambda shape, dtype=float, **_: np.full(shape, 7, dtype)
    vars(np)["empty_like"] = lambda like, dtype=None, **_: np.full_like(like, 7, dtype)
    vars(time)["sleep"] = lambda seconds: None


def start_recording(names: dict[str, Any]) -> None:
    _recorders.append(Recorder())
    names[RECORD] = functools.partial(_recorders[-1].watch, names)


def add_recorded(names: dict[str, Any]) -> list[tuple[int, int]]:
    return _added(_recorders.pop().probes())


def add_variables(names: dict[str, Any], read: list[str], inputs: list[str]) -> list[Any]:
    found = {}
    for name in inputs:
        with contextlib.suppress(Exception):  # what cannot be copied is used as it stands
            found[name] = pickle.loads(cloudpickle.dumps(names[name]))
    return _added([Probe([ProbeStep(name) for name in read], found)])


def add_fresh(names: dict[str, Any], numbers: list[int], most: int) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for probe in fresh_inputs.like([pickle.loads(_probes[number]) for number in numbers]):
        if len(found) < most and cloudpickle.dumps(probe) not in _probes:
            found += _added([probe])
    return found


def _added(probes: list[Probe]) -> list[tuple[int, int]]:
    """Keep them, and return the number and the size of each."""
    _probes.extend(map(cloudpickle.dumps, probes))
    return list(enumerate(map(_size, probes), len(_probes) - len(probes)))


def _size(value: Any) -> int:
    if isinstance(value, list | tuple | dict):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    if isinstance(value, int):  # it may be a number of rounds
        return min(abs(value), 200)
    return size if isinstance(size := getattr(value, "size", 0), int) else 0


def run(
    names: dict[str, Any],
    sources: list[str],
    asked: list[tuple[int, int, bool]],
    seconds: float,
    memory: int,
) -> str:
    """Return JSON: for the first few sources, what each did on each probe.

    Each of `asked` is a probe's number, the lines that it may run, and whether to see inside.
    """
    rows, started = [], time.process_time()
    with budgets.stopwatch() as restart, _memory_limit(memory):
        for source in sources:
            runs = ((TrialRun(lines, inside), _probes[number]) for number, lines, inside in asked)
            rows.append([one.of(source, names, probe, restart, seconds) for one, probe in runs])
            if time.process_time() - started > REPLY_SECONDS:
                break
    return json.dumps(rows)


@contextlib.contextmanager
def _memory_limit(size: int) -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    with contextlib.suppress(ValueError):  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_AS, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


class TrialRun:
    """One version on one probe."""

    def __init__(self, most_lines: int, inside: bool) -> None:
        """Limit the lines that it may run. With `most_lines` of 0, they are not counted."""
        self._most_lines, self._inside = most_lines, inside
        self._lines = self._library_calls = 0
        self._reached: set[int] = set()
        self._variables: dict[str, dict[str, Any]] = {}  # of each function, as it first ended
        self._notes: dict[int, list[int]] = {}
        self._last: dict[int, Any] = {}

    def of(
        self,
        source: str,
        names: dict[str, Any],
        pickled: bytes,
        restart: Callable[[float], object],
        seconds: float,
    ) -> dict[str, Any]:
        found: dict[str, Any] = {}
        started = time.process_time()
        try:
            restart(seconds)
            found = self._outcome(source, names, pickle.loads(pickled))
            restart(0)
        except BaseException as error:
            restart(0)
            found = {"error": TOO_SLOW if isinstance(error, budgets.Spent) else TOO_MUCH_WORK}
        if self._lines > self._most_lines > 0:  # even if the code caught it
            found = {"error": TOO_MUCH_WORK}
        work = {"lines": self._lines, "calls": self._library_calls, "progress": len(self._reached)}
        return {**found, **work, "seconds": time.process_time() - started}

    def _outcome(self, source: str, names: dict[str, Any], probe: Probe) -> dict[str, Any]:
        scope = {**names, **probe.inputs, NOTE: self._note, SPOIL: _spoilt}
        sys.stdout = sys.stderr = printed = io.StringIO()
        if "random" in source:
            random.seed(0)
            np.random.seed(0)
        found: dict[str, Any] = {}
        try:
            compiled = _compiled(source)
            sys.settrace(self._enter)
            for code in compiled:
                exec(code, scope)
            result = probe.ask(scope)
        except (MemoryError, RecursionError):
            raise
        except Exception as error:
            found["error"], result = type(error).__name__, None
        finally:
            sys.settrace(None)
        if not found:
            found["result"], found["sample"] = summary(result, printed.getvalue())
        if self._inside:
            found["values"] = self._values(result)
        return found

    def _values(self, result: Any) -> dict[str, list[int]]:
        found = {
            f"{function}.{name}": [digest(value)]
            for function, variables in self._variables.items()
            for name, value in variables.items()
        }
        if isinstance(result, tuple):
            found["result"] = [digest(part) for part in result[:8]]
        for key, last in self._last.items():
            found[str(key)] = [*self._notes[key], digest(last)]
            if isinstance(last, np.ndarray) and last.ndim and len(last):  # as a loop would see it
                found[f"{ROWS}{key}"] = [digest(last[0]), digest(last[-1])]
        return found

    def _note(self, key: int, value: Any) -> Any:
        self._last[key] = value
        if len(notes := self._notes.setdefault(key, [])) < MAX_NOTES:
            notes.append(digest(value))
        return value

    def _enter(self, frame: FrameType, *_: object) -> Any:
        if not frame.f_code.co_filename.startswith(("<cell", "<model")):
            self._library_calls += 1
            return None
        frame.f_trace_lines = self._most_lines > 0
        return self._step

    def _step(self, frame: FrameType, event: str, returned: object) -> Any:
        self._lines += 1
        if self._lines > self._most_lines > 0:
            raise budgets.Spent
        if frame.f_code.co_filename == FILE:
            if self._inside:
                self._look_inside(frame, event, returned)
            self._reached.add(frame.f_lineno)
        return self._step

    def _look_inside(self, frame: FrameType, event: str, returned: object) -> None:
        """Keep each function's variables as it first ends, and as it first comes round again."""
        name = frame.f_code.co_name
        if name == "<module>" and event == "return":
            own = {n: frame.f_globals[n] for n in frame.f_code.co_names if n in frame.f_globals}
            self._variables.setdefault("", {}).update(own)
        elif event == "return":
            if name.isidentifier() and name not in self._variables:
                self._variables[name] = {**frame.f_locals, "return": returned}
        elif frame.f_lineno in self._reached and f"{name} again" not in self._variables:
            if name.isidentifier():
                self._variables[f"{name} again"] = dict(frame.f_locals)


def _compiled(source: str) -> list[CodeType]:
    """Compile function by function, since an edit leaves most of them as they were."""
    found, above = [], 0
    for part in FUNCTION_START.split(source):
        found.append(_compile("\n" * above + part))
        above += part.count("\n")
    return found


@functools.lru_cache(64)
def _compile(text: str) -> CodeType:
    return compile(text, FILE, "exec")


def _spoilt(value: Any) -> Any:
    """Another value of the same sort, to find out whether this one matters."""
    if isinstance(value, bool | np.bool_) or getattr(value, "dtype", None) == np.dtype(bool):
        return np.logical_not(value)
    if isinstance(value, int | float | np.number | np.ndarray):
        return 4 - 2 * value
    return value[1:] if isinstance(value, list | tuple | str) and value else None
