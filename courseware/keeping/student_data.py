"""What is held on each student in each coursework."""

import hashlib
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from nbgrader import api
from sqlalchemy import select

from courseware.course import Course
from courseware.marks import people
from courseware.marks.gradebook import RECORDS, Gradebook
from courseware.marks.identity import NOBODY, UNNAMED, plain_name
from courseware.marks.lateness import late_table
from courseware.model.stored import Identity
from courseware.submissions.submission import read_receipt
from courseware.text.personal_names import name_words

NUMBERED = re.compile(r"(moodle|member|canvas(?:-anon)?)-(\w+)")
SET_ASIDE = re.compile(r"(-sitting)?-\d+$|\.downloaded$")


@dataclass(frozen=True, eq=False)
class StudentData:
    """All that is held under one id, in one coursework of one year."""

    course: Course  # the live one, or an archive
    place: str  # empty, or such as "archive/2026/"
    coursework: str  # empty for one who is only in nbgrader's list of students
    student: str
    identity: Identity
    paths: list[Path]
    is_shared: bool  # the work and marks are a team's

    @property
    def handle(self) -> str:
        """The name by which `forget` can be given just this one."""
        return self.place + "/".join(filter(None, [self.coursework, self.student]))

    @property
    def label(self) -> str:
        known = (self.identity["name"], self.identity["address"], self.identity["number"])
        return ", ".join(filter(None, [self.handle, *known]))

    @property
    def key(self) -> str:
        """The platform's number, if there is one."""
        return found[2] if (found := NUMBERED.fullmatch(self.student)) else ""

    @property
    def is_named(self) -> bool:
        return bool(self.identity["name"] or self.identity["address"] or self.identity["number"])


def roots_of(course: Course) -> list[Path]:
    """The folders that have a folder for each student."""
    return [course.submitted, course.autograded, course.feedback, course.root / "explanations"]


def exports_of(gradebook: Gradebook, live: Path) -> dict[str, list[Path]]:
    """By coursework, the files that `export` wrote and that nothing has replaced since."""
    found, query = defaultdict(list), select(RECORDS).where(RECORDS.c.key.startswith("export/"))
    for key, value in gradebook.db.execute(query).all():
        for name, written in json.loads(value)["files"].items():
            for path in filter(Path.is_file, [live / name, live / f"{name}.out-of-date"]):
                with path.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() == written:
                        found[key.rpartition("/")[2]].append(path)
    return found


def student_data_in(gradebook: Gradebook, place: str) -> list[StudentData]:
    course, paths = gradebook.course, _paths(gradebook.course)
    marked = select(api.Assignment.name, api.SubmittedAssignment.student_id).join(api.Assignment)
    held = {*paths, *map(tuple, gradebook.db.execute(marked))}
    known = _identities(gradebook, {name for name, _ in held})
    listed = people.in_nbgrader(gradebook)
    held |= {("", student) for student in listed.keys() - {s for _, s in held}}
    found = []
    for name, student in sorted(held | {(name, student) for name, student in known if student}):
        own, identity = paths.get((name, student), []), known.get((name, student), NOBODY)
        receipt = next(filter(None, map(read_receipt, filter(Path.is_dir, own))), None)
        if identity == NOBODY and not receipt:
            identity = listed.get(student, NOBODY)
        is_shared = bool(identity["team"] and own)  # Canvas has a group's under a member's number
        if receipt and receipt.team:
            member = known.get((name, f"member-{receipt.key}"), NOBODY)
            # An older Moodle gives each member a copy of their own, called TEAM-NAME.
            texts = f"{member['team']}-{member['name']}", member["team"], receipt.name
            copy, team, called = (name_words(plain_name(text)) for text in texts)
            is_shared = called != copy or called == team
            identity = NOBODY | {"team": receipt.name} if is_shared else member
        elif receipt and not (identity["address"] or identity["number"]):
            identity = identity | {"name": receipt.name}
        if UNNAMED.fullmatch(identity["name"]):
            identity = identity | {"name": ""}
        found.append(StudentData(course, place, name, student, identity, own, is_shared))
    return found


def _identities(gradebook: Gradebook, names: set[str]) -> dict[tuple[str, str], Identity]:
    """Who everyone is, by coursework and student, with those who handed nothing in."""
    course, known = gradebook.course, {}
    late_table.require_csv(course)
    tables = (p.name.removesuffix("-lateness.csv") for p in course.root.glob("*-lateness.csv"))
    for name in {
        *names,
        *course.names,
        *tables,
        *gradebook.db.scalars(select(api.Assignment.name)),
    }:
        for entry in late_table.read(course, name).values():
            known[name, entry.student] = NOBODY | {"name": entry.name}
        known |= {(name, s): who for s, who in people.recall(gradebook, name).items()}
    return known


def _paths(course: Course) -> dict[tuple[str, str], list[Path]]:
    """The files and folders, by coursework and student, with the current submission first."""
    paths = defaultdict(list)
    for root in roots_of(course):
        for path in sorted(root.glob("[!.]*/[!.]*")):
            if (root, path.name) == (course.submitted, "earlier"):
                for old in sorted(path.iterdir()):
                    name = old.name if old.name in course.names else SET_ASIDE.sub("", old.name)
                    paths[name, path.parent.name].append(old)
            else:
                name = re.sub(r"\.(unfinished|downloaded|txt)$", "", path.name)
                paths[name, path.parent.name].append(path)
    return {key: sorted(some, key=lambda p: len(p.parts)) for key, some in paths.items()}
