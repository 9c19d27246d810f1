"""The English for what an examination found. It is made last, and no code reads it back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from courseware.examining import verdicts
from courseware.examining.findings import Attempt, Cut
from courseware.examining.verdicts import Error, Place, Verdict
from courseware.model.coursework import Cell, Exercise
from courseware.model.record import TEST_CRASHED
from courseware.sandbox import refusals

TO_A_PERSON = "so a person was asked to look at it"
OUR_FAULT = "A fault in courseware, not in the answer, cut its marking short. It may deserve more."
DROPPED_ARGUMENT = (
    "It passes an argument of the student's own to an earlier function that lost marks. The "
    "stand-in has no such parameter, so that fault may have been charged again here."
)
OUT_OF_MEMORY = (
    "The test ran out of memory on what your code gave. Check its shape: comparing (n, 1) with "
    "(n,) makes an array of shape (n, n)."
)


@dataclass(frozen=True)
class Words:
    message: str  # for the student
    diagnosis: str  # free of values, so that a report can count it
    guarded: str  # the message, less all that the student's code gave
    detail: str  # for staff
    cause: str = ""
    has_call: bool = False


def of(verdict: Verdict, exercise: Exercise, test: Cell) -> Words:
    if isinstance(verdict, verdicts.Checked):
        v = verdict
        return Words(v.message, v.diagnosis, v.guarded, v.detail, v.cause, v.has_call)
    if verdict.passed:
        return Words("✓ Every case passes.", "", "", "")
    title, diagnosis = f"✗ {exercise.id} ({exercise.criterion(test)})", _diagnosis(verdict)
    place: Place | None = None
    said = called = after = ""
    match verdict:
        case verdicts.WrongValue(said) | verdicts.CrashedTest(said):
            place = verdict.place
        case verdicts.Halted(called=called):
            place = None if called else verdict.place
        case verdicts.Raised(error) | verdicts.Unfinished(error) | verdicts.NeverDefined(_, error):
            place = verdict.place if isinstance(verdict, verdicts.Raised) else None
            said = f"Raised:   {error.name}: {error.message}"[:300].removesuffix(": ")
            after = error.line and f"Your line: {error.line}"
        case verdicts.Faulted():
            place, said = verdict.place, repr(verdict.failure)
        case verdicts.Misnamed(near=near):
            after = near and f"Your cell defines `{near}`."

    def message(*parts: str) -> str:
        return "\n  ".join(filter(None, [title, *parts, diagnosis, after]))

    where = f"Checked:  {place.line}" if place else called.replace("\n", "\n  ")
    if place and place.is_hidden:
        guarded = message("A hidden case failed.")
        return Words(guarded, diagnosis, guarded, message(where, said))
    shown = message(where, said)
    return Words(shown, diagnosis, message(where), shown, has_call=bool(called))


def _diagnosis(verdict: Verdict) -> str:
    match verdict:
        case verdicts.WrongValue():
            return "An assertion failed."
        case verdicts.PartCredit():
            return "The test gave only part of its marks, or none."
        case verdicts.Raised(error):
            return f"Your code stopped with an error: {error.name}."
        case verdicts.Unfinished():
            return (
                "Your code reached `raise NotImplementedError()`. Delete that line once you answer."
            )
        case verdicts.CrashedTest(ran_out_of_memory=ran_out_of_memory):
            return OUT_OF_MEMORY if ran_out_of_memory else TEST_CRASHED
        case verdicts.NeverFinished(why, name=name):
            return f"The cell did not finish, so `{name}` was never made. {why}"
        case verdicts.Halted(why):
            return why
        case verdicts.NeverDefined(name, Error("SyntaxError" | "IndentationError" | "TabError")):
            return f"The cell has a syntax error, so `{name}` was never defined."
        case verdicts.NeverDefined(name, error):
            return f"The cell stopped with an error ({error.name}), so `{name}` was never defined."
        case verdicts.Misnamed(name):
            return f"Nothing called `{name}` was defined. The name must be exactly that."
        case verdicts.NotAnswered():
            return "This is not answered yet."
        case verdicts.Refused():
            return f"Your code tried something that marking does not allow, {TO_A_PERSON}."
        case verdicts.LacksPackage(package):
            return (
                f"Your answer needs the package {package}, which the marking machine does not "
                f"have, {TO_A_PERSON}."
            )
        case verdicts.NeedsVersion(cause):
            return f"{cause} That is no mistake of yours, {TO_A_PERSON}."
    return f"A fault in the marking program kept this test from ending, {TO_A_PERSON}."


def how(attempt: Attempt) -> str:
    if attempt.replaced:
        return f"with the model's {', '.join(attempt.replaced)} in place"
    return "at the notebook's end" if attempt.at_end else "as written"


def lacks_package(package: str) -> str:
    return f"It needs the package {package}, which marking lacks. {refusals.PACKAGES}"


def earlier_faults(failed: Sequence[str], still_fails: bool) -> str:
    *others, last = (f"`{name}`" for name in failed)
    names = f"{', '.join(others)} and {last}" if others else last
    opening = f"This draws on {names}, where you lost marks."
    if not still_fails:
        return f"{opening} You do not lose them again here."
    versions = "right versions" if others else "a right version"
    return (
        f"{opening} It was run with {versions} of {names} in place of yours, and still fails. Mend "
        f"{names} first: until you do, the failing call may give something else in your notebook."
    )


def slowness(cut: Cut | None, model_seconds: float) -> str:
    """Without a cut of its own, the exercise only waited for a slow step above."""
    if not cut:
        return "This needs a slow step above, so the model's functions stood in for yours."
    note = f"With your own functions this was still running after {cut.seconds:g} seconds"
    if cut.functions:
        *callers, slow = (f"`{name}`" for name in cut.functions)
        note += f", mostly in {slow}" + "".join(f" (called by {name})" for name in callers[-1:])
    note += f". With the model's in their place it took {model_seconds:.1f}"
    if (ratio := cut.seconds / max(model_seconds, 0.05)) >= 1.5:
        note += f", so yours take more than {math.floor(10 * ratio) / 10:g} times as long"
    return f"{note}. Speed is not marked."


def passed_when_saved(undefined: str, is_hidden: bool) -> str:
    opening = "A check here passed in the notebook as you saved it, but fails in marking"
    if undefined:
        return (
            f"{opening}: `{undefined}` is not defined anywhere in the notebook that you handed in."
        )
    if is_hidden:
        return f"{opening}, on a hidden case that your notebook does not have."
    return f"{opening}, which runs the saved code afresh from the top."
