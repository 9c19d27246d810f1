"""Follow a call of the student's function, and note what each line does to its variables."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from checks.hinting.snapshot import Line
from checks.time_limit import OutOfTime
from checks.writing_values import describe

FILE = "<answer>"
PASSES = 2  # of a loop, that are shown
SKIPPED = "         ... and so on, until:"


@dataclass
class _Step:
    """A statement that ran, and what it changed."""

    heading: list[str]
    notes: list[str] = field(default_factory=list)

    @property
    def is_skipped(self) -> bool:
        return self.heading == [SKIPPED]


@dataclass
class _Call:
    """How far one call of a function has got."""

    step: _Step
    statement: range
    values: dict[str, str] = field(default_factory=dict)
    error: BaseException | None = None

    def note_changes(self, frame: FrameType) -> None:
        for name, value in frame.f_locals.items():
            if (text := _described(value)) != self.values.get(name):
                self.values[name] = text
                self.step.notes.append(f"{name} = {text}")


class Tracer:
    """Within a `with` block, it keeps the trace of the latest call that a test makes."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._statements = _statements("\n".join(line.text for line in lines))
        self._steps: list[_Step] = []
        self._times_run: Counter[range] = Counter()
        self._calls: dict[FrameType, _Call] = {}

    def __enter__(self) -> None:
        sys.settrace(self._on_call)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)
        if self._calls:  # it was stopped
            self._steps.append(_Step(["         ... and it had not finished when it was stopped."]))

    def lines(self) -> list[str]:
        shown = []
        for step in self._steps:
            if step.notes or not step.is_skipped:
                shown += step.heading
                shown += [f"{'':9}→ {note}".replace("\n", f"\n{'':11}") for note in step.notes]
        return shown

    def _on_call(self, frame: FrameType, event: str, value: Any) -> Any:
        if frame.f_code.co_filename != FILE or frame.f_code.co_name.startswith("<"):
            return None
        if not self._calls:
            self._steps, self._times_run = [], Counter()
        head = self._statements[frame.f_lineno]
        if not self._counts_as_shown(head):  # a helper that has been seen enough
            return None
        self._calls[frame] = _Call(self._step(head), head)
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, value: Any) -> Any:
        call = self._calls[frame]
        if event == "exception":
            _, call.error, _ = value
        elif event == "line":
            call.error = None
            if frame.f_lineno not in call.statement:
                call.statement = self._statements[frame.f_lineno]
                is_shown = self._counts_as_shown(call.statement)
                if is_shown or not call.step.is_skipped:
                    call.note_changes(frame)
                    call.step = self._step(call.statement if is_shown else None)
        elif not isinstance(call.error, OutOfTime):
            call.note_changes(frame)
            if call.step.is_skipped:
                call.step = self._step(call.statement)
            if call.error:
                call.step.notes.append(f"{type(call.error).__name__}: {str(call.error)[:300]}")
            else:
                call.step.notes.append(f"the result is {_described(value)}")
            del self._calls[frame]
        return self._on_event

    def _counts_as_shown(self, statement: range) -> bool:
        self._times_run[statement] += 1
        return self._times_run[statement] <= PASSES

    def _step(self, statement: range | None) -> _Step:
        """Begin the next step: a statement or, with none, the passes that are left out."""
        lines = [self._lines[number - 1] for number in statement or ()]
        heading = [numbered(line) for line in lines if line.text.partition("#")[0].strip()]
        self._steps.append(_Step(heading or [SKIPPED]))
        return self._steps[-1]


def numbered(line: Line) -> str:
    return f"{line.number:>4} | {line.text}"


def _described(value: Any) -> str:
    """Describe a value, with the shape of each array in it."""
    is_of_objects = isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1
    is_sequence = is_of_objects or isinstance(value, (list, tuple))
    if is_sequence and any(getattr(item, "ndim", 0) for item in value[:8]):
        items = [f"\n  [{index}] {describe(item)}" for index, item in enumerate(value[:8])]
        return f"a sequence of {len(value)}:{''.join(items)}"
    return describe(value, with_shape=not is_sequence)


def _statements(source: str) -> dict[int, range]:
    """Return, for each line, those of its statement, or of the head of a `for` or the like."""
    found = {number: range(number, number + 1) for number in range(1, source.count("\n") + 2)}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None)
            end = max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
            lines = range(node.lineno, end + 1)
            found |= dict.fromkeys(lines, lines)
    return found
