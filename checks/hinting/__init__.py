"""Hints for a function that fails its checks: a line, then the kind of slip, then a trace.

The code is tried in another process, so that nothing in the kernel changes and any trial can be
ended. A release for an exam leaves this folder out.
"""

from __future__ import annotations

import contextlib
import difflib
import io
import os
import pickle
import subprocess
import sys

from checks import diagnoses
from checks.cells_run import CellsRun
from checks.hinting.clues import EarlierFault, Finding, Passing, Trace, Unusable, agreed_place
from checks.hinting.line_by_line import numbered
from checks.hinting.snapshot import Job, Line, gather, visible_tests
from checks.saved import FOLDER

MAX_SECONDS = 60  # a last resort, since the trials end themselves
MAX_KINDS = 2
LINE_NUMBERS = "(To see the numbers in JupyterLab, choose View > Show Line Numbers.)"

_to_come: dict[str, tuple[Job, list[str]]] = {}  # by function: the code, and its hints not yet seen


def next_hint(name: str, run: CellsRun) -> str:
    if obstacle := _obstacle(name, run):
        return obstacle
    job = gather(name, run)
    hinted_at, hints = _to_come.get(name, (None, []))
    if job != hinted_at:
        hints = _hints(job, try_edits(job))
    _to_come[name] = job, hints[1:] or hints
    return hints[0]


def try_edits(job: Job) -> list[Finding]:
    command = [sys.executable, "-c", "from checks.hinting.trying_edits import main; main()"]
    path = os.pathsep.join([str(FOLDER), *sys.path])
    try:
        output = subprocess.run(
            command,
            input=pickle.dumps(job),
            capture_output=True,
            env={**os.environ, "PYTHONPATH": path, "MPLBACKEND": "agg"},
            timeout=MAX_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired as stopped:
        output = stopped.stdout or b""
    findings, stream = [], io.BytesIO(output)
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            findings.append(pickle.load(stream))
    return findings


def _obstacle(name: str, run: CellsRun) -> str:
    """Return why there is nothing to try, if so."""
    definitions = run.definitions()
    if name not in definitions:
        near = difflib.get_close_matches(name, definitions, n=1)
        advice = f"Did you mean `{near[0]}`?" if near else "Run the cell that defines it first."
        return f"No cell that has been run defines `{name}`. {advice}"
    if broken := run.syntax_error([name]):
        return "\n  ".join(broken)
    if not definitions[name].is_function or name not in run.notebook:
        return (
            f"This works only on a function that a cell has made with `def`. `{name}` is not one."
        )
    if definitions[name].is_stub:
        return f"{diagnoses.NOT_ANSWERED} Make a start, and run its cell."
    for other in sorted(run.functions_used([name])):
        if definitions[other].is_stub:
            return f"It calls `{other}`, which is not answered yet."
    if not visible_tests(name, run):
        return f"No check is known for `{name}`. Run its checks, or name the function they test."
    return ""


def _hints(job: Job, findings: list[Finding]) -> list[str]:
    match findings:
        case [Unusable(name)]:
            return [f"There is no hint, since `{name}` cannot be copied out of the notebook."]
        case [EarlierFault(name)]:
            return [f'{diagnoses.USES_FAILING.format(name)} Run checks.hint("{name}").']
        case [Trace("", _)]:
            return [f"`{job.name}` passes all its visible cases, so there is nothing to point to."]
        case [Trace() as trace, *rest]:
            return _steps(job, trace, [one for one in rest if isinstance(one, Passing)])
    return ["There is no hint, since a trial of your function did not finish. Does it ever end?"]


def _steps(job: Job, trace: Trace, passing: list[Passing]) -> list[str]:
    check = f"{job.name} ({trace.criterion})"
    heading = f"Here is a call that fails the check {check}, line by line."
    advice = "Work it out by hand. Which is the first shape or value that you did not expect?"
    traced = "\n".join([heading, advice, "", *trace.lines])
    if not trace.lines:
        traced = f"The check {check} fails before your function starts. Look at its `def` line."
    if not (place := agreed_place(job.source, passing)):
        why = (
            "No one line stands out." if passing else "No single small change was found to mend it."
        )
        return [f"{why}\n{traced}"]
    lines = [job.lines[number - 1] for number in place.lines]
    shown = "\n".join(["", *map(numbered, lines), ""])
    again = f'Run checks.hint("{job.name}") again'
    kinds = ", or ".join(place.kinds[:MAX_KINDS])
    return [
        f"Look at {_named(lines, job.name)}. A small change there passes the check {check}.\n"
        f"{shown}\n{LINE_NUMBERS}\nStill stuck? {again} for the kind of slip.",
        f"On {_named(lines, job.name)}, the change that passes has to do with {kinds}.\n"
        f"{shown}\nStill stuck? {again} to watch your variables.",
        traced,
    ]


def _named(lines: list[Line], exercise: str) -> str:
    *others, last = (str(line.number) for line in lines)
    numbers = f"lines {', '.join(others)} and {last}" if others else f"line {last}"
    helpers = {line.function for line in lines} - {exercise}
    return f"{numbers}, in `{min(helpers)}`" if helpers else numbers
