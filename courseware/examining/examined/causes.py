"""Say why a name that a test needs is not there. The test itself can see only that it is not."""

import difflib
import re

from courseware.examining.findings import Attempt, Verdict
from courseware.model.pieces import Piece, is_blank
from courseware.model.statements import Statement, statements
from courseware.sandbox.mirrors import StudentError

NOT_ANSWERED = "This is not answered yet."
UNFINISHED = "Your code reached `raise NotImplementedError()`. Delete that line once you answer."
HANDED_OVER = "hands its work"  # in the diagnosis by which `checks` enforces the rule on libraries


def verdict(title: str, diagnosis: str, error: StudentError | None = None) -> Verdict:
    line = [f"Your line: {error.student_line}"] if error and error.student_line else []
    raised = [f"Raised:   {type(error).__name__}: {error}"[:300]] if error else []
    shown, guarded = ("\n  ".join([title, *more, diagnosis, *line]) for more in (raised, []))
    return Verdict(False, shown, diagnosis, guarded=guarded)


def why_missing(
    name: str, attempt: Attempt, errors: dict[Statement, StudentError], title: str
) -> Verdict:
    exercise, found = attempt.exercise, statements(attempt.code)
    if is_blank(Piece("code", attempt.code, cell=exercise.answer)):
        return verdict(title, NOT_ANSWERED)
    failed = [s for s in found if s in errors]
    defining = [s for s in found if name in s.binds]
    if blamed := [s for s in failed if s in defining or not (s.parses or defining)]:
        error = errors[blamed[0]]
        if type(error).__name__ == "NameError":  # most often the echo of an error above it
            error = errors[failed[0]]
        if error.is_a_limit:
            return verdict(title, f"The cell did not finish, so `{name}` was never made. {error}")
        is_syntax = type(error).__name__ in ("SyntaxError", "IndentationError", "TabError")
        what = (
            "has a syntax error" if is_syntax else f"stopped with an error ({type(error).__name__})"
        )
        return verdict(title, f"The cell {what}, so `{name}` was never defined.", error)
    others = sorted(
        {n for s in found if s.only_declares or not exercise.is_function for n in s.binds}
    )
    near = difflib.get_close_matches(name, set(others) - exercise.names, n=1, cutoff=0.6)
    named = verdict(title, f"Nothing called `{name}` was defined. The name must be exactly that.")
    hint = "".join(f"\n  Your cell defines `{other}`." for other in near)
    return Verdict(False, named.message + hint, named.diagnosis, guarded=named.message + hint)


def lacking_package(errors: list[StudentError], barred: list[str]) -> str:
    for error in errors:
        match = re.match(r"No module named '(\w{1,40})[.']", str(error))
        if isinstance(error, ModuleNotFoundError) and match and match[1] not in barred:
            return match[1]
    return ""


def without_package(title: str, package: str) -> Verdict:
    return verdict(
        title,
        f"Your answer needs the package {package}, which the marking machine does not have, "
        "so a person was asked to look at it.",
    )
