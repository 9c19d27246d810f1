"""The faults in a source that would leak an answer or make a mark meaningless."""

import json
import re
from collections import Counter

from courseware.model.coursework import Cell, Coursework, Exercise, Role, Way
from courseware.model.statements import binds, parses, reads, statements

SEEDS_OR_MOCKS = re.compile(
    r"(?i)\bseed\(|manual_seed\(|set_state\(|mock|\bpatch\b|builtins|sys\.std"
)


def problems(coursework: Coursework) -> list[str]:
    names = Counter(cell.name for cell in coursework.cells if "nbgrader" in cell.metadata)
    exercises = {exercise.answer: exercise for exercise in coursework.exercises}
    tests = {test for exercise in coursework.exercises for test in exercise.tests}
    found = []
    for cell in coursework.cells:
        problem = "shares its id with another cell" if names[cell.name] > 1 else None
        if coursework.way is Way.EXAMINED:
            problem = problem or _when_examined(cell, exercises.get(cell), tests)
        if problem:
            found.append(f"{where(coursework, cell)} {problem}.")
    return list(dict.fromkeys(found))


def _when_examined(cell: Cell, exercise: Exercise | None, tests: set[Cell]) -> str | None:
    if cell.role is Role.TEST and cell not in tests:
        return "is not named test_ID or test_ID-CRITERION after an answer cell"
    if cell.role is Role.SCHEME and cell.points:
        return "is a task with points; put the points on the answer cell beside it"
    if cell.role is Role.ILLUSTRATION and any(name[0] != "_" for name in binds(cell.source)):
        return "is not run in marking, so the names that it defines must start with _"
    if not exercise or exercise.by_person:
        return None
    if cell.metadata["nbgrader"].get("grade"):
        return "is marked by a person, so it cannot have tests too"
    if not all(parses(one.source) for one in (cell, *exercise.tests)):
        return None  # running it shows the syntax error, and where it is
    if exercise.id not in binds(cell.source):
        return f"must define {exercise.id}, since that is its id"
    if exercise.id not in exercise.names:
        return f"has no test cell, called test_{exercise.id}, that reads {exercise.id}"
    return None


def out_of_reach(coursework: Coursework, exercise: Exercise, test: Cell) -> str:
    """Why an examined test fails, if it reads a name that only the student's kernel has."""
    code = [cell for cell in coursework.cells if cell.cell_type == "code" and cell is not test]
    given = (s for cell in code if cell.role is Role.GIVEN for s in statements(cell.source))
    seen = exercise.names.union(binds(test.source), *(s.binds for s in given if s.is_definition))
    names = (reads(test.source) - seen) & set().union(*(binds(cell.source) for cell in code))
    if not names:
        return ""
    return (
        f"It reads {', '.join(sorted(names))}, but a test sees only what its own answer defines, "
        "and the given imports, functions and constants. Load or make that in the test. "
        + way_round(coursework.name)
    )


def left_behind(coursework: Coursework, test: Cell) -> str:
    """Why an examined test may fail, if it prepares something for the answer that it calls."""
    if not SEEDS_OR_MOCKS.search(test.source):
        return ""
    return (
        "Seeds and mocks that a test sets do not reach the student's kernel, where the answer "
        f"runs. Pass a seed or a generator to it as an argument. {way_round(coursework.name)}"
    )


def where(coursework: Coursework, cell: Cell) -> str:
    number = coursework.cells_of(coursework.notebook_of(cell)).index(cell)
    return place(coursework.name, cell, coursework.way, number)


def place(name: str, cell: Cell, way: Way, number: int) -> str:
    """A cell that has no id of nbgrader's is easier to find by counting."""
    is_named = "grade_id" in cell.metadata.get("nbgrader", {}) or way is Way.EXAMINED
    notebook = f"/{cell.notebook}.ipynb" if cell.notebook else ""
    return f"In {name}{notebook}, cell {cell.grade_id if is_named else number + 1}"


def way_round(name: str) -> str:
    setting = f"c.Build.ways = {json.dumps({name: 'ordinary'})}"
    return f"To run its tests as nbgrader does instead, set {setting} in nbgrader_config.py."
