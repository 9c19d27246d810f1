"""The marking record: all that marking one submission found, as plain JSON.

It is stored in the gradebook and in the marked notebook. Format 1 had only the required keys, so
every reader must do without the others. Only what says "for the student" may reach one.
"""

from typing import NotRequired, TypedDict

FORMAT = 1
TEST_CRASHED = "The test could not make sense of the result."


class Judgement(TypedDict):
    """One test cell's verdict."""

    passed: bool
    message: str  # for the student: a title line, then indented details
    diagnosis: str  # for the student, and free of values, so that a report can count it
    detail: NotRequired[str]  # the failure in full, where the message holds something back


class Slip(TypedDict):
    """For the student: one small edit that makes their answer pass on ordinary inputs."""

    kind: str  # free of code, so that a report can count it
    before: str  # their line or lines
    after: str
    marks: float  # what it added; the scores include this


class Attempt(TypedDict):
    how: str  # such as "with the model answers to double in place"
    marks: float
    kept: bool
    failures: dict[str, str]  # in full, by test cell


class Outcome(TypedDict):
    """One exercise."""

    answer: str  # a digest of what a person's mark would be given for
    blank: bool
    followed: bool  # marked or drawn with model answers to earlier exercises in place
    scores: dict[str, float | None]  # by graded cell; None awaits a person. Any part is possible
    verdicts: dict[str, Judgement]  # by test cell
    code: NotRequired[str]  # for the student: what was marked, where the answer's cell is not it
    notes: NotRequired[list[str]]  # for the student, without blame: slowness, an earlier fault
    slip: NotRequired[Slip]
    attempts: NotRequired[list[Attempt]]
    uncrossed: NotRequired[list[str]]  # types of values that could not leave the kernel
    referral: NotRequired[str]  # why a person should look before these marks go out


class Record(TypedDict):
    format: int
    problem: str | None  # why it could not be marked; there are then no exercises
    notes: list[str]  # for the student: how the notebook was read
    exercises: dict[str, Outcome]
    # Added when it is stored.
    fingerprint: NotRequired[str]
    submission: NotRequired[str]
    version: NotRequired[str]  # of the package that marked it
