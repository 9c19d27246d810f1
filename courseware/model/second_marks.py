"""What the gradebook keeps of second marking: the sample, second marks and settlements."""

from typing import NotRequired, TypedDict

from courseware.model.stored import Keys, Scoring


class Member(TypedDict):
    reasons: list[str]
    added: str


class Return(TypedDict):
    """All of one marker's answers to a question were sent back to the queue."""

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


class Settlement(TypedDict):
    mark: float
    reason: str
    when: str


class SecondMark(TypedDict):
    basis: str  # see `Due`
    items: list[int]  # those that the scheme then had
    entry: Scoring | None  # None for an automatic mark, and until there is a mark
    objects: bool  # to an automatic mark
    first: Scoring | None  # as it stood when the moderator came to it
    comment: str  # for the lecturer
    is_finished: bool
    who: str
    when: str
    settlement: NotRequired[Settlement]


SAMPLE = Keys[Sample]("sample")  # by coursework
SECOND = Keys[dict[str, SecondMark]]("second")  # by nbgrader's id for a notebook, then by exercise
