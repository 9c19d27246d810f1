"""The last step: run the saved file afresh, and say how each exercise stands."""

from __future__ import annotations

import contextlib
import sys
import textwrap
import time
from pathlib import Path

from checks import fresh_run, saved
from checks.fresh_run import Report
from checks.given_out import Exercise, Release, given_cells, releases
from checks.layout import Layout, Step
from checks.saved import CannotCheck, Saved

OWN_ERROR = "A cell of your own has an error, which fails nothing by itself."
ERROR_IN = {"answer": "Its cell has an error.", "given": "A given cell above has an error."}


def report(path: Path | None = None) -> bool:
    """Print the verdicts, and return whether every visible check passes."""
    release, notebook, rivals = _choose(path)
    release.require_its_files()
    print(f"Checking {_named(notebook)}.")
    print("It is run from the top in a fresh process, which takes about as long as Run All.")
    if rivals:
        print(f"\nWarning: {_doubt(notebook, rivals)}")
    if unsaved := _unsaved(notebook):
        print(f"\n{unsaved}")
    print(flush=True)

    signs = _run(release, Layout(release, notebook))
    passes = _sum_up(signs, release)
    if rivals:
        print(f"\nBefore you hand in: {_doubt(notebook, rivals)}")
    elif unsaved:
        print("\nThese verdicts are not on your latest code. Save, and run this cell again.")
    else:
        _say_what_to_hand_in(release, notebook)
    return passes


def _run(release: Release, layout: Layout) -> dict[Exercise, str]:
    """Print a line for each exercise as it is judged, and then what went wrong."""
    sections, signs, notes = layout.sections(), {}, list[tuple[str, ...]]()
    width = max((len(exercise.title) for exercise in release.exercises), default=0)
    steps = [step for _, section in sections for step in section]
    with contextlib.closing(fresh_run.reports(release, steps)) as reports:
        for number, (exercise, section) in enumerate(sections, start=1):
            title = exercise.title.ljust(width) if exercise else ""
            running = f"… {title}  running ({number} of {len(sections) - 1})" if exercise else ""
            _show_briefly(running)
            done = [(step, next(reports)) for step in section]
            _show_briefly(" " * len(running))
            for step, report in done:
                if step.role == "own" and report.problem:
                    notes.append(
                        (OWN_ERROR, f"It starts: {_first_line(step.source)}", report.problem)
                    )
            if exercise:
                signs[exercise], words, details = _standing(exercise, done, layout)
                print(f"{signs[exercise]} {title}  {words}", flush=True)
                notes += [(f"In {exercise.title}", *details)] if details else []
    for heading, *details in notes:
        print(f"\n{heading}", *map(_indented, details), sep="\n")
    return signs


def _choose(path: Path | None) -> tuple[Release, Saved, list[Saved]]:
    """Return the coursework, its notebook, and other files that may be the right one instead."""
    if not (known := releases()):
        raise CannotCheck(
            "The last step works only in the folder that students are given. If you are one, "
            "unzip the coursework again in a new place, and copy your notebook over the one there."
        )

    def likeness(notebook: Saved) -> int:
        return max(release.likeness(notebook) for release in known)

    notebook, others = (saved.read(path), []) if path else saved.find(likeness, given_cells())
    if not likeness(notebook):
        names = " or ".join(release.name for release in known)
        raise CannotCheck(f"{_file(notebook)} has none of the cells of {names}.")
    release = max(known, key=lambda release: release.likeness(notebook))
    return release, notebook, [one for one in others if release.likeness(one) == likeness(one)]


def _doubt(notebook: Saved, rivals: list[Saved]) -> str:
    return (
        f"{_file(notebook)} may not be the notebook that you have open, since other work is in "
        f"{' and '.join(map(_file, rivals))}. The notebook's tab shows its name. Save it, and name "
        f'it here, as in `checks.last_step("{_file(rivals[0])}")`.'
    )


def _standing(
    exercise: Exercise, done: list[tuple[Step, Report]], layout: Layout
) -> tuple[str, str, list[str]]:
    """Return a sign, some words and any details."""
    checks = [(step, report) for step, report in done if step.is_check]
    failed = [(step, report) for step, report in checks if report.problem]
    errors = [
        f"{ERROR_IN[s.role]}\n{r.problem}" for s, r in done if s.role in ERROR_IN and r.problem
    ]
    if (failed or not checks) and layout.is_blank(exercise):
        return "○", "blank", []
    if exercise.by_person:
        sign, state = ("?", "has an error") if errors else ("•", "answered")
        return sign, f"{state}; a person will mark it", errors
    if any(step.role == "answer" and report.is_syntax_error for step, report in done):
        return "✗", "has a syntax error", errors
    if failed:
        _, first_failure = failed[0]
        details = [*errors, first_failure.problem]
        answer = layout.answers.get(exercise.id)
        if answer and answer.type != "code":
            details = ["Its cell is no longer a code cell. Change it back."]
        elif layout.defining(exercise):
            details.append(f"Another cell of yours defines `{exercise.id}`. Keep one, in its cell.")
        return "✗", f"fails: {', '.join(step.criterion for step, _ in failed)}", details
    if not exercise.tests:
        return "•", "answered; all its checks are hidden", errors
    return "✓", "passes its visible checks", errors


def _sum_up(signs: dict[Exercise, str], release: Release) -> bool:
    checked = [sign for exercise, sign in signs.items() if exercise.tests]
    blank = [*signs.values()].count("○")
    print(f"\nExercises that pass their visible checks: {checked.count('✓')} of {len(checked)}.")
    if blank:
        print(f"Answers that are blank: {blank} of {len(signs)}.")
    print("Marking adds hidden cases, so a tick is not yet a mark.")
    if versions := release.other_versions():
        print(f"\nWarning: marking uses {', '.join(versions)}.")
        print("Code that works here may fail there. START-HERE.md says what you can do.")
    return checked.count("✓") == len(checked)


def _say_what_to_hand_in(release: Release, notebook: Saved) -> None:
    if not notebook.path:
        print("\nTo hand in, choose File > Download > Download .ipynb, and upload that one file.")
        return
    later = saved.notebooks_here(lambda s: s.time > notebook.time and release.likeness(s))
    if others := [_file(other) for other in later if other.path != notebook.path]:
        print(f"\nNot checked, though saved more recently: {', '.join(others)}.")
    print(f"\nThe file to hand in is {_file(notebook)}, by itself and not as a PDF.")
    print("If you have changed anything since it was saved, save it and check it again.")


def _file(notebook: Saved) -> str:
    if not notebook.path:
        return "this notebook"
    is_here = notebook.path.parent.resolve() == saved.FOLDER.resolve()
    return notebook.path.name if is_here else str(notebook.path)


def _named(notebook: Saved) -> str:
    if not notebook.path:
        return "this notebook, as it stands in Colab"
    when = time.strftime("%H:%M:%S on %d %B %Y", time.localtime(notebook.time))
    return f"{_file(notebook)}, as saved at {when}"


def _unsaved(notebook: Saved) -> str:
    # A blank copy may have been downloaded after the code was run.
    since = notebook.time if notebook.own_cells(given_cells()) else 0
    newer = notebook.lacks(since) if notebook.path else []
    warning = "Warning: the kernel has run newer code, which is not in the saved file:"
    return "\n".join([warning, *map(_indented, map(_first_line, newer[-5:]))]) if newer else ""


def _first_line(source: str) -> str:
    return source.strip().partition("\n")[0][:80]


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def _show_briefly(text: str) -> None:
    """Print a line that the next is written over, except in a file, where it would stay."""
    if text and (sys.stdout.isatty() or saved.current_shell()):
        print(text, end="\r", flush=True)
