"""What an examination found, and the marks and words that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from courseware.model import record
from courseware.model.coursework import Exercise
from courseware.model.pieces import Piece
from courseware.model.record import TEST_CRASHED
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.session import Output

__all__ = ["TEST_CRASHED", "Attempt", "Findings", "Mend", "Output", "StudentError", "Verdict"]
OUR_FAULT = "A fault in courseware, not in the answer, cut its marking short. It may deserve more."


@dataclass(frozen=True)
class Verdict:
    passed: bool
    message: str
    diagnosis: str = ""  # free of values, so that a report can count it
    detail: str = ""  # for staff
    guarded: str = ""  # the message, less all that the student's code gave
    credit: float = 0  # the marks that a test gave by its last value, without passing


@dataclass
class Attempt:
    """One whole testing of an exercise. Parts of two could add half-right answers up to full."""

    exercise: Exercise
    code: str
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by test cell
    at_end: bool = False  # of the notebook, rather than just below the answer
    replaced: tuple[str, ...] = ()  # the earlier answers that it draws on, and ran without
    beside_model: bool = False  # model code was in the kernel
    is_edited: bool = False  # its code is not in the kernel yet
    hung: bool = False
    values: dict[str, Any] = field(default_factory=dict)  # the results that the tests read
    lacking: str = ""  # a package that it needs
    uncrossed: list[str] = field(default_factory=list)
    bookmark: int | None = None
    pictures: list[str] = field(default_factory=list)  # a plot has these in place of verdicts
    is_spoilt: bool = False  # a plot that raised an error

    @property
    def scores(self) -> dict[str, float]:
        verdicts = ((test, self.verdicts[test.name]) for test in self.exercise.tests)
        return {test.name: test.points if v.passed else v.credit for test, v in verdicts}

    @property
    def marks(self) -> float:
        return sum(self.scores.values())

    @property
    def passed(self) -> bool:
        return not self.is_spoilt and all(verdict.passed for verdict in self.verdicts.values())

    @property
    def passed_main(self) -> bool:
        main = self.exercise.main_test
        return self.verdicts[main.name].passed if main else self.passed

    @property
    def may_be_mended(self) -> bool:
        """Mending a result would pay for a near guess, and print the hidden value."""
        return (
            self.exercise.is_function
            and self.exercise.main_test is not None
            and not (self.passed_main or self.lacking)
            and not any("hands its work" in v.diagnosis for v in self.verdicts.values())
        )


def best_attempts(attempts: Iterable[Attempt]) -> dict[str, Attempt]:
    """The one that counts for each exercise, in whatever order the passes were made.

    Of equals, that with fewest stand-ins counts, unless another fails differently once earlier
    faults are out of the way. That failure is the truer.
    """
    tested = [attempt for attempt in attempts if not attempt.exercise.by_person]
    right = {attempt.exercise.id for attempt in tested if attempt.passed}
    best: dict[str, Attempt] = {}
    for attempt in sorted(tested, key=lambda attempt: len(attempt.replaced)):
        kept = best.setdefault(attempt.exercise.id, attempt)
        is_truer = bool(attempt.replaced) and right.isdisjoint(attempt.replaced)
        is_truer &= attempt.verdicts != kept.verdicts
        if (attempt.marks, attempt.passed, is_truer) > (kept.marks, kept.passed, False):
            best[attempt.exercise.id] = attempt
    return best


@dataclass(frozen=True)
class Cut:
    """A statement that was still running at the end of its turn."""

    seconds: float
    functions: list[str]  # the exercises that it was busy in, outermost first


@dataclass(frozen=True)
class Mend:
    kind: str
    before: str
    after: str
    attempt: Attempt  # of the edited code


@dataclass
class Findings:
    slip_share: float = 0
    outputs: dict[Piece, Output] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)  # in the order in which they were made
    # The rest are by exercise.
    mends: dict[str, Mend] = field(default_factory=dict)
    cuts: dict[str, Cut | None] = field(default_factory=dict)  # None if it only waited for one
    model_seconds: dict[str, float] = field(default_factory=dict)  # with stand-ins
    faults: dict[str, str] = field(default_factory=dict)  # logs of failures of our own
    notes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def kept(self) -> dict[str, Attempt]:
        return best_attempts(self.attempts)

    @property
    def redrawn(self) -> dict[str, list[str]]:
        """Follow-through's pictures, where they differ from the student's own."""
        own = {a.exercise: a.pictures for a in self.attempts if not a.replaced}
        drawn = (attempt for attempt in self.attempts if attempt.replaced and attempt.pictures)
        return {a.exercise.id: a.pictures for a in drawn if a.pictures != own.get(a.exercise)}

    def attempts_at(self, exercise: Exercise) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.exercise is exercise]

    def outcome(self, exercise: Exercise, answer: str, blank: bool) -> record.Outcome:
        """`answer` is the digest of the student's work on it."""
        kept = self.kept.get(exercise.id)
        outcome: record.Outcome = {
            "answer": answer,
            "blank": blank,
            "followed": exercise.id in self.redrawn or bool(kept and kept.replaced),
            "scores": {},
            "verdicts": {},
        }
        if notes := self.notes.get(exercise.id):
            outcome["notes"] = notes
        if not kept:
            return outcome
        outcome["scores"].update(kept.scores)
        outcome["verdicts"] = {name: self._judgement(kept, name) for name in kept.verdicts}
        outcome["attempts"] = [
            {
                "how": _how(attempt),
                "marks": attempt.marks,
                "kept": attempt is kept,
                "failures": {
                    name: verdict.detail or verdict.message
                    for name, verdict in attempt.verdicts.items()
                    if not verdict.passed
                },
            }
            for attempt in self.attempts_at(exercise)
        ]
        if kept.uncrossed and not kept.beside_model:
            outcome["uncrossed"] = kept.uncrossed
        if kept.lacking and not kept.passed:
            outcome["referral"] = f"It needs the package {kept.lacking}, which marking lacks."
        if fault := self.faults.get(exercise.id):
            outcome["fault"], outcome["referral"] = fault, OUR_FAULT
        if (mend := self.mends.get(exercise.id)) and not kept.passed_main:
            self._pay_for(mend, kept, outcome)
        return outcome

    def _judgement(self, attempt: Attempt, test: str) -> record.Judgement:
        verdict = attempt.verdicts[test]
        alone = [a for a in self.attempts_at(attempt.exercise) if not a.beside_model]
        # Beside the model, an answer could return or raise the model's code for us to show.
        if not verdict.passed and all(a.verdicts[test].message != verdict.message for a in alone):
            detail = verdict.detail or verdict.message
            verdict = replace(verdict, message=verdict.guarded, detail=detail)
        judgement: record.Judgement = {
            "passed": verdict.passed,
            "message": verdict.message,
            "diagnosis": verdict.diagnosis,
        }
        if verdict.detail not in ("", verdict.message):
            judgement["detail"] = verdict.detail
        return judgement

    def _pay_for(self, mend: Mend, kept: Attempt, outcome: record.Outcome) -> None:
        """Share the slip's marks among the tests that the edit would gain."""
        if (added := self.slip_share * (mend.attempt.marks - kept.marks)) <= 0:
            return
        own = kept.scores
        gains = {name: max(score - own[name], 0) for name, score in mend.attempt.scores.items()}
        for name, gain in gains.items():
            outcome["scores"][name] = round(own[name] + added * gain / sum(gains.values()), 6)
        outcome["slip"] = {
            "kind": mend.kind,
            "before": mend.before,
            "after": mend.after,
            "marks": round(added, 6),
        }


def _how(attempt: Attempt) -> str:
    if attempt.replaced:
        return f"with the model's {', '.join(attempt.replaced)} in place"
    return "at the notebook's end" if attempt.at_end else "as written"
