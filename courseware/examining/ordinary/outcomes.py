"""What one exercise of an ordinary assignment earned, and whether a person should look at it."""

from courseware.errors import describe_fault
from courseware.examining import versions, wording
from courseware.examining.ordinary.explaining import explain, passed_when_saved
from courseware.examining.ordinary.repair import Restored
from courseware.examining.ordinary.running import Ran
from courseware.examining.ordinary.scoring import score
from courseware.model.coursework import Cell, Exercise, Role, digest
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import Judgement, Kind, Outcome
from courseware.model.statements import binds, statements
from courseware.sandbox import refusals
from courseware.sandbox.mirrors import Sign

REFUSED = {"PermissionError", "ModuleNotFoundError"}
TYPED = "Its answer may have been typed into a read-only cell, which was put back as it was given."
NOTE_OF_TYPING = f"What you typed into a read-only cell was not run, {wording.TO_A_PERSON}."
NOTE_OF_REFUSAL = f"Your notebook tried what marking does not allow, {wording.TO_A_PERSON}."


def outcome_of(
    exercise: Exercise, restored: Restored, runs: dict[Piece, Ran], harmless: str
) -> Outcome:
    cell, pieces = exercise.answer, restored.pieces
    index = next(n for n, piece in enumerate(pieces) if piece.cell is cell)
    answer, near = pieces[index], _near(index, restored)
    typed = [piece for piece in restored.typed if _may_answer(piece, exercise, answer)]
    near += [piece for piece in typed if piece not in near]
    work = [answer, *near] if cell.role is Role.ANSWER else near
    outcome: Outcome = {
        "answer": digest([(piece.source, piece.attachments) for piece in work]),
        "blank": cell.role is Role.ANSWER and is_blank(answer) and not near,
        "followed": False,
        "scores": {},
        "verdicts": {},
    }
    if exercise.by_person:
        is_stub = answer.source.strip() == cell.released.strip() and cell not in restored.absent
        outcome["scores"][cell.name] = 0 if outcome["blank"] and is_stub else None
    for test in exercise.tests:
        _judge(test, exercise, runs, harmless, bool(typed), outcome)
    return outcome


def _judge(
    test: Cell,
    exercise: Exercise,
    runs: dict[Piece, Ran],
    harmless: str,
    is_typed: bool,
    outcome: Outcome,
) -> None:
    pieces = list(runs)
    piece, answer = (next(p for p in pieces if p.cell is c) for c in (test, exercise.answer))
    scored = outcome["scores"][test.name], kind = score(test, runs[piece], harmless)
    if kind is Kind.PASSED:
        outcome["verdicts"][test.name] = _verdict(kind, "The test passes.")
        return
    try:
        verdict = explain(piece, exercise, runs, scored, harmless)
        referral, note = (TYPED, NOTE_OF_TYPING) if is_typed else ("", "")
        if not is_typed and not (verdict["kind"] == Kind.NOT_ANSWERED and outcome["blank"]):
            so_far = [runs[above] for above in pieces[: pieces.index(piece) + 1]]
            referral, note = _doubt(runs[answer], so_far)
        note = note or ("" if referral else passed_when_saved(piece, runs))
    except Exception as error:  # the test's score stands
        why = "The test failed. A fault in the marking program kept it from saying why."
        verdict, referral, note = _verdict(Kind.OUR_FAULT, why), wording.OUR_FAULT, ""
        outcome["fault"] = describe_fault(error)
    if referral and {runs[answer].error, runs[piece].error} & REFUSED:
        verdict["kind"] = Kind.REFUSED
    outcome["verdicts"][test.name] = verdict
    if referral:
        outcome["referral"] = referral
    if note:
        outcome["notes"] = [note]


def not_handed_in(outcome: Outcome) -> Outcome:
    verdict = _verdict(Kind.NOT_ANSWERED, "Its notebook was not handed in.")
    verdicts = dict.fromkeys(outcome["verdicts"], verdict)
    scores: dict[str, float | None] = dict.fromkeys(outcome["scores"], 0)
    return {**outcome, "blank": True, "scores": scores, "verdicts": verdicts}


def _verdict(kind: Kind, words: str) -> Judgement:
    if kind is Kind.PASSED:
        return {"passed": True, "message": f"✓ {words}", "diagnosis": "", "kind": kind}
    return {"passed": False, "message": f"✗ {words}", "diagnosis": words, "kind": kind}


def _near(index: int, restored: Restored) -> list[Piece]:
    """The student's own cells that may be part of the answer at `index`."""
    pieces, cell = restored.pieces, restored.pieces[index].cell
    if cell and cell.role is Role.SCHEME:  # a task's answer may be anywhere
        return [piece for piece in pieces if not piece.cell and piece not in restored.typed]
    near, above = restored.own_after(index), restored.own_after(index, -1)
    if not (previous := pieces[index - len(above) - 1].cell) or previous.role is Role.PROSE:
        near = above + near
    return [piece for piece in near if not piece.hint or piece.cell_type != "code"]


def _may_answer(typed: Piece, exercise: Exercise, answer: Piece) -> bool:
    """A `print` added to a test, below a real attempt, is no answer."""
    assert typed.hint
    if (binds(typed.source) - binds(typed.hint.released)) & binds(exercise.answer.source):
        return True
    looked_empty = not statements(typed.hint.released)
    return typed.hint in exercise.tests and (looked_empty or is_blank(answer))


def _doubt(answer: Ran, so_far: list[Ran]) -> tuple[str, str]:
    """Why marking itself may have failed the last of these: for a marker, and for the student."""
    for ran in reversed(so_far):
        if ran.error == "ModuleNotFoundError":
            lacking = f"It may need a module that marking lacks: {ran.message[:100]}."
            return f"{lacking} {refusals.PACKAGES}", ""
        chained = versions.CHAINED_ASSIGNMENT if Sign.CHAINED_ASSIGNMENT in ran.signs else ""
        if cause := versions.cause(ran.error, ran.message) or chained:
            return cause, cause if ran is answer or ran is so_far[-1] else ""
    refusal = so_far[-1].refusal
    return (refusals.referral(refusal), NOTE_OF_REFUSAL) if refusal else ("", "")
