"""A record of each export, so that a correction reaches the gradebook as well as the page."""

import hashlib
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from courseware import files
from courseware.console import say
from courseware.course import Course
from courseware.lms import feedback_files
from courseware.lms.filling import Filled, number_in, rescaled
from courseware.marks import sittings
from courseware.marks.gradebook import Gradebook, open_gradebook
from courseware.marks.results import Result
from courseware.model.coursework import Coursework, digest
from courseware.model.stored import EXPORT, Export, Sent, SentRow
from courseware.text.numbers import number

OUTDATED = "The export in each of these folders is out of date, and its files have been renamed:"
NEWER_RECORDS = """\
If Moodle skips a changed mark, tick "Allow updating records that have been modified more recently
in Moodle than in the spreadsheet"."""


class ExportLog:
    """A coursework's exports so far. Any of them may have been uploaded, for all we know."""

    def __init__(self, gradebook: Gradebook, coursework: Coursework) -> None:
        self.gradebook, self.root, self.name = gradebook, gradebook.course.root, coursework.name
        self.exports = sittings.exports_of(gradebook, self.name)
        self._last = {s: sent for export in self.exports for s, sent in export["students"].items()}

    def add(self, filled: Filled, pages: dict[str, str], written: list[Path]) -> None:
        """Record an export. `pages` holds a digest of each page that goes out."""
        students: dict[str, Sent] = {
            student: {
                "total": result.total,
                "points": result.submission.coursework.points,
                "account": result.lateness.account,
                "grounds": sorted(result.lateness.grounds),
                "basis": _basis(result),
                "page": pages.get(student, ""),
            }
            for student, result in filled.exported.items()
        }
        export: Export = {
            "when": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            "students": students,
            "rows": {key: given.row for key, given in filled.given.items()},
            "files": {os.path.relpath(path.resolve(), self.root): _hash(path) for path in written},
            "held": filled.by_worksheet,
            "extensions": filled.gate.granted,
        }
        self.gradebook.put(EXPORT.of(len(self.exports), self.name), export)
        self.gradebook.commit()
        for path in written:
            _retired(path).unlink(missing_ok=True)
            self._notice(path).unlink(missing_ok=True)

    def has_mark_of(self, result: Result) -> bool:
        """Whether the student's last export still holds."""
        sent = self._last.get(result.submission.student)
        return sent is not None and sent["basis"] == _basis(result)

    def has_page_of(self, result: Result) -> bool:
        return self.has_mark_of(result) and bool(self._last[result.submission.student]["page"])

    def changes(self, results: list[Result], filled: Filled, pages: dict[str, str]) -> list[str]:
        """A line for each student who has changed since the last export that had them."""
        changes = []
        for result in results:
            before = self._last.get(student := result.submission.student)
            if student not in filled.exported:
                change = f"was {number(before['total'])}, and is held this time" if before else ""
            elif not before:
                change = "not exported before" if self.exports else ""
            elif number(before["total"]) != number(result.total):
                change = f"{number(before['total'])} to {number(result.total)}"
            else:
                is_new = before["page"] and pages.get(student, before["page"]) != before["page"]
                change = "feedback only" if is_new else ""
            if change:
                changes.append(f"{result.label}: {change}")
        latest = self.exports[-1]["students"] if self.exports else {}
        gone = sorted(latest.keys() - {result.submission.student for result in results})
        return changes + [
            f"{s}: was {number(latest[s]['total'])}, and has no submission now" for s in gone
        ]

    def marks_sent(self, key: str, result: Result, maximum: float) -> list[str]:
        """Every grade that this participant may have had from us, and last the present one."""
        student, points = result.submission.student, result.submission.coursework.points
        marks = [export["rows"][key]["mark"] for export in self.exports if key in export["rows"]]
        sent = [e["students"][student] for e in self.exports if student in e["students"]]
        marks += [rescaled(one["total"], one.get("points", points), maximum) for one in sent]
        return [*marks, rescaled(result.total, points, maximum)]

    def would_be_skipped(self, key: str, row: SentRow, result: Result) -> bool:
        """Whether Moodle would skip this row's mark, if the earlier exports have been uploaded.

        An upload makes Moodle's record newer only where it changes the grade or the page.
        """
        held, page = None, None  # what Moodle has, as far as can be told
        is_since = is_touched = is_other = False
        for export in self._since_reopening(key, row, result):
            then, sent = export["rows"][key], export["students"].get(result.submission.student)
            sent_page = (sent["page"] if sent else None) or page
            is_alike = then["modified"] == row["modified"] and then["shown"] in (None, row["shown"])
            if is_alike and not is_since:
                is_since, held = True, row["shown"] or held
            if is_since:
                is_touched |= number_in(then["mark"]) != number_in(held or "")
                is_touched |= page not in (None, sent_page)
                is_other |= then["mark"] != row["mark"]
            held, page = then["mark"], sent_page
        return is_touched and is_other

    def _since_reopening(self, key: str, row: SentRow, result: Result) -> list[Export]:
        """The exports of this row. Moodle starts a resit's record afresh, looking as old as the
        first one did, but work that was replaced by hand is no resit to Moodle."""
        numbered = [(n, export) for n, export in enumerate(self.exports) if key in export["rows"]]
        earlier = sittings.earlier(result.submission, self.gradebook) if numbered else []
        start = earlier[-1]["exports"] if earlier else 0
        return [
            export
            for n, export in numbered
            if n >= start or export["rows"][key]["submitted"] == row["submitted"]
        ]

    def retire_outdated(self, results: Iterable[Result]) -> list[str]:
        """Rename each export that no longer holds, so that nobody uploads it. Return its folder."""
        results = list(results) if self.exports else []
        for result in results:
            was_sent = result.submission.student in self._last
            if was_sent and result.submission.is_from_the_exchange and not self.has_mark_of(result):
                feedback_files.withdraw(feedback_files.folder_of(result))
        outdated = self._outdated(results)
        notice = f"Marks or feedback for {self.name} have changed. Export again before uploading.\n"
        for path in outdated:
            files.write(self._notice(path), notice.encode())
            path.replace(_retired(path))
        return sorted({os.path.relpath(path.parent, self.root) for path in outdated})

    def make_way(self, pages: Path) -> None:
        """Rename the old zip, and the worksheets that were exported into the same folder."""
        sheets = [p for p, (e, was) in self._latest().items() if e["rows"] and _is_intact(p, was)]
        for path in [*(p for p in sheets if p.parent == pages.parent.resolve()), pages]:
            if path.exists():
                path.replace(_retired(path))

    def _notice(self, exported: Path) -> Path:
        return exported.with_name(f"{self.name}-OUT-OF-DATE.txt")

    def _latest(self) -> dict[Path, tuple[Export, str]]:
        """By file, the export that last wrote it and its digest then."""
        return {
            (self.root / name).resolve(): (export, was)
            for export in self.exports
            for name, was in export["files"].items()
        }

    def _outdated(self, results: Iterable[Result]) -> list[Path]:
        now = {result.submission.student: _basis(result) for result in results}
        return [
            path
            for path, (export, was) in self._latest().items()
            if any(now.get(s) != sent["basis"] for s, sent in export["students"].items())
            if _is_intact(path, was)
        ]


def flag_outdated(course: Course, coursework: Coursework, results: Iterable[Result]) -> None:
    with open_gradebook(course) as gradebook:
        folders = ExportLog(gradebook, coursework).retire_outdated(results)
    say(OUTDATED, folders)


def _basis(result: Result) -> str:
    """A digest of all that a page is made from, which costs less than making it."""
    ticks = {name: list(map(repr, items)) for name, items in result.ticks.items()}
    found = [result.record.get("exercises"), result.submission.digest, result.state.name]
    return digest([result.scores, result.comments, result.lateness.account, ticks, found])


def _retired(path: Path) -> Path:
    return path.with_name(f"{path.name}.out-of-date")


def _is_intact(path: Path, was: str) -> bool:
    """Whether a file is as we wrote it. One that somebody has edited or replaced is theirs."""
    return path.is_file() and _hash(path) == was


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
