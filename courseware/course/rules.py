"""The faults in a source that would make a mark meaningless."""

from collections import Counter

from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.statements import binds


def problems(coursework: Coursework) -> list[str]:
    names = Counter(cell.name for cell in coursework.cells if "nbgrader" in cell.metadata)
    found = []
    for cell in coursework.cells:
        is_illustration = cell.role is Role.ILLUSTRATION and coursework.is_conventional
        if names[cell.name] > 1:
            found.append(f"{where(coursework, cell)} shares its id with another cell.")
        elif is_illustration and any(name[0] != "_" for name in binds(cell.source)):
            rule = "is not run in marking, so the names that it defines must start with _"
            found.append(f"{where(coursework, cell)} {rule}.")
    return list(dict.fromkeys(found))


def where(coursework: Coursework, cell: Cell) -> str:
    number = coursework.cells_of(coursework.notebook_of(cell)).index(cell)
    return place(coursework.name, cell, number)


def place(name: str, cell: Cell, number: int) -> str:
    """Say where a cell is: by its id of nbgrader's or, with none, by counting."""
    notebook = f"/{cell.notebook}.ipynb" if cell.notebook else ""
    return (
        f"In {name}{notebook}, cell {cell.metadata.get('nbgrader', {}).get('grade_id', number + 1)}"
    )
