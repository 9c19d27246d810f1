"""Sum up the checks. The exercises and their marks are read from the notebook beside this file."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from checks.cells_run import CellsRun


@dataclass
class Outcome:
    """How a check stood when it was last run."""

    names: set[str]
    cells_run: int
    history: CellsRun
    passed: bool = False


OUTCOMES: dict[str, dict[str, Outcome]] = {}  # by exercise and criterion, as last run


@dataclass
class Exercise:
    name: str
    title: str
    marks: float = 0
    criteria: list[str] = field(default_factory=list)
    saved: str = ""  # its answer cell, as in the file
    by_person: bool = False


def report(outcomes: Mapping[str, Mapping[str, Outcome]], counts: Mapping[str, int] | None) -> None:
    history = next((o.history for each in outcomes.values() for o in each.values()), CellsRun({}))
    exercises = [] if counts else _read_notebook(outcomes.keys(), _typed(history))
    if not exercises:
        exercises = [Exercise(n, n, criteria=[*outcomes.get(n, {})]) for n in counts or outcomes]
        if not counts:
            print("The notebook's file was not found, so this lists only checks run.\n")
    rows, passes, total = [], 0, 0
    for exercise in exercises:
        count = counts[exercise.name] if counts else len(exercise.criteria)
        sign, status, passing = _standing(exercise, outcomes.get(exercise.name, {}), count, history)
        marks = f"{exercise.marks:g} mark{'s' * (exercise.marks != 1)}" if exercise.marks else ""
        rows.append((sign, exercise.title, marks, status))
        passes, total = passes + passing, total + count
    width = max((len(title) for _, title, _, _ in rows), default=0)
    for sign, title, marks, status in rows:
        print(sign, title.ljust(width), *([marks.rjust(9), ""] if marks else []), status)
    print(f"\n{passes} of {total} visible checks pass.")
    print("Hidden cases follow at marking, so a tick is not yet a mark.")
    if by_person := [exercise.title for exercise in exercises if exercise.by_person]:
        print("A person marks these, so see that you have done them:", *by_person, sep="\n  ")


def _standing(
    exercise: Exercise, outcomes: Mapping[str, Outcome], count: int, history: CellsRun
) -> tuple[str, str, int]:
    """Return a sign, some words and the number of checks that pass."""
    if exercise.by_person:
        return "•", "marked by a person", 0
    run = {name: outcomes[name] for name in exercise.criteria if name in outcomes}
    if any(o.history.has_changed(o.names, o.cells_run) for o in run.values()):
        return "?", "changed since its checks ran: run them again", 0
    failed = [name for name, outcome in run.items() if not outcome.passed]
    problems = [f"fails: {', '.join(failed)}"] if failed else []
    if len(run) < count:
        problems.append(f"{count - len(run)} of {count} not run yet")
    if problems:
        return "✗", "; ".join(problems), len(run) - len(failed)
    # A stub tells nothing: in Colab, the file here is the blank one from the zip.
    is_answered = exercise.saved and "raise NotImplementedError" not in exercise.saved
    if history.in_jupyter and is_answered and exercise.saved not in _typed(history):
        return "?", "the saved code is not what was checked: save, then run it and its checks", 0
    return "✓", "passes", count


def _typed(history: CellsRun) -> set[str]:
    """Return the cells that have been run, as typed."""
    shell = history.notebook["get_ipython"]() if history.in_jupyter else None
    return {cell.strip() for cell in (shell.history_manager.input_hist_raw if shell else [])}


def _read_notebook(checked: Collection[str], typed: set[str]) -> list[Exercise]:
    """Of the notebooks here, take the one that is most like what was run, and then the newest."""
    found, folder = [], Path(__file__).parents[1]
    # In Colab, the only copy is the one that was unzipped into a folder below.
    for path in [*folder.glob("*.ipynb")] or folder.glob("unzipped/*/*.ipynb"):
        try:
            exercises = _exercises(json.loads(path.read_text(encoding="utf-8"))["cells"])
        except (OSError, ValueError, KeyError, TypeError):
            continue
        likeness = sum((e.name in checked) + (e.saved in typed) for e in exercises)
        found.append(((bool(exercises), likeness, path.stat().st_mtime), exercises))
    return max(found, key=lambda pair: pair[0])[1] if found else []


def _exercises(cells: list[dict[str, Any]]) -> list[Exercise]:
    exercises: dict[str, Exercise] = {}
    heading = ""
    for cell in cells:
        source, about = "".join(cell["source"]), cell["metadata"].get("nbgrader", {})
        name, points = about.get("grade_id", ""), about.get("points", 0)
        tested, _, criterion = name.removeprefix("test_").partition("-")
        if about.get("solution"):
            title = re.sub(r" *\([\d.]+ marks?\)|[$`]", "", heading) or name
            answer = Exercise(name, title, points, [], source.strip(), about.get("grade", False))
            exercises.setdefault(name, answer)
            heading = ""
        elif about.get("grade") and tested in exercises:
            criterion = criterion.replace("-", " ") or "values"
            if criterion not in exercises[tested].criteria:  # the cell may have been copied
                exercises[tested].criteria.append(criterion)
                exercises[tested].marks += points
        elif cell["cell_type"] == "markdown" and (about or not heading):
            heading = [heading, *re.findall(r"(?m)^#+ +(.+)", source)][-1]
    return list(exercises.values())
