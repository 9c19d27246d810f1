"""A quick summary of how the checks stood when this kernel last ran them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from checks import saved
from checks.cells_run import CellsRun
from checks.given_out import given_cells
from checks.saved import CannotCheck, Saved


@dataclass
class Outcome:
    """How a check stood when it was last run."""

    names: set[str]
    cells_before: int
    cells_run: CellsRun
    passed: bool = False
    cause: str = ""  # of its failure
    ran_out_of_time: bool = False

    @property
    def is_current(self) -> bool:
        """Whether the code that it checked is still the kernel's."""
        run = self.cells_run
        return not (run.in_jupyter and run.has_changed(self.names, self.cells_before))


OUTCOMES: dict[str, dict[str, Outcome]] = {}  # by exercise and criterion


@dataclass
class Row:
    name: str
    title: str
    criteria: list[str] = field(default_factory=list)
    by_person: bool = False


def report(counts: Mapping[str, int] | None) -> None:
    try:
        notebook, _ = saved.find(_exercises, given_cells())
    except CannotCheck:
        notebook = None
    exercises = _exercises(notebook) if notebook and not counts else []
    if not exercises:
        exercises = [Row(n, n, [*OUTCOMES.get(n, {})]) for n in counts or OUTCOMES]
        if not counts:
            print("The notebook's file was not found, so this lists only checks run.\n")
    width = max((len(exercise.title) for exercise in exercises), default=0)
    for exercise in exercises:
        count = counts[exercise.name] if counts else len(exercise.criteria)
        sign, words = _standing(exercise, count, notebook)
        print(f"{sign} {exercise.title.ljust(width)}  {words}")
    print("\nThis is only how the checks stood when you last ran them. Marking adds hidden cases.")
    print("It also reads only the saved file. To check that, save, and run `checks.last_step()`.")


def _standing(exercise: Row, count: int, notebook: Saved | None) -> tuple[str, str]:
    if exercise.by_person:
        return "•", "marked by a person, so see that you have done it"
    run = OUTCOMES.get(exercise.name, {})  # with any check that carries no marks
    if any(o.cells_run.has_changed(o.names, o.cells_before) for o in run.values()):
        return "?", "changed since its checks ran: run them again"
    failed = [name for name, outcome in run.items() if not outcome.passed]
    problems = [f"fails: {', '.join(failed)}"] if failed else []
    if waiting := max(count - len(run), len({*exercise.criteria} - run.keys())):
        problems.append(f"{waiting} of {count} not run yet")
    if problems or not run:
        return "✗", "; ".join(problems) or "no check has been run"
    code = [cell.source for cell in notebook.cells if cell.type == "code"] if notebook else []
    if code and not all(o.cells_run.agrees_with(code, o.names) for o in run.values()):
        return "?", "the saved file does not have the code that was checked"
    return "✓", "passed when last run"


def _exercises(notebook: Saved) -> list[Row]:
    exercises: dict[str, Row] = {}
    heading = ""
    for cell in notebook.cells:
        about, name = cell.nbgrader, cell.nbgrader.get("grade_id", "")
        tested, _, criterion = name.removeprefix("test_").partition("-")
        if about.get("solution"):
            title = re.sub(r" *\([\d.]+ marks?\)|[$`]", "", heading) or name
            exercises.setdefault(name, Row(name, title, [], about.get("grade", False)))
            heading = ""
        elif about.get("grade") and tested in exercises:
            criterion = criterion.replace("-", " ") or "values"
            if criterion not in exercises[tested].criteria:  # the cell may have been copied
                exercises[tested].criteria.append(criterion)
        elif cell.type == "markdown" and (about or not heading):
            heading = [heading, *re.findall(r"(?m)^#+ +(.+)", cell.source)][-1]
    return list(exercises.values())
