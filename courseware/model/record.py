"""The marking record: all that marking one submission found, as plain JSON.

It is stored in the gradebook and in the marked notebook. Every reader must do without the keys
that are not required. Only what says "for the student" may reach one.
"""

from enum import StrEnum
from typing import NotRequired, TypedDict

FORMAT = 1
TEST_CRASHED = "The test could not make sense of the result."
NEAR, SEVERAL = "near", "several"  # kinds of slip: one that is not shown, and more than one


class Kind(StrEnum):
    """What happened in a test."""

    PASSED = "passed"
    WRONG_VALUE = "wrong value"
    RAISED = "raised"
    OUT_OF_TIME = "ran out of time"
    STOPPED = "stopped"  # by another limit, or by a crash
    REFUSED = "refused"  # it needs what marking does not allow, or does not have
    NOT_ANSWERED = "not answered"
    UNDEFINED = "undefined"  # there is an answer, but it did not make the name
    HANDED_OVER = "handed over"  # to a barred package
    TEST_CRASHED = "test crashed"  # on what the answer gave
    UNSURE = "unsure"  # so a person decides
    OUR_FAULT = "our fault"


class Judgement(TypedDict):
    """One test cell's verdict."""

    passed: bool
    message: str  # for the student: a title line, then indented details
    diagnosis: str  # for the student, and free of values, so that a report can count it
    detail: NotRequired[str]  # the failure in full, where the message holds something back
    kind: NotRequired[str]  # a `Kind`
    cause: NotRequired[str]  # the diagnosis less the inputs on which it fails, where that differs
    call: NotRequired[bool]  # the message shows a call that can be pasted
    model_fails: NotRequired[bool]  # so the test was built in spite of it, and awaits a person


def kind_of(judgement: Judgement) -> Kind:
    return Kind(judgement["kind"])


class Slip(TypedDict):
    """For the student: a mend, which makes their answer pass on typical inputs."""

    kind: str  # free of code, so that a report can count it
    before: str  # their line or lines; this and `after` are empty if it is not to be shown
    after: str
    marks: float  # what it added; the scores include this
    withheld: NotRequired[list[str]]  # for staff: the lines, before and after, where not shown


class AttemptSummary(TypedDict):
    how: str  # such as "with the model answers to double in place"
    marks: float
    kept: bool
    failures: dict[str, str]  # in full, by test cell


class KnockOn(TypedDict):
    """What the ordinary policy took from an exercise only because of earlier answers."""

    marks: float
    tests: list[str]
    earlier: list[str]  # those exercises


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
    attempts: NotRequired[list[AttemptSummary]]
    knock_on: NotRequired[KnockOn]
    referral: NotRequired[str]  # why a person should look before these marks go out
    stand_ins: NotRequired[list[str]]  # the earlier exercises that lost marks, and were replaced
    fault: NotRequired[str]  # the log of a failure of our own


class Record(TypedDict):
    format: int
    problem: str | None  # why it could not be marked; there are then no exercises
    notes: list[str]  # for the student: how the notebook was read
    exercises: dict[str, Outcome]
    versions: NotRequired[dict[str, str]]  # of Python and the libraries that ran it
    fault: NotRequired[str]  # the log, where the problem is a failure of our own
    # Added when it is stored.
    fingerprint: NotRequired[str]
    submission: NotRequired[str]
    version: NotRequired[str]  # of the package that marked it
