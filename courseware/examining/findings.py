"""What an examination found, and the marks and words that follow from it."""

from dataclasses import dataclass, field, replace
from typing import Any

from courseware.model import record
from courseware.model.coursework import Exercise
from courseware.model.pieces import Piece
from courseware.model.record import TEST_CRASHED
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.session import Output

__all__ = ["TEST_CRASHED", "Attempt", "Findings", "Mend", "Output", "StudentError", "Verdict"]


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
    how: str = ""
    replaced: tuple[str, ...] = ()  # the earlier answers that it draws on, and ran without
    beside_model: bool = False  # model code was in the kernel
    is_edited: bool = False  # its code is not in the kernel yet
    hung: bool = False
    values: dict[str, Any] = field(default_factory=dict)  # the results that the tests read
    lacking: str = ""  # a package that it needs
    uncrossed: list[str] = field(default_factory=list)
    bookmark: int | None = None

    @property
    def scores(self) -> dict[str, float]:
        verdicts = ((test, self.verdicts[test.name]) for test in self.exercise.tests)
        return {test.name: test.points if v.passed else v.credit for test, v in verdicts}

    @property
    def marks(self) -> float:
        return sum(self.scores.values())

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts.values())

    @property
    def passed_main(self) -> bool:
        main = self.exercise.main_test
        return self.verdicts[main.name].passed if main else self.passed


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
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)  # by exercise
    kept: dict[str, Attempt] = field(default_factory=dict)
    mends: dict[str, Mend] = field(default_factory=dict)
    redrawn: dict[str, list[str]] = field(default_factory=dict)  # follow-through's pictures
    notes: dict[str, list[str]] = field(default_factory=dict)

    def add(self, attempt: Attempt, keep_ties: bool = False) -> None:
        """Keep the best. With `keep_ties`, a later one that fails differently is the truer."""
        name = attempt.exercise.id
        self.attempts.setdefault(name, []).append(attempt)
        kept = self.kept.setdefault(name, attempt)
        is_truer = keep_ties and attempt.verdicts != kept.verdicts
        if attempt.marks > kept.marks or (attempt.marks == kept.marks and is_truer):
            self.kept[name] = attempt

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
                "how": attempt.how,
                "marks": attempt.marks,
                "kept": attempt is kept,
                "failures": {
                    name: verdict.detail or verdict.message
                    for name, verdict in attempt.verdicts.items()
                    if not verdict.passed
                },
            }
            for attempt in self.attempts[exercise.id]
        ]
        if kept.uncrossed and not kept.beside_model:
            outcome["uncrossed"] = kept.uncrossed
        if kept.lacking and not kept.passed:
            outcome["referral"] = f"It needs the package {kept.lacking}, which marking lacks."
        if (mend := self.mends.get(exercise.id)) and not kept.passed_main:
            self._pay_for(mend, kept, outcome)
        return outcome

    def _judgement(self, attempt: Attempt, test: str) -> record.Judgement:
        verdict = attempt.verdicts[test]
        alone = [a for a in self.attempts[attempt.exercise.id] if not a.beside_model]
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
