"""Remove one person's data from one course or archive."""

import html
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import delete, select, text, update

from courseware import files
from courseware.console import plural
from courseware.errors import CourseError
from courseware.keeping.student_data import StudentData, roots_of
from courseware.keeping.years import OF_THE_COURSE
from courseware.marks.erased import Erased
from courseware.marks.gradebook import RECORDS, Gradebook
from courseware.marks.lateness.late_table import path_of
from courseware.model.coursework import Json
from courseware.model.stored import NAME, Key
from courseware.submissions.submission import read_receipt
from courseware.text import spreadsheet

ABOUT_A_NOTEBOOK = re.compile(r"\w+/([0-9a-f]{32})(/.*)?")


class Erasure:
    """What to remove from one course: `theirs`, from every year, and nothing of `others`.

    Making one changes nothing.
    """

    def __init__(
        self, gradebook: Gradebook, theirs: list[StudentData], others: list[StudentData]
    ) -> None:
        self.gradebook, self.course, self._theirs = gradebook, gradebook.course, theirs
        self._here = [data for data in theirs if data.course is self.course]
        self._own = [data for data in self._here if not data.is_shared]
        # An id may be a team's in another coursework, or another student's.
        used = {
            one.student
            for one in [*others, *theirs]
            if one.course is self.course and one not in self._own
        }
        self._ids = {data.student for data in self._own} - used
        whole = [root / s for s in sorted(self._ids) for root in roots_of(self.course)]
        parts = [path for one in self._own if one.student not in self._ids for path in one.paths]
        # They cannot be taken out of an old gradebook, or of a table that was left half written.
        tables = (self.course.root, self.course.reports)
        halves = [path for folder in tables for path in folder.glob(f"{files.PARTIAL}*")]
        copies = [self.course.backups, *halves] if self._here else []
        self._paths = [
            path for path in [*whole, *parts, *copies] if path.exists() or path.is_symlink()
        ]
        self.codes: list[str] = []  # under which a pack shows them
        self._tables = dict(self._without_their_rows())
        self._paths += [page for page in self._reports("html") if self._is_about_them(page)]

    def items(self) -> list[str]:
        root, lines = self.course.root, []
        for path in self._paths:
            count = sum(not below.is_dir() for below in path.rglob("*"))
            shown = _shown(path, root)
            lines.append(f"{shown}/ ({plural(count, 'file')})" if path.is_dir() else shown)
        lines += [f"{_shown(path, root)}: their rows" for path in self._tables]
        if self._here:
            courseworks = ", ".join(
                sorted({one.coursework or "the class list" for one in self._here})
            )
            lines.append(f"gradebook.db: their details, marks and comments in {courseworks}")
        return lines

    def carry_out(self) -> None:
        erased = Erased(self.gradebook)
        for data in self._here:
            receipts = map(read_receipt, data.paths)
            erased.add(data.coursework, data.student, [r.digest for r in receipts if r])
        self.gradebook.commit()
        for path in reversed(self._paths):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for path, table in self._tables.items():
            files.write(path, table)
        scrub(self.gradebook)
        before = self._notebooks()
        self._delete_rows()
        self._delete_records(before)
        self.gradebook.commit()
        scrub(self.gradebook)

    def mentions(self, words: list[bytes]) -> list[str]:
        """The files that still hold any of these, as another student's notebook may."""
        root, below = self.course.root, (self.course.submitted, self.course.reports)
        paths = [*root.glob("gradebook.db*"), *root.glob("*-lateness.csv")]
        paths += [path for folder in below for path in sorted(folder.rglob("*"))]
        plain = (path for path in paths if path.is_file() and not path.is_symlink())
        return [_shown(p, root) for p in plain if any(map(p.read_bytes().__contains__, words))]

    def _reports(self, suffix: str) -> list[Path]:
        """The reports that may name them, with every shortlist, since those draw on other years."""
        names = "|".join(re.escape(data.coursework) for data in self._own)
        ours = re.compile(rf"(?:({names})(-\w+)?|.*-similar)\.{suffix}")
        return sorted(path for path in self.course.reports.glob("*") if ours.fullmatch(path.name))

    def _without_their_rows(self) -> Iterator[tuple[Path, bytes]]:
        tables = {path_of(self.course, data.coursework) for data in self._own}
        for path in filter(Path.is_file, [*sorted(tables), *self._reports("csv")]):
            with suppress(CourseError):  # the lecturer has made something else of it
                sheet = spreadsheet.read(
                    path, [["Student"]], "names no students.", keep_unnamed=True
                )
                columns = [
                    n for one in ("Student", "Other") if (n := sheet.column(one)) is not None
                ]
                rows = [r for r in sheet.rows.values() if not self._is_their_row(path, r, columns)]
                if (code := sheet.column("Code")) is not None:
                    self.codes += [row[code] for row in sheet.rows.values() if row not in rows]
                if len(rows) < len(sheet.rows):
                    yield path, spreadsheet.encode([*sheet.above, sheet.headings, *rows])

    def _is_their_row(self, table: Path, row: list[str], columns: list[int]) -> bool:
        is_shortlist, named = len(columns) > 1, "\n".join(row[n] for n in columns).strip()
        theirs = [one for one in self._own if table.name.rpartition("-")[0] == one.coursework]
        for data in [one for one in self._theirs if not one.is_shared] if is_shortlist else theirs:
            if _has_id(named, data.student):
                return True
            signs = (data.identity["name"], data.key and f"_{data.key}_")
            if not named and any(sign and sign in cell for sign in signs for cell in row):
                return True  # an entry of a download that was given to nobody
        return False

    def _is_about_them(self, page: Path) -> bool:
        if page.stem.endswith("-similar") and page.with_suffix(".csv") in self._tables:
            return True  # its names may be hidden, but not their work
        words = html.unescape(re.sub(r"<[^>]*>", "\n", page.read_text("utf-8", "replace")))
        return any(_has_id(words, data.student) for data in self._theirs)

    def _notebooks(self) -> set[str]:
        return set(self.gradebook.db.scalars(select(api.SubmittedNotebook.id)))

    def _delete_rows(self) -> None:
        db, submitted, notebook = self.gradebook.db, api.SubmittedAssignment, api.SubmittedNotebook
        for data in self._own:
            assignment = select(api.Assignment.id).filter_by(name=data.coursework)
            theirs = (
                submitted.assignment_id.in_(assignment),
                submitted.student_id == data.student,
            )
            is_theirs = notebook.assignment_id.in_(select(submitted.id).where(*theirs))
            notebooks = select(notebook.id).where(is_theirs)
            for kind in (api.Grade, api.Comment):
                db.execute(delete(kind.__table__).where(kind.notebook_id.in_(notebooks)))
            db.execute(delete(notebook.__table__).where(is_theirs))
            db.execute(delete(submitted.__table__).where(*theirs))
            is_student = api.Student.id == data.student
            if data.student in self._ids:
                db.execute(delete(api.Student.__table__).where(is_student))
            else:  # `mark` names whoever else has this id again
                nameless = update(api.Student.__table__).values(first_name=None, last_name=None)
                db.execute(nameless.where(is_student))
            db.execute(RECORDS.delete().where(RECORDS.c.key == NAME.of(data.student)))

    def _delete_records(self, before: set[str]) -> None:
        """Delete their records, and those of deleted notebooks, which may have been theirs."""
        db = self.gradebook.db
        living = self._notebooks()
        for key in db.scalars(select(RECORDS.c.key)).all():
            if about := ABOUT_A_NOTEBOOK.fullmatch(key):
                if about[1] not in living:
                    db.execute(RECORDS.delete().where(RECORDS.c.key == key))
            elif self.gradebook.get(key) != (after := self._without(key, before - living)):
                self.gradebook.put(key, after)

    def _without(self, key: str, notebooks: set[str]) -> Any:
        kind, name = key.partition("/")[0], key.split("/")[-1]
        record = self.gradebook.get(Key[Json](key)) or {}
        for data in (one for one in self._here if one.coursework == name):
            if kind == "people":
                record.pop(data.student, None)
            elif kind == "export":
                record["rows"].pop(data.key, None)
        ids = {data.student for data in self._own if data.coursework == name}
        return record if kind in OF_THE_COURSE else _pruned(record, ids | notebooks)


def scrub(gradebook: Gradebook) -> None:
    """Make SQLite drop what was deleted, which it would keep in the file's free pages."""
    if gradebook.book.engine.name == "sqlite":
        for statement in ("VACUUM", "PRAGMA secure_delete = ON"):
            gradebook.db.execute(text(statement))


def spellings(theirs: list[StudentData]) -> list[bytes]:
    """Their names and addresses as files hold them: plainly, or within JSON."""
    texts = {
        text for one in theirs for text in (one.identity["name"], one.identity["address"]) if text
    }
    return [form.encode() for text in texts for form in {text, json.dumps(text)[1:-1]}]


def _pruned(value: Any, ids: set[str]) -> Any:
    """A record about a class, without these students as keys or as items of lists."""
    if isinstance(value, dict):
        return {key: _pruned(part, ids) for key, part in value.items() if key not in ids}
    if isinstance(value, list):
        return [_pruned(part, ids) for part in value if not (isinstance(part, str) and part in ids)]
    return value


def _has_id(text: str, student: str) -> bool:
    return bool(re.search(rf"(?im)(^'?|[(/]){re.escape(student)}($|[)/])", text))


def _shown(path: Path, root: Path) -> str:
    return str(path.relative_to(root) if path.is_relative_to(root) else path)
