"""Turn what an examination found into the marking record: scores, words and referrals."""

import re

from courseware.examining import verdicts, version_errors, wording
from courseware.examining.findings import Attempt, Findings, Mend
from courseware.model import record
from courseware.model.coursework import Cell, Exercise
from courseware.model.record import Kind
from courseware.sandbox import refusals
from courseware.sandbox.student_errors import Sign


def outcome_of(exercise: Exercise, findings: Findings, answer: str, blank: bool) -> record.Outcome:
    """The record of one exercise. `answer` is the digest of the student's work on it."""
    kept, attempts = findings.kept.get(exercise.id), findings.attempts_at(exercise)
    outcome: record.Outcome = {
        "answer": answer,
        "blank": blank,
        "followed": exercise.id in findings.redrawn or bool(kept and kept.replaced),
        "scores": {},
        "verdicts": {},
    }
    if outcome["followed"]:
        _explain_stand_ins(exercise, findings, outcome)
    if not kept:
        return outcome
    outcome["scores"].update(kept.scores)
    outcome["verdicts"] = {test.name: _judgement(test, kept, attempts) for test in exercise.tests}
    outcome["attempts"] = [_account(attempt, attempt is kept) for attempt in attempts]
    for name, verdict in kept.verdicts.items():
        if isinstance(verdict, verdicts.TooMuchCredit):
            outcome["scores"][name] = None
    if carried := findings.carried.get(exercise.id):
        outcome.setdefault("notes", []).append(wording.carried_mends(carried))
    if kept.passed:
        return outcome
    if note := _passed_when_saved(kept, findings):
        outcome.setdefault("notes", []).append(note)
    if fault := findings.faults.get(exercise.id) or next(filter(None, map(_fault, attempts)), ""):
        outcome["fault"], outcome["referral"] = fault, wording.OUR_FAULT
    elif referral := _referral(kept, findings):
        outcome["referral"] = referral
    if dispute := _dispute(kept, attempts):
        outcome["referral"], outcome["notes"] = dispute, [wording.NOTE_OF_DISPUTE]
    if (best := findings.uncounted.get(exercise.id)) and best.marks > kept.marks:
        _note_knock_on(best, kept, findings, outcome)
    if mend := findings.mends.get(exercise.id):
        _pay_for(mend, kept, outcome)
    return outcome


def _explain_stand_ins(exercise: Exercise, findings: Findings, outcome: record.Outcome) -> None:
    name, kept, notes = exercise.id, findings.kept, []
    attempt = kept.get(name) or findings.attempts_at(exercise)[-1]
    if failed := _for_failures(attempt, findings):
        outcome["stand_ins"] = failed
        notes.append(
            wording.earlier_faults(
                _exercises(failed, findings), name in kept and not attempt.passed
            )
        )
    if name in findings.cuts and (findings.cuts[name] or not failed):
        notes.append(wording.slowness(findings.cuts[name], findings.model_seconds.get(name, 0)))
    if notes:
        outcome["notes"] = notes


def _exercises(names: list[str], findings: Findings) -> list[Exercise]:
    known = {attempt.exercise.id: attempt.exercise for attempt in findings.attempts}
    return [known[name] for name in names]


def _note_knock_on(
    best: Attempt, kept: Attempt, findings: Findings, outcome: record.Outcome
) -> None:
    tests = [name for name, score in best.scores.items() if score > kept.scores[name]]
    marks = round(best.marks - kept.marks, 6)
    outcome["knock_on"] = {"marks": marks, "tests": tests, "earlier": list(best.replaced)}
    earlier = _exercises(list(best.replaced), findings)
    outcome.setdefault("notes", []).append(wording.knock_on(earlier, marks, best.passed))


def _dispute(kept: Attempt, attempts: list[Attempt]) -> str:
    """Both results of a test that gives more inside the kernel than it has earned."""
    for attempt in attempts:
        for test in (test for test in kept.exercise.tests if test.name in attempt.disputes):
            outside, inside = attempt.scores[test.name], attempt.disputes[test.name]
            if not kept.verdicts[test.name].passed:
                return wording.dispute(test, outside, inside, _words(test, attempt).diagnosis)
    return ""


def _for_failures(attempt: Attempt, findings: Findings) -> list[str]:
    """Its stand-ins for answers that failed, and not those for right but slow ones."""
    right = {other.exercise.id for other in findings.attempts if other.passed}
    return [name for name in attempt.replaced if name not in right]


def _words(test: Cell, attempt: Attempt) -> wording.Words:
    return wording.of(attempt.verdicts[test.name], attempt.exercise, test)


def _judgement(test: Cell, kept: Attempt, attempts: list[Attempt]) -> record.Judgement:
    verdict, words = kept.verdicts[test.name], _words(test, kept)
    # Beside the model, an answer could return or raise the model's code for us to show.
    alone = {_words(test, attempt).message for attempt in attempts if not attempt.had_model_code}
    message = words.message if verdict.passed or words.message in alone else words.guarded
    judgement: record.Judgement = {
        "passed": verdict.passed,
        "kind": verdict.kind.value,
        "message": message,
        "diagnosis": words.diagnosis,
    }
    if words.detail not in ("", message):
        judgement["detail"] = words.detail
    if words.cause not in ("", words.diagnosis):
        judgement["cause"] = words.cause
    if words.has_call:
        judgement["call"] = True
    return judgement


def _account(attempt: Attempt, is_kept: bool) -> record.AttemptSummary:
    failed = [test for test in attempt.exercise.tests if not attempt.verdicts[test.name].passed]
    return {
        "how": wording.how(attempt),
        "marks": attempt.marks,
        "kept": is_kept,
        "failures": {test.name: _words(test, attempt).detail for test in failed},
    }


def _passed_when_saved(kept: Attempt, findings: Findings) -> str:
    failed = [v for name, v in kept.failures.items() if name in findings.passed_when_saved]
    if not failed:
        return ""
    missing = [re.match(r"name '(\w+)' is not defined", error.message) for error in kept.errors]
    names = [found[1] for found in missing if found]
    names += [verdict.name for verdict in failed if isinstance(verdict, verdicts.Misnamed)]
    undefined = next((name for name in names if name in findings.never_bound), "")
    return wording.passed_when_saved(undefined, all(v.place and v.place.is_hidden for v in failed))


def _fault(attempt: Attempt) -> str:
    logs = (v.log for v in attempt.verdicts.values() if isinstance(v, verdicts.Faulted))
    return attempt.fault or next(logs, "")


def _referral(kept: Attempt, findings: Findings) -> str:
    """Why marking itself may be the cause of the marks that it lost."""
    if all(verdict.kind is Kind.NOT_ANSWERED for verdict in kept.verdicts.values()):
        return ""
    for test in kept.exercise.tests:
        if (verdict := kept.verdicts[test.name]).kind is Kind.UNSURE:
            return wording.unsure(verdict, _words(test, kept))
        match verdict:
            case verdicts.LacksPackage(package):
                return wording.lacks_package(package)
            case verdicts.NeedsVersion(cause):
                return cause
    attempts = findings.attempts_at(kept.exercise)
    doubts = [refusals.referral(attempt.refusal) for attempt in attempts if attempt.refusal]
    doubts += [version_errors.cause(error) for error in kept.errors]
    for attempt in attempts:
        if Sign.CHAINED_ASSIGNMENT in attempt.signs:
            doubts.append(version_errors.CHAINED_ASSIGNMENT)
        if Sign.DROPPED_ARGUMENT in attempt.signs and _for_failures(attempt, findings):
            doubts.append(wording.DROPPED_ARGUMENT)
    if kept.exercise.id in findings.cut_searches:
        doubts.append(wording.SEARCH_CUT)
    return next(filter(None, doubts), "")


def _pay_for(mend: Mend, kept: Attempt, outcome: record.Outcome) -> None:
    """Share the mend's marks among the tests that it would gain."""
    if (added := mend.share * (mend.attempt.marks - kept.marks)) <= 0:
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
    if mend.kind == record.NEAR:
        outcome["slip"].update({"before": "", "after": "", "withheld": [mend.before, mend.after]})
