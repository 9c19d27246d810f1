"""Who each worksheet said its rows were, since Moodle numbers a student anew in each assignment."""

import re
from typing import TypedDict

from courseware.marks.gradebook import Gradebook
from courseware.text.spreadsheet import Spreadsheet

MOODLE = ("Identifier", "Full name", "Email address", "ID number", "Group")
CANVAS = ("ID", "Student", "SIS Login ID", "SIS User ID", "Group")


class Identity(TypedDict):
    """Any of these may be empty, as under blind marking."""

    name: str
    address: str
    number: str  # the university's own
    team: str


def remember(gradebook: Gradebook, name: str, sheet: Spreadsheet) -> None:
    """A later worksheet that says less of somebody takes nothing away."""
    known = recall(gradebook, name)
    for student, identity in identities(sheet).items():
        known[student] = identity if identity["name"] else known.get(student, identity)
    gradebook.put(f"people/{name}", known)
    gradebook.commit()


def recall(gradebook: Gradebook, name: str) -> dict[str, Identity]:
    return gradebook.get(f"people/{name}") or {}


def identities(sheet: Spreadsheet) -> dict[str, Identity]:
    """By id. A team's folder may have a member's number, so its members are not `moodle-`."""
    if sheet.column("Identifier") is None:
        headings, prefix = CANVAS, "canvas"
    else:
        headings, prefix = MOODLE, "moodle" if sheet.column("Group") is None else "member"
    columns, found = list(map(sheet.column, headings)), {}
    for cells in sheet.rows.values():
        key, name, address, number, team = ("" if c is None else cells[c].strip() for c in columns)
        if digits := re.search(r"\d+$", key):
            identity = Identity(name=name, address=address, number=number, team=team)
            found[f"{prefix}-{digits[0]}"] = identity
    return found
