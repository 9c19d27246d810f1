"""Run the notebook's checks, and say plainly what went wrong. Nothing here needs editing."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from checks import diagnoses, libraries, saved, standing
from checks.calls import known_state
from checks.cases import Draw, layers
from checks.cells_run import CellsRun, is_at_home
from checks.check import Check
from checks.expectations import Result
from checks.failure import CheckFailed, Kind
from checks.from_model import Examples, like_model
from checks.pictures import Needs
from checks.reporting import HAS_HINTS
from checks.standing import OUTCOMES, Outcome
from checks.waiting import estimate, progress

__all__ = [
    "Check",
    "CheckFailed",
    "Draw",
    "Examples",
    "Kind",
    "Result",
    "criterion",
    "estimate",
    "hint",
    "last_step",
    "layers",
    "like_model",
    "needs",
    "progress",
    "summary",
]

_names_used: dict[str, set[str]] = {}  # by exercise


def criterion(
    exercise: str,
    name: str = "values",
    also: Sequence[str] = (),
    typical: bool = False,
    *,
    marked: bool = True,
    ordinary: bool = False,  # another name for `typical`, which stored notebooks use
) -> Callable[[Callable[[Check], None]], None]:
    """Run the function below at once, as the test of one criterion of an exercise.

    Being a function keeps its variables apart from the notebook's. `also` lists names of the
    exercise that this test does not read, since the rule on libraries covers them all. A test of
    `typical` inputs leaves it to the special cases to notice a changed argument. One that is not
    `marked` is in an illustration, and only advises.
    """

    def run(test: Callable[[Check], None]) -> None:
        check = Check(exercise, name, test, typical or ordinary)
        own = {exercise, *also} | libraries.global_names(test.__code__, ("LOAD_GLOBAL",))
        _names_used.setdefault(exercise, set()).update(own)
        others = set().union(*_names_used.values()) - _names_used[exercise]
        others |= OUTCOMES.keys() - {exercise}
        outcome = Outcome(own, len(check.cells_run.cells), check.cells_run)
        if not check.quick:
            OUTCOMES.setdefault(exercise, {})[name] = outcome
        if libraries.hands_over(own, check.cells_run.cells, others):
            diagnosis = (
                f"The answer hands its work to {libraries.barred_names()}, which earns no marks."
            )
            check.fail(diagnosis, kind=Kind.HANDED_OVER)
        if not check.quick and (broken := check.cells_run.syntax_error(own)):
            check.fail(*broken, kind=Kind.UNDEFINED)
        if check.typical and check.typical.ran_out_of_time:  # nobody should wait for it again
            check.fail(diagnoses.NOT_RUN, kind=Kind.RAISED)
        try:
            with known_state():
                test(check)
                check.require_no_error()
        except CheckFailed as failure:
            outcome.cause, outcome.ran_out_of_time = failure.cause, check.ran_out_of_time
            raise
        except NameError as error:
            check.fail_if_the_answer_raised(error)
            check.hidden, check.condition = False, ""
            diagnosis, *details = check.cells_run.why_undefined(error.name or exercise, others)
            kind = Kind.NOT_ANSWERED if diagnosis == diagnoses.NOT_ANSWERED else Kind.UNDEFINED
            check.fail(diagnosis, *details, kind=kind)
        outcome.passed = True
        if not marked:
            print(f"✓ {check.title}: this passes. It carries no marks.")
        elif check.hidden:
            print(f"✓ {check.title}: the visible and hidden cases pass.")
        elif check.passed_words:
            print(f"✓ {check.title}: {check.passed_words}")
        elif check.compared_values:
            print(f"✓ {check.title}: the visible cases pass. Hidden cases follow at marking.")
        else:
            print(f"✓ {check.title}: plausible. Hidden cases will check the values at marking.")

    return run


def hint(function: str | Callable[..., object]) -> None:
    """Say where to look in a function that fails its checks. Each call goes a step further."""
    cells_run = CellsRun(sys._getframe(1).f_globals)
    if not HAS_HINTS:
        print("This coursework was given out without hints.")
    elif not cells_run.at_home:  # a student may well leave the call in the file that is marked
        print("Hints are given only in your own notebook, while it is open.")
    else:
        from checks import hinting

        name = function if isinstance(function, str) else getattr(function, "__name__", "")
        print(hinting.next_hint(name, cells_run))


def needs(**exercises: int) -> Needs:
    """Guard a given picture, in a `with` block. Give each name that it uses, and its exercise."""
    return Needs(exercises)


def summary(checks_by_exercise: Mapping[str, int] | None = None) -> None:
    """Print how the checks stood when they were last run in this kernel."""
    standing.report(checks_by_exercise)


def last_step(notebook: str | Path | None = None) -> None:
    """Run the saved notebook from the top in a fresh process, and say how each exercise stands."""
    from checks import final_report  # only now, since marking imports this package too

    if not (notebook or is_at_home(saved.current_shell())):
        return
    try:
        final_report.report(Path(notebook) if notebook else None)
    except saved.CannotCheck as problem:
        print(f"Nothing was checked. {problem}")
    except KeyboardInterrupt:
        print("\nStopped before the end.")


if _shell := saved.current_shell():
    saved.watch(_shell)
