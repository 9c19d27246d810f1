"""Say in one line why a given picture cannot be drawn yet."""

from __future__ import annotations

import sys
from types import TracebackType
from typing import Any

from checks.cells_run import RUN_ABOVE, CellsRun
from checks.standing import OUTCOMES


class Needs:
    def __init__(self, exercises: dict[str, int]) -> None:
        self._exercises = exercises

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not (isinstance(error, Exception) and trace):
            return False
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")  # it would be half drawn
        print(self._why(error, CellsRun(trace.tb_frame.f_globals)))
        return True

    def _why(self, error: Exception, cells_run: CellsRun) -> str:
        defined = cells_run.definitions()
        unfinished = [
            name
            for name in self._exercises
            if name not in cells_run.notebook or (name in defined and defined[name].is_stub)
        ]
        failing = [
            name
            for name in self._exercises
            if name in OUTCOMES and not all(outcome.passed for outcome in OUTCOMES[name].values())
        ]
        if cells_run.has_just_started(getattr(error, "name", "")):
            return RUN_ABOVE
        if unfinished:
            return f"This picture needs you to finish and run {self._listed(unfinished)}."
        if failing:
            return f"This picture needs {self._listed(failing)}, whose checks fail."
        what = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".removesuffix(": ")
        return f"This picture could not be drawn from {self._listed([*self._exercises])}. {what}"

    def _listed(self, names: list[str]) -> str:
        listed = [f"Exercise {self._exercises[name]} (`{name}`)" for name in names]
        return " and ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))
