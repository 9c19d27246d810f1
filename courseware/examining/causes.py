"""Find the true cause of a failure, where the test could see only its effect."""

import difflib
import re
from collections.abc import Collection, Mapping

from courseware.examining import verdicts, version_errors
from courseware.examining.findings import Attempt
from courseware.examining.verdicts import Error, Verdict
from courseware.model.coursework import Role
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import Kind
from courseware.model.statements import Statement, statements
from courseware.sandbox.session import Session
from courseware.sandbox.student_errors import StudentError
from courseware.sandbox.watchdog import OutOfTime


def truest(
    verdict: Verdict,
    attempt: Attempt,
    wanted: Collection[str],
    missing: list[str],
    errors: list[Error],
    raised: list[Error],
    session: Session,
) -> Verdict:
    """The verdict that best says why a test failed.

    The test reads the answer's `wanted` names, of which some are `missing`. `errors` are of the
    cells that the answer draws on, and `raised` of its calls.
    """
    barred, answer = session.connection.limits.barred_packages, attempt.exercise.answer
    if isinstance(verdict, verdicts.Halted | verdicts.PartCredit | verdicts.Faulted):
        return verdict
    if missing or raised or session.is_whole:
        if beyond := _beyond_marking(errors + raised, barred, bool(attempt.refusal)):
            return beyond
    if missing:
        return why_missing(missing[0], attempt, session.errors)
    is_checked = isinstance(verdict, verdicts.Checked)
    if is_checked and verdict.kind is not Kind.NOT_ANSWERED:
        return verdict  # our `checks` may know more of why
    if answer.role is Role.ANSWER and is_blank(Piece("code", attempt.code, cell=answer)):
        return verdicts.NotAnswered()
    if raised and raised[0].name == "NotImplementedError":
        return verdicts.Unfinished(raised[0], "NotImplementedError" not in attempt.code)
    if wanted and attempt.cell_error and attempt.cell_error.name != "NotImplementedError":
        return verdicts.CellStopped(attempt.cell_error)
    return verdict


def _beyond_marking(
    errors: list[Error], barred: Collection[str], was_refused: bool
) -> Verdict | None:
    for error in errors:
        module = re.match(r"No module named '(\w{1,40})[.']", error.message)
        if error.name == "ModuleNotFoundError" and module and module[1] not in barred:
            return verdicts.LacksPackage(module[1])
        if cause := version_errors.certain_cause(error):
            return verdicts.NeedsVersion(cause)
        if was_refused and error.name == "PermissionError":
            return verdicts.Refused()
    return None


def failed_setters(
    attempt: Attempt, names: Collection[str], errors: Mapping[Statement, StudentError]
) -> list[Statement]:
    """Statements that failed in calling a function which sets one of these names by `global`."""
    setters = [s.binds - s.sets for s in statements(attempt.code) if not s.sets.isdisjoint(names)]
    return [statement for statement in errors if any(statement.reads & one for one in setters)]


def why_missing(name: str, attempt: Attempt, errors: Mapping[Statement, StudentError]) -> Verdict:
    exercise, found = attempt.exercise, statements(attempt.code)
    if is_blank(Piece("code", attempt.code, cell=exercise.answer)):
        return verdicts.NotAnswered()
    failed = [s for s in found if s in errors]
    defining = [s for s in found if name in s.binds and name not in s.sets]
    blamed = [s for s in failed if s in defining or not (s.parses or defining)]
    if blamed := blamed or failed_setters(attempt, [name], errors):
        error = errors[blamed[0]]
        if isinstance(error, NameError) and failed:  # most often the echo of an error above it
            error = errors[failed[0]]
        if error.stop:
            return verdicts.NeverFinished(str(error), isinstance(error.stop, OutOfTime), name=name)
        return verdicts.NeverDefined(name, Error.of(error))
    others = {n for s in found if s.only_declares or not exercise.is_function for n in s.binds}
    near = difflib.get_close_matches(name, sorted(others - exercise.names), n=1, cutoff=0.6)
    return verdicts.Misnamed(name, "".join(near))
