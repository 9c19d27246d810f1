"""The English for what an examination found. It is made last, and no code reads it back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from courseware.examining import verdicts
from courseware.examining.findings import Attempt, Carried, Cut
from courseware.examining.verdicts import Error, Place, Verdict
from courseware.model.coursework import Cell, Exercise
from courseware.model.record import TEST_CRASHED
from courseware.sandbox import refusals

TO_A_PERSON = "so a person was asked to look at it"
OUR_FAULT = "A fault in courseware, not in the answer, cut its marking short. It may deserve more."
SEARCH_CUT = (
    "The search for a mend could not be finished, as the answer is slow or an edit of it crashed. "
    "If it is a few small edits from right, give it their share of the marks."
)
DROPPED_ARGUMENT = (
    "It passes an argument of the student's own to an earlier function that lost marks. The "
    "stand-in has no such parameter, so that fault may have been charged again here."
)
PRINTED_LINES = 12
ELSEWHERE = "Its cell is blank, but the answer may be in another."
TYPED = "Its answer may have been typed into a read-only cell, which was put back as it was given."
NOTE_OF_TYPING = f"What you typed into a read-only cell was not run, {TO_A_PERSON}."
NOTE_OF_DISPUTE = f"A test here passes in your notebook but not in marking, {TO_A_PERSON}."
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
    title, diagnosis = (
        f"✗ {exercise.label or exercise.id} ({exercise.criterion(test)})",
        _diagnosis(verdict),
    )
    place, said, called, after = verdict.place, "", "", ""
    match verdict:
        case verdicts.WrongValue(said) | verdicts.CrashedTest(said):
            pass
        case verdicts.Halted(called=called):
            place = None if called else place
        case (
            verdicts.Raised(error)
            | verdicts.Unfinished(error)
            | verdicts.NeverDefined(_, error)
            | verdicts.CellStopped(error)
        ):
            said = f"Raised:   {error.name}: {error.message}"[:300].removesuffix(": ")
            after = error.line and f"Your line: {error.line}"
        case verdicts.Misnamed(near=near):
            after = near and f"Your cell defines `{near}`."

    def message(*parts: str) -> str:
        return "\n".join(filter(None, [title, *parts, diagnosis, after])).replace("\n", "\n  ")

    if not place:
        shown = message(called, said)
        return Words(shown, diagnosis, message(called), shown, has_call=bool(called))
    lines = [_labelled("Test line: ", line) for line in place.lines]
    met = [f"    where {value}" for value in place.values]
    met += [said, _labelled("Printed:   ", _last_lines(place.printed))]
    guarded = message("A hidden case failed.") if place.is_hidden else message(*lines)
    detail = message(*lines, *met)
    return Words(
        guarded if place.is_hidden or place.is_secret else detail, diagnosis, guarded, detail
    )


def _labelled(label: str, text: str) -> str:
    return text and label + text.replace("\n", "\n" + " " * len(label))


def _last_lines(printed: str) -> str:
    return "\n".join(line[:200] for line in printed.splitlines()[-PRINTED_LINES:])


def _diagnosis(verdict: Verdict) -> str:
    match verdict:
        case verdicts.WrongValue(place=Place(is_a_raise=True)):
            return "The test found the result wrong."
        case verdicts.WrongValue():
            return "An assertion failed."
        case verdicts.Complained():
            return "The test or your code wrote to stderr, which counts as a failure."
        case verdicts.TooMuchCredit():
            return "The test gave more than it is worth, so a person sets this mark."
        case verdicts.Tampered():
            return f"Your notebook changes something that the test relies on, {TO_A_PERSON}."
        case verdicts.CellStopped(error):
            return f"Your answer's cell did not run to its end: {error.name}."
        case verdicts.Unfinished(is_in_another=True):
            return "It uses another answer of yours, which raises NotImplementedError."
        case verdicts.NotAnswered(is_handed_in=False):
            return "Its notebook was not handed in."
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
    if attempt.has_mends:
        return "with its helpers as they were mended for earlier exercises"
    if attempt.replaced:
        return f"with the model's {', '.join(attempt.replaced)} in place"
    return "at the notebook's end" if attempt.at_end else "as written"


def lacks_package(package: str) -> str:
    return f"It needs the package {package}, which marking lacks. {refusals.PACKAGES}"


def dispute(test: Cell, outside: float, inside: float, diagnosis: str) -> str:
    return (
        f"Test {test.grade_id} gives {outside:g} of {test.points:g} outside the student's kernel "
        f"({diagnosis.rstrip('.')}), and {inside:g} inside it. Either a right answer could not be "
        "judged from outside, or the code deceives the test."
    )


def unsure(verdict: Verdict, words: Words) -> str:
    match verdict:
        case verdicts.Tampered(names):
            return (
                f"A test that runs inside the student's kernel passes, but {', '.join(names[:5])} "
                "was not as the course left it."
            )
        case verdicts.TooMuchCredit(credit):
            return f"A test gave {credit:g}, which is more than it is worth."
    return words.diagnosis


def knock_on(earlier: Sequence[Exercise], marks: float, is_all: bool) -> str:
    lost = "This fails" if is_all else "Part of this fails"
    return (
        f"{lost} only because of {_listed(earlier)}. With that put right, your code here would "
        f"earn {marks:g} more. This assignment is marked with your earlier answers as they stand."
    )


def _listed(exercises: Sequence[Exercise]) -> str:
    *others, last = (f"“{one.label}”" if one.label else f"`{one.id}`" for one in exercises)
    return f"{', '.join(others)} and {last}" if others else last


def earlier_faults(failed: Sequence[Exercise], still_fails: bool) -> str:
    names = _listed(failed)
    opening = f"This draws on {names}, where you lost marks."
    if not still_fails:
        return f"{opening} You do not lose them again here."
    versions = "right versions" if failed[1:] else "a right version"
    return (
        f"{opening} It was run with {versions} of {names} in place of yours, and still fails. Mend "
        f"{names} first: until you do, the failing call may give something else in your notebook."
    )


def carried_mends(carried: Sequence[Carried]) -> str:
    places = (f"`{one.helper}`, whose slip is charged under `{one.exercise}`" for one in carried)
    return (
        f"This uses {', and '.join(dict.fromkeys(places))}. It was marked with that put right, so "
        "you do not pay for it again here."
    )


def slowness(cut: Cut | None, model_seconds: float) -> str:
    """The note on a slow exercise. Without a cut, it only waited for a slow step above."""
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
