"""What can happen in one test cell. These hold the facts, and `wording` makes the English."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

from courseware.model.coursework import Cell
from courseware.model.record import Kind
from courseware.sandbox.student_errors import StudentError


@dataclass(frozen=True)
class Error:
    """An error that the student's code raised."""

    name: str
    message: str
    line: str  # of the student's, where that is known
    statement: str = field(default="", compare=False)  # that failed, if it was not in a call

    @classmethod
    def of(cls, error: StudentError, statement: str = "") -> Self:
        return cls(type(error).__name__, str(error), error.student_line, statement)


@dataclass(frozen=True)
class Place:
    """Where a test ended, and what it had met by then."""

    lines: tuple[str, ...]  # of the test and, after that, of a function of its own
    is_hidden: bool
    is_secret: bool = False  # the lines can be shown, but not what they met
    values: tuple[str, ...] = ()
    printed: str = field(default="", compare=False)

    @property
    def is_a_raise(self) -> bool:
        return bool(self.lines) and self.lines[-1].startswith("raise")


@dataclass(frozen=True)
class Verdict:
    KIND: ClassVar[Kind]
    place: Place | None = field(default=None, kw_only=True)

    @property
    def kind(self) -> Kind:
        return self.KIND

    @property
    def passed(self) -> bool:
        return self.kind is Kind.PASSED

    @property
    def is_a_crash(self) -> bool:
        return self.kind in (Kind.TEST_CRASHED, Kind.OUR_FAULT)

    def marks(self, test: Cell) -> float:
        return test.points if self.passed else 0

    def earns(self, test: Cell) -> bool:
        return self.passed or self.marks(test) > 0

    def worth(self, test: Cell) -> tuple[float, bool]:
        """A key for comparing verdicts. A test that is worth nothing can still pass."""
        return self.marks(test), self.passed


@dataclass(frozen=True)
class Passed(Verdict):
    KIND = Kind.PASSED


@dataclass(frozen=True)
class Checked(Verdict):
    """A failure that the course's `checks` found, in their words. See their `CheckFailed`."""

    found: Kind
    message: str
    diagnosis: str
    cause: str
    detail: str
    guarded: str
    has_call: bool

    @property
    def kind(self) -> Kind:
        return self.found


@dataclass(frozen=True)
class WrongValue(Verdict):
    """A plain assertion failed."""

    KIND = Kind.WRONG_VALUE
    said: str


@dataclass(frozen=True)
class PartCredit(Verdict):
    """The test's last value gave part of its marks, as it can in nbgrader."""

    KIND = Kind.WRONG_VALUE
    credit: float

    def marks(self, test: Cell) -> float:
        return self.credit


@dataclass(frozen=True)
class TooMuchCredit(Verdict):
    """Its last value is more than it is worth."""

    KIND = Kind.UNSURE
    credit: float


@dataclass(frozen=True)
class Complained(Verdict):
    """The test wrote to stderr, which fails it, as in nbgrader."""

    KIND = Kind.WRONG_VALUE


@dataclass(frozen=True)
class Tampered(Verdict):
    """It passed inside the kernel, where these names were not as the course left them."""

    KIND = Kind.UNSURE
    names: tuple[str, ...]


@dataclass(frozen=True)
class CellStopped(Verdict):
    """The answer's cell ended at an error, before it had done all its work."""

    KIND = Kind.RAISED
    error: Error


@dataclass(frozen=True)
class Raised(Verdict):
    KIND = Kind.RAISED
    error: Error


@dataclass(frozen=True)
class Unfinished(Verdict):
    """There is an answer, but it reached the placeholder's `raise`."""

    KIND = Kind.RAISED
    error: Error
    is_in_another: bool = False  # answer, which this one uses


@dataclass(frozen=True)
class CrashedTest(Verdict):
    """The test's own code raised an error on what the answer gave."""

    KIND = Kind.TEST_CRASHED
    said: str
    ran_out_of_memory: bool


@dataclass(frozen=True)
class Halted(Verdict):
    """The answer passed a limit, or crashed Python."""

    why: str  # in the words of whatever stopped it
    is_out_of_time: bool
    is_in_a_call: bool = False  # and so not in the test's own code, or over many calls
    called: str = ""  # the line that shows the call

    @property
    def kind(self) -> Kind:
        return Kind.OUT_OF_TIME if self.is_out_of_time else Kind.STOPPED


@dataclass(frozen=True)
class NeverFinished(Halted):
    """The cell that should have made a name was stopped."""

    name: str = ""


@dataclass(frozen=True)
class NeverDefined(Verdict):
    """The cell that should have made a name raised an error."""

    KIND = Kind.UNDEFINED
    name: str
    error: Error


@dataclass(frozen=True)
class Misnamed(Verdict):
    KIND = Kind.UNDEFINED
    name: str
    near: str  # a like name that the cell does define, if any


@dataclass(frozen=True)
class NotAnswered(Verdict):
    KIND = Kind.NOT_ANSWERED
    is_handed_in: bool = True  # its notebook


@dataclass(frozen=True)
class Refused(Verdict):
    """Confinement refused something that the answer needs."""

    KIND = Kind.REFUSED


@dataclass(frozen=True)
class LacksPackage(Verdict):
    KIND = Kind.REFUSED
    package: str


@dataclass(frozen=True)
class NeedsVersion(Verdict):
    KIND = Kind.REFUSED
    cause: str


@dataclass(frozen=True)
class Faulted(Verdict):
    """We failed, so nothing is known of the answer."""

    KIND = Kind.OUR_FAULT
    log: str
