"""What keeps an erased student from coming back with an old download, worksheet or exchange."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from courseware.marks.gradebook import Gradebook
from courseware.model.coursework import digest
from courseware.model.stored import ERASED, Tombstone
from courseware.submissions.submission import read_receipt


class Erased:
    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook, self._all = gradebook, gradebook.get(ERASED) or {}

    def add(self, coursework: str, student: str, uploads: Iterable[str]) -> None:
        """Note that a student and these uploads were erased. The caller commits."""
        uploads = {*uploads, *self.uploads(coursework, student)}
        when = datetime.now(UTC).replace(tzinfo=None).isoformat()
        self._all[_key(coursework, student)] = Tombstone(when=when, uploads=sorted(uploads))
        self._gradebook.put(ERASED, self._all)

    def covers(self, coursework: str, student: str) -> bool:
        """Whether the student was erased, and has handed in nothing since."""
        folder = self._gradebook.course.submitted / student / coursework
        if _key(coursework, student) not in self._all:
            return False
        receipt = read_receipt(folder)  # perhaps of their group's work, which stayed
        return (
            receipt.digest in self.uploads(coursework, student) if receipt else not folder.exists()
        )

    def uploads(self, coursework: str, student: str) -> list[str]:
        tombstone = self._all.get(_key(coursework, student))
        return tombstone["uploads"] if tombstone else []

    def when(self, coursework: str, student: str) -> datetime:
        tombstone = self._all.get(_key(coursework, student))
        return datetime.fromisoformat(tombstone["when"]) if tombstone else datetime.min


def _key(coursework: str, student: str) -> str:
    """A digest of an id, with the coursework if Moodle numbers students anew in each."""
    return digest([coursework, student] if re.match("(moodle|member)-", student) else student)
