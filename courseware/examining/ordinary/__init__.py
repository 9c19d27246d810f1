"""Mark an ordinary assignment: each notebook from top to bottom, tests and all, in one kernel."""

from dataclasses import replace
from pathlib import Path

from courseware.errors import Unmarkable
from courseware.examining.findings import Findings, Output, StudentError
from courseware.examining.job import Job
from courseware.examining.marked_notebook import assemble, unmarked_notebook
from courseware.examining.ordinary.repair import Restored, restore
from courseware.examining.ordinary.running import Ran, Runner
from courseware.examining.ordinary.scoring import is_students, judge, line_of
from courseware.model.coursework import Cell, Coursework, Exercise, Json, Role, digest
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import Outcome
from courseware.sandbox.nursery import Nursery

OUR_DOING = {
    "ModuleNotFoundError": "It may need a module that marking lacks",
    "PermissionError": "It may need something that confinement refuses",
}
SLOWER_THAN_THE_MODEL = 20  # in a quick trial, an answer this slow is taken to loop


def mark(job: Job, nursery: Nursery, linked: Path, secrets: list[Path] | None) -> Json:
    runner = Runner(job, nursery, linked, secrets)
    try:
        if job.trial:
            return {"outcomes": _trials(job.coursework, *job.trial, runner)}
        return _mark(job, runner)
    except Unmarkable as problem:
        return unmarked_notebook(job.coursework, str(problem))
    finally:
        runner.connection.reset()


def _mark(job: Job, runner: Runner) -> Json:
    coursework, findings = job.coursework, Findings()
    homes: dict[Piece, str] = {}
    outcomes: dict[str, Outcome] = {}
    repairs: dict[str, dict[str, None]] = {}
    answers = {piece.ids[0]: piece.source for piece in job.pieces}
    for name in coursework.notebooks:
        cells = coursework.cells_of(name)
        submitted = job.notebooks.get(name) if job.notebooks else _release_with(answers, cells)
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
                outcome = _outcome(exercise, restored, runs, coursework.harmless)
                outcomes[exercise.id] = _not_handed_in(outcome) if submitted is None else outcome
        findings.outputs |= _outputs(runs, cells)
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
        return _outcome(exercise, restored, runs | ran, coursework.harmless)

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


def _outcome(
    exercise: Exercise, restored: Restored, runs: dict[Piece, Ran], harmless: str
) -> Outcome:
    cell, pieces = exercise.answer, restored.pieces
    index = next(n for n, piece in enumerate(pieces) if piece.cell is cell)
    answer, near = pieces[index], restored.own_after(index)
    above = restored.own_after(index, -1)
    if not (previous := pieces[index - len(above) - 1].cell) or previous.role is Role.PROSE:
        near = above + near
    near = [piece for piece in near if not piece.hint or piece.cell_type != "code"]
    if cell.role is Role.SCHEME:  # a task's answer may be anywhere
        near = [piece for piece in pieces if not piece.cell]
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
        score, verdict = judge(test, exercise, runs, harmless)
        outcome["scores"][test.name], outcome["verdicts"][test.name] = score, verdict
    if not all(verdict["passed"] for verdict in outcome["verdicts"].values()):
        last = max(n for n, piece in enumerate(pieces) if piece.cell in exercise.tests)
        for piece in pieces[: last + 1]:
            if cause := OUR_DOING.get(runs[piece].error):
                outcome["referral"] = f"{cause}: {runs[piece].message[:100]}."
    return outcome


def _not_handed_in(outcome: Outcome) -> Outcome:
    why = "Its notebook was not handed in."
    for name in outcome["verdicts"]:
        outcome["verdicts"][name] = {"passed": False, "message": f"✗ {why}", "diagnosis": why}
    return {**outcome, "blank": True, "scores": dict.fromkeys(outcome["scores"], 0)}
