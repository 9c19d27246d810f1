"""Mark an ordinary assignment: each notebook from top to bottom, tests and all, in one kernel."""

from dataclasses import replace
from pathlib import Path

from courseware.errors import describe_fault
from courseware.examining.findings import Findings
from courseware.examining.marked_notebook import assemble
from courseware.examining.ordinary.explaining import is_students, line_of
from courseware.examining.ordinary.outcomes import not_handed_in, outcome_of
from courseware.examining.ordinary.repair import restore
from courseware.examining.ordinary.running import Ran, Runner
from courseware.examining.wording import OUR_FAULT
from courseware.model.coursework import Cell, Coursework, Json, Role
from courseware.model.job import FillRelease, Job, RunNotebooks, TryAnswers
from courseware.model.pieces import Piece
from courseware.model.record import Outcome
from courseware.sandbox.mirrors import StudentError
from courseware.sandbox.nursery import Nursery
from courseware.sandbox.session import Output

SLOWER_THAN_THE_MODEL = 20  # in a quick trial, an answer this slow is taken to loop


def mark(job: Job, nursery: Nursery, linked: Path, secrets: list[Path] | None) -> Json:
    runner = Runner(job, nursery, linked, secrets)
    try:
        coursework = job.coursework
        match job.task:
            case TryAnswers(exercise, sources, quick):
                return {"outcomes": _trials(coursework, exercise, sources, quick, runner)}
            case RunNotebooks(notebooks):
                return _mark(job, notebooks, runner)
            case FillRelease(answers):
                cells = {name: coursework.cells_of(name) for name in coursework.notebooks}
                return _mark(job, {n: _release_with(answers, cells[n]) for n in cells}, runner)
        raise TypeError(f"{job.task} is not a task for an ordinary assignment")
    finally:
        runner.connection.reset()


def _mark(job: Job, notebooks: dict[str, list[Piece]], runner: Runner) -> Json:
    coursework, findings = job.coursework, Findings()
    homes: dict[Piece, str] = {}
    outcomes: dict[str, Outcome] = {}
    repairs: dict[str, dict[str, None]] = {}
    for name in coursework.notebooks:
        cells = coursework.cells_of(name)
        submitted = notebooks.get(name)
        restored = restore(cells, submitted or [])
        runs = {piece: Ran() for piece in restored.pieces}
        if submitted is not None:
            for what, cell in restored.notes:
                repairs.setdefault(what, {})[cell.name] = None
            if restored.code:
                runner.begin()
            runs |= {piece: runner.run(piece) for piece in restored.code}
        for exercise in coursework.exercises:
            if exercise.answer in cells:
                outcome = outcome_of(exercise, restored, runs, coursework.harmless)
                outcomes[exercise.id] = not_handed_in(outcome) if submitted is None else outcome
        try:
            findings.outputs |= _outputs(runs, cells)
        except Exception as error:  # the scores stand, but a person has less to go on
            for exercise in (e for e in coursework.exercises if e.answer in cells):
                outcomes[exercise.id] |= {"fault": describe_fault(error), "referral": OUR_FAULT}
        homes |= dict.fromkeys(restored.pieces, name)

    notes = [
        f"{what}: {', '.join(list(names)[:6])}{', ...' if len(names) > 6 else '.'}"
        for what, names in repairs.items()
    ]
    notebook = assemble(coursework, list(homes), findings, job.notes + notes, outcomes)
    for (piece, name), marked in zip(reversed(homes.items()), reversed(notebook["cells"])):
        if not piece.cell:
            marked["metadata"]["notebook"] = name
    return notebook


def _trials(
    coursework: Coursework, name: str, sources: list[str], quick: bool, runner: Runner
) -> list[Outcome]:
    """Judge each source in a copy of one kernel, which has run the model answers above it."""
    exercise = next(exercise for exercise in coursework.exercises if exercise.id == name)
    models = {cell.name: cell.source for cell in coursework.cells if cell.role is Role.ANSWER}
    for notebook in coursework.notebooks:
        cells = coursework.cells_of(notebook)
        restored = restore(cells, _release_with(models, cells))
        code = restored.code
        order = [piece.cell for piece in code]
        start = order.index(exercise.answer) if exercise.answer in order else len(code)
        runner.begin()
        runs = {piece: Ran() for piece in restored.pieces}
        runs |= {piece: runner.run(piece) for piece in code[:start]}
        if exercise.answer in cells:
            break
    rest = code[start : max(map(order.index, exercise.tests)) + 1]

    def judged(source: str) -> Outcome:
        rest[0].source = source
        with runner.connection.copy():
            ran = {piece: runner.run(piece) for piece in rest}
        return outcome_of(exercise, restored, runs | ran, coursework.harmless)

    if quick:
        before = runner.connection.seconds
        judged(exercise.answer.source)
        patience = 2 + SLOWER_THAN_THE_MODEL * (runner.connection.seconds - before)
        runner.seconds = min(runner.seconds, patience)
    return list(map(judged, sources))


def _release_with(answers: dict[str, str], cells: list[Cell]) -> list[Piece]:
    return [Piece(c.cell_type, answers.get(c.name, c.released), (c.grade_id,)) for c in cells]


def _outputs(runs: dict[Piece, Ran], cells: list[Cell]) -> dict[Piece, Output]:
    """What a test prints is not kept, since it may come from a hidden case."""
    known = "\n".join([*(c.released for c in cells), *(p.source for p in runs if is_students(p))])
    lines = {line.strip() for c in cells if c.role is Role.TEST for line in c.master.split("\n")}
    hidden = [line for line in lines if len(line) > 8 and line not in known]
    hidden.sort(key=lambda line: (-len(line), line))

    def scrubbed(text: str) -> str:  # a student's cell can print tests, if only in a traceback
        for line in hidden:
            text = text.replace(line, "[hidden]")
        return text

    outputs = {}
    for piece, ran in runs.items():
        if piece.cell_type != "code" or (piece.cell and piece.cell.role is Role.TEST):
            continue
        outputs[piece] = replace(ran.output, text=scrubbed(ran.output.text))
        if ran.error or ran.stopped:
            kind = type("RuntimeError" if ran.stopped else ran.error, (StudentError,), {})
            error = kind(scrubbed(ran.stopped or ran.message))
            own = [line_of(p.source, line) for p, line in ran.places if is_students(p)]
            error.student_line = own[-1] if own else ""
            outputs[piece].errors = [error]
    return outputs
