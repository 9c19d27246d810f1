"""The files that students get, with what their last step needs in order to agree with marking."""

import hashlib
import json
import re
import sys
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from courseware.course import Course
from courseware.course.configuration import Build
from courseware.examining.reach import reach_of
from courseware.model.coursework import Cell, Coursework, Exercise, Json, Role, Way
from courseware.model.statements import reads, statements
from courseware.settings import Limits

REQUIREMENTS = "requirements.txt"
EDITORS = ("jupyter", "notebook", "ipykernel")  # no answer depends on their versions
HINTS = ("checks/hinting/", "checks/edits/")
UNMARKED_CHECK = re.compile(r"""(?m)^@checks\.criterion\(\s*["'](\w+)""")


def files_for_students(course: Course, coursework: Coursework) -> dict[str, bytes]:
    """Return all that a release holds beside its notebooks."""
    files = coursework.files | files_for_the_last_step(coursework, course.limits(coursework))
    if Build(config=course.config).hints:
        return files
    return {name: data for name, data in files.items() if not name.startswith(HINTS)}


def files_for_the_last_step(coursework: Coursework, limits: Limits) -> dict[str, bytes]:
    """Return the record of the release, and requirements with marking's versions.

    The student's notebook overwrites the release's, so the record keeps its cells a second time.
    """
    has_checks = "checks/__main__.py" in coursework.files
    if coursework.way is not Way.EXAMINED or not has_checks or len(coursework.notebooks) > 1:
        return {}
    requirements = coursework.files.get(REQUIREMENTS, b"").decode("utf-8-sig")
    packages = _installed(requirements)
    given = [s for c in coursework.cells if c.role is Role.GIVEN for s in statements(c.source)]
    record = {
        "name": coursework.name,
        "python": "{}.{}".format(*sys.version_info),
        "packages": {wanted.name: _minor(found.version) for wanted, found in packages},
        "call_seconds": limits.call_seconds,
        "cell_seconds": limits.cell_seconds,
        "files": {
            name: hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
            for name, data in sorted(coursework.files.items())
            if not (name.startswith("checks/") or name.endswith(".md") or name == REQUIREMENTS)
        },
        "definitions": [statement.text for statement in given if statement.is_definition],
        "cells": [_cell(cell) for cell in coursework.cells],
        "exercises": [_exercise(coursework, exercise) for exercise in coursework.exercises],
    }
    made = {f"checks/{coursework.name}.json": json.dumps(record, indent=1).encode() + b"\n"}
    if pins := [_pin(found) for wanted, found in packages if _allows(wanted, found)]:
        heading = "# The versions that will mark your work, if your Python has them."
        made[REQUIREMENTS] = "\n".join([requirements.rstrip(), "", heading, *pins, ""]).encode()
    return made


def _cell(cell: Cell) -> Json:
    return {"id": cell.name, "role": cell.role, "type": cell.cell_type, "source": cell.released}


def _exercise(coursework: Coursework, exercise: Exercise) -> Json:
    visible = [test for test in exercise.tests if statements(test.released)]
    live = {n for test in visible for n in reach_of(coursework, test).live & reads(test.released)}
    return {
        "id": exercise.id,
        "title": exercise.title,
        "by_person": exercise.by_person,
        "names": sorted(live),
        "tests": {test.name: exercise.criterion(test) for test in visible},
        "unmarked": [
            cell.name
            for cell in coursework.cells
            if cell.role is Role.ILLUSTRATION and exercise.id in UNMARKED_CHECK.findall(cell.source)
        ],
    }


def _installed(requirements: str) -> list[tuple[Requirement, metadata.Distribution]]:
    found = []
    for line in requirements.splitlines():
        try:
            wanted = Requirement(line.partition("#")[0].strip())
            if not wanted.name.startswith(EDITORS):
                found.append((wanted, metadata.distribution(wanted.name)))
        except (InvalidRequirement, metadata.PackageNotFoundError):
            continue  # a blank line, an option for pip, or a package that marking lacks
    return found


def _allows(wanted: Requirement, found: metadata.Distribution) -> bool:
    """Whether the lecturer's range allows this version. If not, pip could not install a pin."""
    return not wanted.marker and wanted.specifier.contains(found.version, prereleases=True)


def _minor(version: str) -> str:
    return f"{Version(version).major}.{Version(version).minor}"


def _pin(found: metadata.Distribution) -> str:
    """A requirement for this version, on only the Pythons that it says it is made for."""
    classifiers = "\n".join(found.metadata.get_all("Classifier", []))
    minors = [int(minor) for minor in re.findall(r"Python :: 3\.(\d+)", classifiers)]
    minors.append(sys.version_info.minor)
    pythons = f'python_version >= "3.{min(minors)}"'
    if "Root-Is-Purelib: true" not in (found.read_text("WHEEL") or ""):  # it is compiled for each
        pythons += f' and python_version <= "3.{max(minors)}"'
    return f"{found.name}=={_minor(found.version)}.*; {pythons}"
