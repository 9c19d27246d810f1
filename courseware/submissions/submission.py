"""One student's folder in submitted/, and the receipt that `collect` leaves in it."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from courseware.course import Course
from courseware.errors import Unmarkable
from courseware.examining.job import Job
from courseware.model.coursework import Coursework, digest, digest_files
from courseware.submissions import archives
from courseware.submissions.locating import Found, find_notebook

RECEIPT = "receipt.json"
UPLOAD = "upload"  # the student's files lie apart, so that none can pose as a receipt or timestamp
VERSION = version("courseware")


@dataclass(frozen=True)
class Receipt:
    platform: str
    key: str  # the platform's number for the student or team
    name: str
    prefix: str  # what the platform's importer needs a feedback file's name to start with
    late: bool
    digest: str  # of what was uploaded
    refusal: str | None = None
    format: int = 1

    def encode(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False, indent=1).encode()


def read_receipt(folder: Path) -> Receipt | None:
    try:
        return Receipt(**json.loads((folder / RECEIPT).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


class Submission:
    def __init__(self, course: Course, coursework: Coursework, student: str) -> None:
        self.course, self.coursework, self.student = course, coursework, student
        self.folder = course.submitted / student / coursework.name
        self.receipt = read_receipt(self.folder)
        try:
            self.digest = digest_files(self._files())
        except Unmarkable as problem:
            self.digest = digest([str(problem), self.receipt and self.receipt.digest])
        limits = asdict(course.settings.limits)
        # If this is unchanged, marking again would give the same result.
        self.fingerprint = digest([self.digest, coursework.marking_digest, limits])
        self.fingerprints = {self.fingerprint}
        if not limits.pop("slip_share"):  # then marks made by release 1 still stand
            self.fingerprints.add(digest([self.digest, coursework.digest, limits, "1.0.0"]))

    def find(self) -> Found:
        courseworks = [self.course.coursework(name) for name in self.course.names]
        files, chosen = self._files(), f"{self.coursework.name}.ipynb"
        if self.receipt and chosen in files:  # by `collect`, or by a person where it could not tell
            try:
                uploaded = find_notebook(self._uploaded(files), self.coursework, courseworks)
                if uploaded.data == files[chosen]:
                    return uploaded
            except Unmarkable:
                pass
            files = {chosen: files[chosen]}
        elif self.receipt and self.receipt.refusal:
            raise Unmarkable(self.receipt.refusal)
        elif self.receipt:
            files = self._uploaded(files)
        return find_notebook(files, self.coursework, courseworks)

    def job(self) -> Job:
        found, course = self.find(), self.course
        secrets = [course.root, course.source, course.submitted, course.autograded]
        limits, allow = course.settings.limits, course.settings.allow_unconfined
        return Job(self.coursework, limits, secrets, allow, found.pieces, found.notes)

    def _files(self) -> dict[str, bytes]:
        files = archives.read_folder(self.folder)
        return {k: v for k, v in files.items() if k not in (RECEIPT, "timestamp.txt")}

    @staticmethod
    def _uploaded(files: dict[str, bytes]) -> dict[str, bytes]:
        return {
            name.removeprefix(f"{UPLOAD}/"): data for name, data in files.items() if "/" in name
        }
