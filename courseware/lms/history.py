"""A record of each export, so that a correction reaches the gradebook as well as the page."""

import hashlib
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from courseware import files
from courseware.console import say
from courseware.course import Course
from courseware.lms.filling import Filled, GivenMark, number_in, rescaled
from courseware.marks import sittings
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.results import Result
from courseware.model.coursework import Coursework, digest
from courseware.model.stored import EXPORT, Export, Sent
from courseware.text.numbers import number

FRESH_WORKSHEET = """\
Next: if you uploaded an earlier export, download a fresh worksheet and export again. With this one
Moodle would skip those marks and still take the zip. (Or upload it with Moodle's option "Allow
updating records that have been modified more recently in Moodle than in the spreadsheet".)"""
NEWER_RECORDS = """\
If Moodle skips a changed mark, tick "Allow updating records that have been modified more recently
in Moodle than in the spreadsheet"."""


class ExportLog:
    """Nothing tells us which exports were uploaded, so any of them may have been."""

    def __init__(self, gradebook: Gradebook, coursework: Coursework) -> None:
        self.gradebook, self.root, self.name = gradebook, gradebook.course.root, coursework.name
        self.exports = sittings.exports_of(gradebook, self.name)

    def add(self, filled: Filled, pages: dict[str, str], written: list[Path]) -> None:
        students: dict[str, Sent] = {
            student: {
                "total": result.total,
                "points": result.submission.coursework.points,
                "account": result.lateness.account,
                "grounds": sorted(result.lateness.grounds),
                "basis": _basis(result),
                "page": pages[student],
            }
            for student, result in filled.exported.items()
        }
        export: Export = {
            "when": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            "students": students,
            "rows": {
                key: {"modified": given.modified, "mark": given.mark, "shown": given.shown}
                for key, given in filled.given.items()
            },
            "files": {os.path.relpath(path.resolve(), self.root): _hash(path) for path in written},
        }
        self.gradebook.put(EXPORT.of(len(self.exports), self.name), export)
        self.gradebook.commit()
        for path in written:
            _retired(path).unlink(missing_ok=True)

    def changes(self, results: list[Result], pages: dict[str, str]) -> list[str]:
        """Against the last export that had each student. `pages` holds a digest of each page."""
        last = {s: sent for export in self.exports for s, sent in export["students"].items()}
        changes = []
        for result in results:
            before, page = last.get(student := result.submission.student), pages.get(student)
            if not before:
                change = "not exported before" if page and self.exports else ""
            elif not page:
                change = f"was {number(before['total'])}, and is left out this time"
            elif number(before["total"]) != number(result.total):
                change = f"{number(before['total'])} to {number(result.total)}"
            else:
                change = "feedback only" if page != before["page"] else ""
            changes += [f"{result.label}: {change}"] * bool(change)
        latest = self.exports[-1]["students"] if self.exports else {}
        gone = sorted(latest.keys() - {result.submission.student for result in results})
        return changes + [
            f"{s}: was {number(last[s]['total'])}, and has no submission now" for s in gone
        ]

    def marks_sent(self, key: str, result: Result, maximum: float) -> list[str]:
        """Every grade that this participant may have had from us, and last the present one."""
        student, points = result.submission.student, result.submission.coursework.points
        marks = [export["rows"][key]["mark"] for export in self.exports if key in export["rows"]]
        sent = [e["students"][student] for e in self.exports if student in e["students"]]
        marks += [rescaled(one["total"], one.get("points", points), maximum) for one in sent]
        return [*marks, rescaled(result.total, points, maximum)]

    def stale_rows(self, filled: Filled) -> list[str]:
        """Rows whose new mark Moodle would skip, if an earlier export has been uploaded."""
        stale = []
        for key, given in filled.given.items():
            # Moodle starts a resit's record afresh, so it looks as old as the first one did.
            earlier = sittings.earlier(filled.exported[given.student].submission, self.gradebook)
            exports = self.exports[earlier[-1]["exports"] if earlier else 0 :]
            stale += [given.who] * self._is_stale(key, given, exports)
        return stale

    @staticmethod
    def _is_stale(key: str, given: GivenMark, exports: list[Export]) -> bool:
        """An upload makes Moodle's record newer only where it changes the grade or the page."""
        held, page = None, None  # what Moodle has, as far as can be told
        is_since = is_touched = is_other = False
        for export in (export for export in exports if key in export["rows"]):
            row = export["rows"][key]
            modified, mark, shown = row["modified"], row["mark"], row["shown"]
            sent = one["page"] if (one := export["students"].get(given.student)) else None
            if not is_since and modified == given.modified and shown in (None, given.shown):
                is_since, held = True, given.shown or held
            if is_since:
                is_touched |= number_in(mark) != number_in(held or "") or page not in (None, sent)
                is_other |= mark != given.mark
            held, page = mark, sent
        return is_touched and is_other

    def flag(self, results: Iterable[Result]) -> list[str]:
        """Put a notice beside each export that no longer holds, and return their folders."""
        outdated = {path.parent for path in self._outdated(results)}
        notice = f"Marks or feedback for {self.name} have changed. Export again before uploading.\n"
        for folder in {path.parent for path in self._latest()}:
            if folder in outdated:
                files.write(folder / f"{self.name}-OUT-OF-DATE.txt", notice.encode())
            else:
                (folder / f"{self.name}-OUT-OF-DATE.txt").unlink(missing_ok=True)
        return sorted(os.path.relpath(folder, self.root) for folder in outdated)

    def retire(self, results: list[Result], pages: Path) -> None:
        """Rename the old zip, outdated marks and Moodle's earlier worksheets."""
        sheets = [p for p, (e, was) in self._latest().items() if e["rows"] and _is_intact(p, was)]
        old = [p for p in [*self._outdated(results), *sheets] if p.parent == pages.parent.resolve()]
        for path in [*old, pages]:
            if path.exists():
                path.replace(_retired(path))

    def _latest(self) -> dict[Path, tuple[Export, str]]:
        """By file, the export that last wrote it and its digest then."""
        return {
            (self.root / name).resolve(): (export, was)
            for export in self.exports
            for name, was in export["files"].items()
        }

    def _outdated(self, results: Iterable[Result]) -> list[Path]:
        now = {result.submission.student: _basis(result) for result in results if self.exports}
        return [
            path
            for path, (export, was) in self._latest().items()
            if any(now.get(s) != sent["basis"] for s, sent in export["students"].items())
            if _is_intact(path, was)
        ]


def flag_outdated(course: Course, coursework: Coursework, results: Iterable[Result]) -> None:
    with open_gradebook(course) as gradebook:
        folders = ExportLog(gradebook, coursework).flag(results)
    say("The export in each of these folders is out of date, and has a notice to say so:", folders)


def _basis(result: Result) -> str:
    """Changes with anything that a page is made from, and costs less than making it."""
    ticks = {name: list(map(repr, items)) for name, items in result.ticks.items()}
    found = [result.record.get("exercises"), result.submission.digest, result.state.name]
    return digest([result.scores, result.comments, result.lateness.account, ticks, found])


def _retired(path: Path) -> Path:
    return path.with_name(f"{path.name}.out-of-date")


def _is_intact(path: Path, was: str) -> bool:
    """A file that somebody has since edited or replaced is theirs."""
    return path.is_file() and _hash(path) == was


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
