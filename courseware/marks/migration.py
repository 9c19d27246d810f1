"""Bring what an earlier version stored up to today's format, so that no other code need know it.

There is one step for each format. All the steps are one transaction, made after a backup. The
fingerprints follow, a coursework at a time, because they depend on its source and its settings.
"""

import hashlib
import json
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from fnmatch import fnmatch
from pathlib import Path

from nbgrader import api
from sqlalchemy import select

from courseware import console, files
from courseware.course import Course, configuration
from courseware.errors import CourseError
from courseware.marks import identity, people
from courseware.marks.gradebook import RECORDS, Gradebook, by_a_person, open_gradebook
from courseware.marks.lateness import late_table
from courseware.marks.moderation import second_marks
from courseware.marks.sheet import MarkSheet, read_all
from courseware.model.coursework import Coursework, Json, Role, Way, digest, digest_data
from courseware.model.record import TEST_CRASHED, Kind, Record
from courseware.model.stored import BUILT, FORMAT, MARKED, NUMBER, SITTINGS, UNRENEWED, YEAR, Key
from courseware.submissions.submission import Submission

Records = dict[str, Json]  # the whole of our table, by key

CHECKS = re.compile(r"checks/.*|checks\.py|check_\w+\.py")  # a course's own copy, until format 4
BARRED = re.compile(rb"(?m)^(BARRED\b[^=\n]*= )\(.*\)")
LIMITS = "call_seconds cell_seconds submission_seconds memory_mb scratch_mb output_characters"


def migrate(course: Course) -> None:
    with open_gradebook(course) as gradebook:
        gradebook.lock_records()
        # Formats 1 to 3 have no number, and may be mixed. Each step leaves later records alone.
        stored = gradebook.get(FORMAT) or {"number": 1}
        if stored["number"] < NUMBER:
            backup = _back_up(gradebook)
            _take_steps(gradebook, stored["number"])
            note = f"Upgraded the gradebook in {course.root}. The old one is kept as {backup}."
            console.write(note, sys.stderr)
        gradebook.commit()
        for name in gradebook.get(UNRENEWED) or {}:
            with suppress(CourseError):  # it is tried again when the source can be read
                _renew(gradebook, course.coursework(name))
    course.forget()


def _back_up(gradebook: Gradebook) -> Path:
    course, engine = gradebook.course, gradebook.book.engine
    files.private_folder(course.backups)
    if engine.name == "sqlite":
        with closing(sqlite3.connect(engine.url.database)) as database:
            suffix, data = "db", database.serialize()
    else:  # our own table is all that changes
        suffix, data = "json", json.dumps(_read(gradebook)).encode()
    files.write(path := course.backups / f"before-format-{NUMBER}.{suffix}", data)
    return path.relative_to(course.root)


def _take_steps(gradebook: Gradebook, number: int) -> None:
    before, records = _read(gradebook), _read(gradebook)
    for step in STEPS[number - 1 :]:
        step(records, gradebook)
    records[FORMAT] = {"number": NUMBER}
    for key in before.keys() - records.keys():
        gradebook.remove(Key(key))
    for key, value in records.items():
        if value != before.get(key):
            gradebook.put(Key[Json](key), value)


def _read(gradebook: Gradebook) -> Records:
    return {key: json.loads(value) for key, value in gradebook.db.execute(select(RECORDS))}


def _of_kind(records: Records, word: str) -> dict[str, Json]:
    """The records whose keys start with this word, by the rest of the key."""
    return {k.partition("/")[2]: v for k, v in records.items() if k.startswith(f"{word}/")}


def _from_format_1(records: Records, gradebook: Gradebook) -> None:
    """Upgrade format 1, which examined every coursework, and kept a doubt only as a flag."""
    names = set(_of_kind(records, "built"))
    for key, record in _of_kind(records, "marked").items():
        if "version" in record or not (notebook := gradebook.db.get(api.SubmittedNotebook, key)):
            continue
        record["version"] = "1.0.0"
        names.add(notebook.assignment.name)
        for grade in notebook.grades:
            if grade.needs_manual_grade and by_a_person(grade):
                exercise = re.sub(r"^test_([^-]*).*", r"\1", grade.name)
                doubts = records.setdefault(f"ledger/{key}", {}).setdefault("doubts", {})
                doubt = doubts.setdefault(exercise, {"kind": "CHANGED", "cells": [], "detail": ""})
                doubt["cells"] = sorted({*doubt["cells"], grade.name})
    for name in names:
        records.setdefault(f"history/{name}", {"way": "examined", "generated": True})
    for penalty in _of_kind(records, "penalty").values():
        penalty.setdefault("from_file", True)


def _from_format_2(records: Records, gradebook: Gradebook) -> None:
    """Upgrade format 2, which had no kinds of verdict, no addresses and less of each export."""
    for record in _of_kind(records, "marked").values():
        for outcome in record["exercises"].values():
            for verdict in outcome["verdicts"].values():
                if "kind" not in verdict:
                    _classify(verdict)
    had_people = set(_of_kind(records, "people"))
    for key, export in _of_kind(records, "export").items():
        name = key.partition("/")[2]
        for row in export["rows"].values():
            if len(row) == 2:
                row.append(None)  # the grade that Moodle showed
        if name not in had_people and (found := _people_in(export, gradebook.course, name)):
            records.setdefault(f"people/{name}", {}).update(found)


def _classify(verdict: Json) -> None:
    if verdict["passed"]:
        verdict["kind"] = Kind.PASSED
    else:
        has_crashed = verdict["diagnosis"] == TEST_CRASHED
        verdict["kind"] = Kind.TEST_CRASHED if has_crashed else Kind.WRONG_VALUE
        verdict["call"] = "Called:" in verdict["message"]


def _people_in(export: Json, course: Course, name: str) -> Json:
    """Who was in an export, by its worksheet if that is untouched, less anyone erased."""
    found: Json = {}
    with suppress(CourseError):
        held = {*late_table.read(course, name), *export["students"]}
        for file, written in export["files"].items():
            # An archive's exports were written from the course above it.
            for path in (course.root / file, course.root / "../.." / file):
                is_a_table = path.suffix == ".csv" and path.is_file()
                if is_a_table and hashlib.sha256(path.read_bytes()).hexdigest() == written:
                    for student, who in people.read(path).items():
                        if student in held or student.partition("-")[2] in export["rows"]:
                            found[student] = who
    return found


def _from_format_3(records: Records, gradebook: Gradebook) -> None:
    """Upgrade format 3, whose marks depended on the course's own copy of `checks`."""
    unrenewed = records[UNRENEWED] = {}
    for name, past in _of_kind(records, "history").items():
        unrenewed[name] = past.pop("files", None) or {}
        past.pop("digest", None)
        past.pop("from_release_1", None)
    marked = _of_kind(records, "marked")
    for notebook in gradebook.db.scalars(select(api.SubmittedNotebook.id)).all():
        if notebook in marked:  # perhaps of an assignment that only nbgrader has generated
            unrenewed.setdefault(gradebook.assignment_of(notebook), {})
    for export in _of_kind(records, "export").values():
        for key, (modified, mark, shown) in export["rows"].items():
            row = {"modified": modified, "mark": mark, "shown": shown, "submitted": None}
            export["rows"][key] = row
        export |= {"held": {}, "extensions": {}}
    notices = gradebook.course.root.glob("archive/*/ARCHIVED.txt")
    days = [
        day for path in notices for day in re.findall(r"archived on ([\d-]+)", path.read_text())
    ]
    if days:
        records[YEAR] = {"began": max(days)}
    for name, listed in _of_kind(records, "people").items():
        records[f"people/{name}"] = identity.distinctive(listed)
    for sample in _of_kind(records, "sample").values():  # its rule was worded as true for ever
        rule = sample["rule"].replace("The sample is", "The drawing took")
        sample["rule"] = rule.replace("It also has", "It also took")
    for key, marks in _of_kind(records, "second").items():  # see `_rewrite_second_marks`
        records[f"second/{key}"] = {"first_marks": {}, "drafts": {}, "marks": {}, "old": marks}


STEPS: list[Callable[[Records, Gradebook], None]] = [_from_format_1, _from_format_2, _from_format_3]


def _renew(gradebook: Gradebook, coursework: Coursework) -> None:
    """Give today's digest and fingerprints to whatever was up to date by the old reckoning.

    If the source or a setting has been changed, nothing is, and this is tried again next time.
    """
    course, name = gradebook.course, coursework.name
    gradebook.lock(coursework)
    for _, sheet in list(read_all(coursework, gradebook)):
        _rewrite_second_marks(gradebook, coursework, sheet)
    unrenewed = gradebook.get(UNRENEWED) or {}
    old = OldReckoning(course, coursework, unrenewed.get(name, {}))
    built = gradebook.get(BUILT.of(name))
    if built and built["digest"] in old.digests:
        gradebook.put(BUILT.of(name), {"digest": coursework.digest})
    standing = []
    for student in course.students(coursework):
        submission = Submission(course, coursework, student)
        if (notebook := gradebook.notebook(submission)) and (record := gradebook.record(notebook)):
            if record["fingerprint"] in old.fingerprints(submission):
                _regroup(record, coursework)
                was, record["fingerprint"] = record["fingerprint"], submission.fingerprint
                _renew_notebooks(submission, was, record)
                gradebook.put(MARKED.of(notebook.id), record)
            standing.append(record["fingerprint"] == submission.fingerprint)
    if any(standing) or not standing:
        unrenewed.pop(name, None)
        gradebook.put(UNRENEWED, unrenewed)
    gradebook.commit()


def _regroup(record: Record, coursework: Coursework) -> None:
    """Move each test to the answer that it reads. Format 3 put it with the one just above."""
    outcomes = record["exercises"]
    was_with = {test: outcome for outcome in outcomes.values() for test in outcome["verdicts"]}
    for exercise in (one for one in coursework.exercises if one.id in outcomes):
        for test in (test.name for test in exercise.tests if test.name in was_with):
            old, new = was_with[test], outcomes[exercise.id]
            new["verdicts"][test] = old["verdicts"].pop(test)
            new["scores"][test] = old["scores"].pop(test)
            if "referral" in old and not new["verdicts"][test]["passed"]:
                new["referral"] = old["referral"]


def _rewrite_second_marks(gradebook: Gradebook, coursework: Coursework, sheet: MarkSheet) -> None:
    """Complete format 3's second marks, which had no sitting, title, points or automatic mark."""
    key, exercises = Key[Json](f"second/{sheet.key}"), {e.id: e for e in coursework.exercises}
    if "old" not in (record := gradebook.get(key) or {}):
        return
    bases = second_marks.due(sheet.record, coursework).bases
    ended = (gradebook.get(SITTINGS.of(sheet.key)) or {"earlier": []})["earlier"]
    for name, old in record.pop("old").items():
        exercise, is_current = exercises.get(name), old["basis"] == bases.get(name)
        # A sitting's time is that of its last export, to the minute.
        sitting = 1 + sum(one["when"][:16] < old["when"][:16] for one in ended)
        if ended and not is_current:
            sitting = min(sitting, len(ended))
        subject = {"sitting": sitting, "basis": old["basis"], "items": old["items"]}
        mark = {part: old[part] for part in ("entry", "objects", "comment", "who")}
        mark["subject"] = subject
        if old["first"]:
            record["first_marks"][name] = {"subject": subject, "entry": old["first"]}
        if not (old["is_finished"] or "settlement" in old):
            record["drafts"][name] = mark
            continue
        first = old["first"] or {"who": "", "score": None}
        if exercise and is_current and not old["entry"]:
            first["score"] = sheet.automatic(exercise)
        given = [entry["score"] or 0 for entry in (first, old["entry"]) if entry]
        mark |= {
            "when": old["when"],
            "title": exercise.title if exercise else name,
            "points": exercise.points if exercise else max(given),
            "marker": first["who"],
            "first": first["score"],
            "settlements": [old["settlement"]] if "settlement" in old else [],
        }
        record["marks"][name] = [mark]
    gradebook.put(key, record)


def _renew_notebooks(submission: Submission, was: str, record: Record) -> None:
    """Renew the marked notebooks. They go before the gradebook, so a stop loses none."""
    course, coursework = submission.course, submission.coursework
    for name in coursework.notebooks:
        path = course.marked_path(submission.student, coursework, name)
        with suppress(FileNotFoundError, ValueError, KeyError):  # then it is to be marked again
            notebook = json.loads(path.read_bytes())
            if notebook["metadata"]["courseware"]["fingerprint"] == was:
                notebook["metadata"]["courseware"] = record
                files.write(path, json.dumps(notebook, indent=1, sort_keys=True).encode() + b"\n")


class OldReckoning:
    """Each digest and fingerprint that formats 1 to 3 may have had for today's files."""

    def __init__(self, course: Course, coursework: Coursework, stand_ins: dict[str, str]) -> None:
        self.course, self.coursework = course, coursework
        self.is_examined = coursework.way is Way.EXAMINED
        # Format 3 let an earlier digest of the files stand in for its own.
        of_files = {stand_ins.get(own, own) for own in map(digest_data, self._sets_of_files())}
        self.digests = {self._digest(one) for one in of_files}
        self.marking_digests = {self._digest(one, Role.SCHEME) for one in of_files}
        self.limits = self._limits()
        if isinstance(self.limits["slip_share"], list) and coursework.right_answers:
            right = coursework.right_answers
            self.marking_digests = {digest([one, right]) for one in self.marking_digests}

    def fingerprints(self, submission: Submission) -> set[str]:
        found = {digest([submission.digest, one, self.limits]) for one in self.marking_digests}
        limits = dict(self.limits)
        if not limits.pop("slip_share"):  # which format 1 did not have
            found |= {digest([submission.digest, one, limits, "1.0.0"]) for one in self.digests}
        return found

    def _digest(self, of_files: str, *also_inert: Role) -> str:
        coursework, inert = self.coursework, (Role.PROSE, Role.ILLUSTRATION, *also_inert)
        counted = [cell for cell in coursework.cells if cell.role not in inert or cell.points]
        cells = [(cell.name, cell.role, cell.source, cell.points) for cell in counted]
        way = [] if self.is_examined else ["ordinary", coursework.harmless]
        return digest([cells, of_files, *way, *sorted(coursework.failing_tests)])

    def _limits(self) -> Json:
        settings, config = self.course.settings, self.course.config
        limits = {name: getattr(settings, name) for name in LIMITS.split()}
        if folders := self.course.limits(self.coursework).readable_folders:
            limits["readable_folders"] = folders
        if self.is_examined:
            share = settings.slip_share
            return limits | {"barred_packages": settings.barred_packages, "slip_share": share}
        limits["cell_seconds"] = configuration.ordinary_seconds(config, settings.cell_seconds)
        editable = config.Autograde.get("exclude_overwriting", {}).get(self.coursework.name, [])
        return limits | {"barred_packages": [], "slip_share": 0, "editable": editable}

    def _sets_of_files(self) -> Iterator[dict[str, bytes]]:
        """The files as they may have been counted, with the course's `checks` or a marked copy."""
        source = self.course.source / self.coursework.name
        paths = (path for path in source.rglob("*") if path.is_file())
        own = {path.relative_to(source).as_posix(): path.read_bytes() for path in paths}
        copies: list[dict[str, bytes]] = [{}]
        for folder in self.course.autograded.glob(f"*/{self.coursework.name}"):
            paths = (p for p in folder.rglob("*.py") if p.is_file())
            named = {path.relative_to(folder).as_posix(): path for path in paths}
            copy = {
                name: path.read_bytes() for name, path in named.items() if CHECKS.fullmatch(name)
            }
            if copy not in copies:
                copies.append(copy)
        for copy in copies:
            every = copy | own
            released = {name: data for name, data in every.items() if self._was_released(name)}
            if not self.is_examined:
                for name in released.keys() & {"checks/rules.py", "check_rules.py"}:
                    released[name] = BARRED.sub(rb"\1()", released[name])
            yield released
            # Formats 1 and 2 counted no notebook and, if it was examined, even ignored files.
            counted = every if self.is_examined else released
            unseen = r"\.ipynb$|(^|/)(\.|__pycache__)" if self.is_examined else r"\.ipynb$"
            yield {name: data for name, data in counted.items() if not re.search(unseen, name)}

    def _was_released(self, name: str) -> bool:
        if name.endswith(".ipynb"):
            return name in self.coursework.files
        litter = [".ipynb_checkpoints", "__pycache__", ".DS_Store", ".git", ".courseware*"]
        ignored = [*self.course.directory.ignore, *litter, *([".*"] if self.is_examined else [])]
        return not any(fnmatch(part, pattern) for part in name.split("/") for pattern in ignored)
