"""What can happen in one test cell. These hold the facts, and `wording` makes the English."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

from courseware.model.record import Kind
from courseware.sandbox.mirrors import StudentError


@dataclass(frozen=True)
class Error:
    """One that the student's code raised."""

    name: str
    message: str
    line: str  # of the student's, where that is known

    @classmethod
    def of(cls, error: StudentError) -> Self:
        return cls(type(error).__name__, str(error), error.student_line)


@dataclass(frozen=True)
class Place:
    """The line of a test at which it ended."""

    line: str
    is_hidden: bool


@dataclass(frozen=True)
class Verdict:
    KIND: ClassVar[Kind]
    place: Place | None = field(default=None, kw_only=True)
    failure: BaseException | None = field(default=None, kw_only=True, compare=False)

    @property
    def kind(self) -> Kind:
        return self.KIND

    @property
    def passed(self) -> bool:
        return self.kind is Kind.PASSED

    @property
    def credit(self) -> float:
        """The marks that it gives without passing."""
        return 0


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
    """As in nbgrader, a test's last value can be its marks."""

    KIND = Kind.WRONG_VALUE
    marks: float

    @property
    def credit(self) -> float:
        return self.marks


@dataclass(frozen=True)
class Raised(Verdict):
    KIND = Kind.RAISED
    error: Error


@dataclass(frozen=True)
class Unfinished(Verdict):
    """There is an answer, but it reached the placeholder's `raise`."""

    KIND = Kind.RAISED
    error: Error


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


@dataclass(frozen=True)
class Refused(Verdict):
    """By confinement."""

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
    """We failed, so nothing is known of the answer. `failure` is our error."""

    KIND = Kind.OUR_FAULT
