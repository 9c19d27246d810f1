"""Run the notebooks of an ordinary assignment, each in a new kernel beside the student's files."""

import base64
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from courseware import files
from courseware.errors import Unmarkable
from courseware.model.coursework import Role
from courseware.model.job import Job, RunNotebooks
from courseware.model.pieces import Piece
from courseware.model.statements import statements
from courseware.sandbox.assertions import MOST_VALUES
from courseware.sandbox.connection import Connection
from courseware.sandbox.kernel import MAX_PICTURES
from courseware.sandbox.mirrors import Sign
from courseware.sandbox.nursery import Nursery
from courseware.sandbox.session import Output
from courseware.sandbox.watchdog import OutOfTime, Stopped

MAX_COPIED = 50 * 2**20  # a larger file or folder of the course's is linked to, and read-only
SMALLEST_FILE = 50 * 2**10  # so that a great many small ones count as large
FILES_SECONDS = 60
GRACE_SECONDS = 3  # for an interrupted cell to end, and for its pictures


@dataclass
class Ran:
    """What happened when a cell was run."""

    output: Output = field(default_factory=Output)
    value: str | None = None  # as Jupyter shows it
    stderr: str = ""
    error: str = ""  # its kind
    message: str = ""
    places: list[tuple[Piece, int]] = field(default_factory=list)  # outermost first
    values: list[str] = field(default_factory=list)  # in the assertion that failed
    stopped: str = ""  # why, if it passed a limit or crashed
    is_out_of_time: bool = False
    signs: frozenset[Sign] = frozenset()
    refusal: str = ""  # the latest by confinement, in this cell or before it


class Runner:
    def __init__(
        self, job: Job, nursery: Nursery, linked: Path, secrets: list[Path] | None
    ) -> None:
        """A student's file never goes into `linked`, from which an unconfined kernel imports."""
        own = job.task.own_files if isinstance(job.task, RunNotebooks) else {}
        everything, sizes = job.coursework.files | own, Counter[str]()
        for path, data in job.coursework.files.items():
            sizes[_top(path)] += max(len(data), SMALLEST_FILE)
        large = {top for top in sizes if sizes[top] > MAX_COPIED} - set(map(_top, own))
        files.write_all(linked, {p: data for p, data in everything.items() if _top(p) in large})
        self._files = {path: data for path, data in everything.items() if _top(path) not in large}
        self.seconds = job.limits.cell_seconds
        room = job.limits.scratch_mb + sum(map(len, self._files.values())) // 2**20
        limits = replace(job.limits, scratch_mb=room, cell_seconds=self.seconds + GRACE_SECONDS)
        self.connection = Connection(nursery, linked, limits, secrets)
        self._code: list[Piece] = []
        self._refusal = ""  # the latest, even in an earlier notebook, whose files this one may need

    def begin(self) -> None:
        """As in nbgrader, a notebook finds the files that the one before it wrote."""
        if self._code:
            with suppress(Stopped, AttributeError, TypeError, ValueError):  # the student's doing
                made = self.connection.request(("whole_cells", "made"), FILES_SECONDS).value
                self._files |= {str(path): base64.b64decode(data) for path, data in made.items()}
        self._code = []
        self.connection.reset()
        try:
            message = ("whole_cells", "lay_out", dict(self._files))
            error = self.connection.request(message, FILES_SECONDS, remember=True).error
        except Stopped as stop:
            raise Unmarkable(f"Its files could not be put beside its notebook. {stop}") from None
        if error:
            raise Unmarkable(f"Its files could not be put beside its notebook: {error[1]}")

    def run(self, piece: Piece) -> Ran:
        ran = self._run(piece)
        ran.refusal = self.connection.refusals.new()
        # What the course's opening cells do without, the model answers did without too.
        if all(one.is_given for one in self._code) and not (ran.error or ran.stopped):
            ran.refusal = ""
        self._refusal = ran.refusal = ran.refusal or self._refusal
        return ran

    def _run(self, piece: Piece) -> Ran:
        connection, most = self.connection, self.connection.limits.output_characters
        self._code.append(piece)
        is_test = bool(piece.cell and piece.cell.role is Role.TEST)
        message = ("whole_cells", "run", piece.source, len(self._code) - 1, self.seconds, is_test)
        try:
            reply = connection.request(message, self.seconds, -GRACE_SECONDS, remember=True)
            seen = connection.request(("whole_cells", "seen"), self.seconds).value
        except Stopped as stop:
            self._keep_definitions(piece)
            return Ran(stopped=str(stop), is_out_of_time=isinstance(stop, OutOfTime))
        cut = "\n[The output was cut here.]\n" if len(reply.printed) > most else ""
        ran = Ran(
            Output(reply.printed[:most] + cut, reply.pictures[:MAX_PICTURES]), signs=reply.signs
        )
        match seen:
            case {
                "value": str() | None as value,
                "stderr": str(stderr),
                "error": str(error),
                "places": list(places),
                "values": list(values),
                "interrupted": bool(interrupted),
            }:
                ran.value, ran.stderr, ran.is_out_of_time = value, stderr, interrupted
                ran.values = [str(text)[:300] for text in values[:MOST_VALUES]]
                if reply.error:
                    ran.error = error if error.isidentifier() and len(error) < 80 else "Exception"
                    ran.message = reply.error[1][:1000]
                for place in places:
                    match place:
                        case (int(number), int(line)) if 0 <= number < len(self._code):
                            ran.places.append((self._code[number], line))
                if interrupted:
                    ran.stopped = (
                        f"It was stopped after {self.seconds:g} seconds. Does a loop never end?"
                    )
            case _:
                ran.stopped = "It left Python unable to run cells."
        return ran

    def _keep_definitions(self, piece: Piece) -> None:
        """The kernel was lost, and the next one repeats every cell but this."""
        with suppress(Stopped):
            for statement in statements(piece.source):
                if statement.is_definition or statement.text.lstrip().startswith("class "):
                    message = ("whole_cells", "run", statement.text, -1, self.seconds)
                    self.connection.request(message, self.seconds, remember=True)


def _top(path: str) -> str:
    return path.split("/")[0]
