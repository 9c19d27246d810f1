"""One student's folder in submitted/, and the receipt that `collect` leaves in it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from courseware.course import Course
from courseware.errors import Unmarkable
from courseware.files import write
from courseware.model.coursework import Coursework, digest, digest_files
from courseware.model.job import Job
from courseware.submissions import archives
from courseware.submissions.gathering import Gathered, gather

RECEIPT = "receipt.json"
TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"  # the exchange's: in the digest, as ever, but not work
UPLOAD = "upload"  # the student's files lie apart, so that none can pose as a receipt or timestamp
EARLIER = "earlier"  # beside a student's submissions, for those that were replaced
DOWNLOADED = ".downloaded"  # ends the name of a download's folder that clashes with emailed work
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
    team: bool = False  # the key may be a team's number
    upload: str = ""  # the student's name for the file that the prefix belongs to

    @property
    def student(self) -> str:
        return f"{self.platform}-{self.key}"

    def encode(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False, indent=1).encode()


def read_receipt(folder: Path) -> Receipt | None:
    """A folder's receipt, or None where there is none, or it is damaged."""
    try:
        found = Receipt(**json.loads((folder / RECEIPT).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    texts = [found.platform, found.key, found.name, found.prefix, found.digest, found.upload]
    return found if all(isinstance(text, str) for text in texts) else None


class Submission:
    def __init__(self, course: Course, coursework: Coursework, student: str) -> None:
        self.course, self.coursework, self.student = course, coursework, student
        self.folder = course.submitted / student / coursework.name
        self.receipt = read_receipt(self.folder)
        try:
            self.digest = digest_files(self._files())
        except Unmarkable as problem:
            self.digest = digest([str(problem), self.receipt and self.receipt.digest])
        limits = asdict(course.limits(coursework))
        del limits["turn_seconds"]  # no mark depends on it
        if not coursework.is_conventional:
            limits["editable"] = coursework.editable
        # If this is unchanged, marking again would give the same result.
        self.fingerprint = digest([self.digest, coursework.marking_digest, limits])

    @property
    def is_from_the_exchange(self) -> bool:
        return (self.folder / SECRET).exists()

    @property
    def doubt(self) -> str:
        """Why this may not be the work that counts, and what to do. It holds up the export."""
        folder = f"{self.course.submitted.name}/{self.student}"
        here = f"{folder}/{self.folder.name}"
        if self.folder.with_name(self.folder.name + DOWNLOADED).exists():
            return (
                f"{here} holds work that was put there by hand, and {here}{DOWNLOADED} holds the "
                f"platform's. Move the one that is not to count into {folder}/{EARLIER}/, and "
                "collect again."
            )
        signs = [(self.folder / name).exists() for name in (RECEIPT, UPLOAD)]
        signs.append(self.student.startswith(("moodle-", "canvas-")))
        if not self.receipt and sum(signs) > 1:  # of `collect`; any one could be chance
            return (
                f"{here}/{RECEIPT} is damaged or missing, so this may be a draft or late. "
                "Collect the download again."
            )
        return ""

    def used(self) -> list[str]:
        """The paths, within what was handed in, of the files that marking uses."""
        return self._gather().paths

    def job(self) -> Job:
        course, coursework, work = self.course, self.coursework, self._gather()
        secrets = [course.root, course.source, course.submitted, course.autograded]
        return Job(
            coursework,
            course.limits(coursework),
            secrets,
            course.settings.allow_unconfined,
            [],
            work.notes,
            notebooks={name: found.pieces for name, found in work.notebooks.items()},
            own_files=work.files,
        )

    def _gather(self) -> Gathered:
        def among(files: dict[str, bytes]) -> Gathered:
            return gather(files, self.coursework, self.course.outlines)

        files = {path: data for path, data in self._files().items() if path != SECRET}
        if not self.receipt:
            return among(files)
        uploaded = {path.removeprefix(f"{UPLOAD}/"): files[path] for path in files if "/" in path}
        names = (f"{name}.ipynb" for name in self.coursework.notebooks)
        # By `collect`, or by a person where it could not tell.
        chosen = {name: files[name] for name in names if name in files}
        if not chosen:
            if self.receipt.refusal:
                raise Unmarkable(self.receipt.refusal)
            return among(uploaded)
        with suppress(Unmarkable):
            if (work := among(uploaded)).copies == chosen:
                return work
        return among(chosen if self.coursework.is_conventional else uploaded | chosen)

    def _files(self) -> dict[str, bytes]:
        files = archives.read_folder(self.folder)
        return {k: v for k, v in files.items() if k not in (RECEIPT, TIMESTAMP)}


def copy_stamps(submission: Submission, folder: Path) -> None:
    """Copy the two files that nbgrader carries through autograded/ to feedback/."""
    for name in (TIMESTAMP, SECRET):
        stamp = submission.folder / name
        if stamp.is_file() and not stamp.is_symlink():
            write(folder / name, stamp.read_bytes())
