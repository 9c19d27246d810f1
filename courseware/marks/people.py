"""Who each worksheet said its rows were, since Moodle numbers a student anew in each assignment."""

import re
from pathlib import Path

from nbgrader import api
from sqlalchemy import select

from courseware.marks.erased import Erased
from courseware.marks.gradebook import Gradebook
from courseware.marks.identity import NOBODY, called, compare, distinctive
from courseware.model.stored import PEOPLE, Identity
from courseware.text import spreadsheet
from courseware.text.spreadsheet import Spreadsheet

MOODLE = ("Identifier", "Full name", "Email address", "ID number", "Group")
CANVAS = ("ID", "Student", "SIS Login ID", "SIS User ID", "Group")


def remember(gradebook: Gradebook, name: str, sheet: Spreadsheet) -> None:
    """Store who a worksheet lists. A later one that says less of somebody takes nothing away."""
    known, erased = recall(gradebook, name), Erased(gradebook)
    for student, now in identities(sheet).items():
        before = known.get(student, NOBODY)
        if erased.covers(name, student):
            continue
        by_name = compare(called(before["name"]), called(now["name"]))
        if by_name.is_somebody_else and compare(before, now).is_somebody_else:
            before = NOBODY  # the platform has given the number to another person
        known[student] = Identity(
            name=now["name"] or before["name"],
            address=now["address"] or before["address"],
            number=now["number"] or before["number"],
            team=now["team"] or before["team"],
        )
    gradebook.put(PEOPLE.of(name), distinctive(known))
    gradebook.commit()


def recall(gradebook: Gradebook, name: str) -> dict[str, Identity]:
    return gradebook.get(PEOPLE.of(name)) or {}


def in_nbgrader(gradebook: Gradebook) -> dict[str, Identity]:
    """nbgrader's own list of students, in which `mark` gives the id as the first name."""
    columns = (api.Student.id, api.Student.first_name, api.Student.last_name, api.Student.email)
    listed = {}
    for student, first, last, address in gradebook.db.execute(select(*columns)):
        name = " ".join(part for part in (first, last) if part and part != student)
        listed[student] = NOBODY | {"name": name, "address": address or ""}
    return distinctive(listed)


def read(worksheet: Path) -> dict[str, Identity]:
    return identities(spreadsheet.read(worksheet, [MOODLE[:1], CANVAS[:2]], "is no worksheet."))


def identities(sheet: Spreadsheet) -> dict[str, Identity]:
    """Who each row is, by id. Members are not `moodle-`, as a team's folder may have that id."""
    if sheet.column("Identifier") is None:
        headings, prefix = CANVAS, "canvas"
    else:
        headings, prefix = MOODLE, "moodle" if sheet.column("Group") is None else "member"
    columns, found = list(map(sheet.column, headings)), {}
    for cells in sheet.rows.values():
        key, name, address, number, team = ("" if c is None else cells[c].strip() for c in columns)
        if digits := re.search(r"\d+$", key.removesuffix(".0")):
            identity = Identity(name=name, address=address, number=number, team=team)
            found[f"{prefix}-{digits[0]}"] = identity
    return distinctive(found)
