"""All that we keep in the gradebook beside nbgrader's own rows: each key, and its value's type.

Those of second marking are in `second_marks`. The values are JSON.
"""

from dataclasses import dataclass
from typing import Generic, NotRequired, TypedDict, TypeVar

from courseware.model.coursework import Json
from courseware.model.record import Record

Value = TypeVar("Value")


class Key(str, Generic[Value]):
    """A key of the table `courseware_record`."""


@dataclass(frozen=True)
class Keys(Generic[Value]):
    """The keys that start with one word."""

    word: str

    def of(self, *parts: object) -> Key[Value]:
        return Key("/".join(map(str, [self.word, *parts])))


class Scoring(TypedDict):
    """How a mark given on the review page was made up."""

    ticks: list[int]
    adjustment: float
    score: float
    who: str


class LoggedChange(TypedDict):
    when: str
    who: str
    cell: str
    what: str


class Doubt(TypedDict):
    kind: str
    cells: list[str]
    detail: NotRequired[str]


class Ledger(TypedDict, total=False):
    """What people did to one submission's marks."""

    entries: dict[str, Scoring]
    changes: list[LoggedChange]
    given: dict[str, float | None]
    doubts: dict[str, Doubt]
    decided: dict[str, str]


class Penalty(TypedDict, total=False):
    penalty: float | None  # as we last set it
    from_file: bool
    ceiling: float | None


class Sent(TypedDict):
    """One student's part of an export."""

    total: float
    basis: str  # digests of what their page was made from, and of the page
    page: str  # empty if it was held
    points: NotRequired[float]
    account: NotRequired[str]
    grounds: NotRequired[list[str]]


class SentRow(TypedDict):
    """One row of a worksheet that was exported."""

    modified: str  # when, by that row, the platform's record had last changed
    mark: str
    shown: str | None  # the grade that the row came with, if that is known
    submitted: str | None  # its status and time of submission, likewise


class Export(TypedDict):
    when: str
    students: dict[str, Sent]
    rows: dict[str, SentRow]  # by participant
    files: dict[str, str]  # digests, by path
    held: dict[str, dict[str, str]]  # by student and `Reason`, what the worksheet showed
    extensions: dict[str, str]  # by student, the end of each that the worksheet showed


class Grant(TypedDict):
    """Method marks given to a group, with what it takes to undo them."""

    exercise: str
    mark: float
    when: str
    students: dict[str, dict[str, str]]


class KeptExercise(TypedDict):
    id: str
    title: str
    marks: float
    points: float
    by_hand: bool
    comments: list[str]


class Sitting(TypedDict):
    """An ended sitting. It is complete in itself, since the coursework may change for a resit."""

    exports: int  # how many there had been when it ended
    when: str  # it was last exported
    total: float  # as exported
    points: float
    account: str  # of any penalty or cap
    grounds: list[str]  # what had been said of its lateness
    exercises: list[KeptExercise]
    folders: list[str]  # that hold its work


class Decision(TypedDict):
    mark: float
    points: float  # the test's, when this was decided
    whom: str  # a key of WHOM
    reason: str  # for the students
    when: str


class AnswerHold(TypedDict):
    who: str
    queue: str
    key: str
    until: float
    is_kept: bool  # while they look at others, because they have begun it or will come back


class Identity(TypedDict):
    """Who a student is. Any of these may be empty, as under blind marking."""

    name: str
    address: str
    number: str  # the university's own
    team: str


class Tombstone(TypedDict):
    """Enough to know an erased student's old work again, and no more."""

    when: str  # in UTC
    uploads: list[str]  # digests


NUMBER = 4  # of today's format; `marks.migration` has a step from each earlier one
FORMAT = Key[dict[str, int]]("format")
UNRENEWED = Key[dict[str, dict[str, str]]]("unrenewed")  # the courseworks that migration has left
# By coursework.
HISTORY = Keys[Json]("history")  # the fields of `PastBuilds`
BUILT = Keys[dict[str, str]]("built")  # its digest
RUBRIC = Keys[dict[str, list[Json]]]("rubric")  # the fields of each `Item`, by exercise
LINKS = Keys[dict[str, str]]("links")  # secrets, by name
MODERATORS = Keys[dict[str, str]]("moderators")
PORT = Keys[dict[str, int]]("port")
OPEN = Keys[dict[str, list[AnswerHold]]]("open")
METHOD = Keys[dict[str, Grant]]("method")
DECIDED = Keys[dict[str, Decision]]("decided")  # by test
PEOPLE = Keys[dict[str, Identity]]("people")  # by student
EXPORT = Keys[Export]("export")  # by its number first
# By nbgrader's id for a submitted notebook.
MARKED = Keys[Record]("marked")
LEDGER = Keys[Ledger]("ledger")
PENALTY = Keys[Penalty]("penalty")
SITTINGS = Keys[dict[str, list[Sitting]]]("sittings")
EARLIER = Keys[dict[str, list[Json]]]("earlier")  # then by exercise: a replaced answer's cells
# By student: the names that we gave them in nbgrader's own list.
NAME = Keys[dict[str, list[str]]]("name")
ERASED = Key[dict[str, Tombstone]]("erased")  # by a digest of the id
FORGETTING = Key[dict[str, Json]]("forgetting")  # who is being erased, until that is finished
YEAR = Key[dict[str, str]]("year")  # when this one began, if one has been archived
ARCHIVING = Key[dict[str, str]]("archiving")  # the label of an archive that is under way
