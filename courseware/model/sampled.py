"""What the gradebook keeps of second marking: the sample, and each sampled student's record."""

from typing import TypedDict

from courseware.model.stored import Keys, Scoring


class Member(TypedDict):
    reasons: list[str]
    added: str


class Return(TypedDict):
    """A note that all of one marker's answers to a question were sent back to the queue."""

    exercise: str
    marker: str
    count: int
    reason: str
    when: str


class Sample(TypedDict):
    drawn: str
    rule: str
    considered: list[str]  # all who were fully marked at a drawing
    members: dict[str, Member]
    returns: list[Return]


class Subject(TypedDict):
    """What a mark was given for."""

    sitting: int  # from 1
    basis: str  # a digest of the answer, its points and any automatic marks
    items: list[int]  # those that the scheme then had


class FirstMark(TypedDict):
    """A first mark as it stood when its student was sampled."""

    subject: Subject
    entry: Scoring


class DraftMark(TypedDict):
    """What a moderator has entered for one answer."""

    subject: Subject
    entry: Scoring | None  # None for an automatic mark, and until there is a mark
    objects: bool  # to an automatic mark
    comment: str  # for the lecturer
    who: str


class Settlement(TypedDict):
    mark: float
    reason: str
    when: str


class SecondMark(DraftMark):
    """A finished draft. It is complete in itself, and only ever gains settlements."""

    when: str
    title: str
    points: float
    marker: str  # who gave the first mark; empty for an automatic one
    first: float | None  # None if the answer was waiting for a person
    settlements: list[Settlement]


class SecondRecord(TypedDict):
    """One student's part of the second marking, by exercise."""

    first_marks: dict[str, FirstMark]
    drafts: dict[str, DraftMark]
    marks: dict[str, list[SecondMark]]  # oldest first; only ever added to


SAMPLE = Keys[Sample]("sample")  # by coursework
SECOND = Keys[SecondRecord]("second")  # by nbgrader's id for a submitted notebook
