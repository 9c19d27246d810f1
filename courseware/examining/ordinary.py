"""Mark an ordinary assignment: each notebook from top to bottom, tests and all, in one kernel."""

import base64
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from courseware import files
from courseware.errors import Unmarkable
from courseware.examining.findings import Findings, Output, StudentError
from courseware.examining.job import Job
from courseware.examining.marked_notebook import assemble, unmarked_notebook
from courseware.examining.ordinary_repair import Restored, restore
from courseware.examining.ordinary_scoring import (
    Ran,
    is_students,
    judge,
    line_of,
    without_hidden_lines,
)
from courseware.model.coursework import Cell, Exercise, Json, Role, digest
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import Outcome
from courseware.model.statements import statements
from courseware.sandbox.connection import Connection
from courseware.sandbox.nursery import Nursery
from courseware.sandbox.watchdog import Stopped

MAX_COPIED = 50 * 2**20  # a larger file or folder of the course's is linked to, and read-only
SMALLEST_FILE = 50 * 2**10  # so that a great many small ones count as large
SECOND_TRY_SECONDS = 30


def mark(job: Job, nursery: Nursery, linked: Path, secrets: list[Path] | None) -> Json:
    coursework, findings = job.coursework, Findings()
    copied = _share_out(job, linked)
    room = job.limits.scratch_mb + sum(map(len, copied.values())) // 2**20 + 1
    connection = Connection(nursery, linked, replace(job.limits, scratch_mb=room), secrets)
    homes: dict[Piece, str] = {}
    outcomes: dict[str, Outcome] = {}
    repairs: dict[str, dict[str, None]] = {}
    for name in coursework.notebooks:
        cells = coursework.cells_of(name)
        submitted = job.notebooks.get(name) if job.notebooks else _release_with(job.pieces, cells)
        restored = restore(cells, submitted or [])
        runs = {piece: Ran() for piece in restored.pieces}
        if submitted is not None:
            for what, cell in restored.notes:
                repairs.setdefault(what, {})[cell.name] = None
            try:
                runs |= _run(restored, connection, copied, name != coursework.notebooks[-1])
            except Unmarkable as problem:
                return unmarked_notebook(coursework, str(problem))
        for exercise in coursework.exercises:
            if exercise.answer in cells:
                outcome = _outcome(exercise, restored, runs, coursework.harmless)
                outcomes[exercise.id] = _not_handed_in(outcome) if submitted is None else outcome
        findings.outputs |= _outputs(runs, cells)
        homes |= dict.fromkeys(restored.pieces, name)
    connection.reset()

    notes = [
        f"{what}: {', '.join(list(names)[:6])}{', ...' if len(names) > 6 else '.'}"
        for what, names in repairs.items()
    ]
    notebook = assemble(coursework, list(homes), findings, job.notes + notes, outcomes)
    for (piece, name), marked in zip(reversed(homes.items()), reversed(notebook["cells"])):
        if not piece.cell:
            marked["metadata"]["notebook"] = name
    return notebook


def _share_out(job: Job, linked: Path) -> dict[str, bytes]:
    """Write the course's large files where kernels link to them, and return all the others."""
    everything, sizes = job.coursework.files | job.own_files, Counter[str]()
    for path, data in job.coursework.files.items():
        sizes[path.split("/")[0]] += max(len(data), SMALLEST_FILE)
    own = {path.split("/")[0] for path in job.own_files}
    large = {top for top, size in sizes.items() if size > MAX_COPIED} - own
    files.write_all(linked, {p: data for p, data in everything.items() if p.split("/")[0] in large})
    return {path: data for path, data in everything.items() if path.split("/")[0] not in large}


def _release_with(answers: list[Piece], cells: list[Cell]) -> list[Piece]:
    texts = {piece.ids[0]: piece.source for piece in answers}
    return [Piece(c.cell_type, texts.get(c.name, c.released), (c.grade_id,)) for c in cells]


def _run(
    restored: Restored, connection: Connection, copied: dict[str, bytes], is_followed: bool
) -> dict[Piece, Ran]:
    """Files that the notebook writes are added to `copied`, if another notebook follows."""
    code = [p for p in restored.pieces if p.cell_type == "code" and p.cell not in restored.absent]
    code = [piece for piece in code if not (piece.cell and piece.cell.role is Role.ILLUSTRATION)]
    if not code:
        return {}
    seconds = max(connection.limits.cell_seconds, SECOND_TRY_SECONDS)
    connection.reset()
    try:
        connection.request(("whole_cells", "lay_out", dict(copied)), seconds, remember=True)
    except Stopped as stop:
        raise Unmarkable(f"Its files could not be put beside its notebook. {stop}") from None
    runs = {piece: _run_cell(code, number, connection) for number, piece in enumerate(code)}
    with suppress(Stopped, AttributeError, TypeError, ValueError):  # it is the student's to spoil
        made = connection.request(("whole_cells", "made"), seconds).value if is_followed else {}
        copied |= {str(path): base64.b64decode(data) for path, data in made.items()}
    return runs


def _run_cell(code: list[Piece], number: int, connection: Connection) -> Ran:
    piece, limits = code[number], connection.limits
    try:
        message = ("whole_cells", "run", piece.source, number)
        reply = connection.request(message, limits.cell_seconds, remember=True)
        seen = connection.request(("whole_cells", "seen"), limits.cell_seconds).value
    except Stopped as stop:
        # nbgrader only interrupts a cell, which leaves what its earlier statements did.
        with suppress(Stopped):
            for statement in statements(piece.source)[:-1]:
                message = ("whole_cells", "run", statement.text, -1)
                seconds = min(limits.cell_seconds, SECOND_TRY_SECONDS)
                if connection.request(message, seconds, remember=True).error:
                    break
        return Ran(stopped=str(stop))
    ran = Ran(Output(reply.printed[: limits.output_characters], reply.pictures[:10]))
    if len(reply.printed) > limits.output_characters:
        ran.output.text += "\n[The output was cut here.]\n"
    match seen:
        case (str() | None as value, str(stderr), str(error), list(places)):
            ran.value, ran.stderr = value, stderr
            ran.error = error if error.isidentifier() and len(error) < 80 else error and "Exception"
            for place in places:
                match place:
                    case (int(cell), int(line)) if 0 <= cell <= number:
                        ran.places.append((code[cell], line))
        case _:
            ran.stopped = "It left Python unable to run cells."
    if reply.error:
        ran.error, ran.message = ran.error or "Exception", reply.error[1][:1000]
    return ran


def _outputs(runs: dict[Piece, Ran], cells: list[Cell]) -> dict[Piece, Output]:
    """What a test prints is not kept, since it may come from a hidden case."""
    known = "\n".join([*(c.released for c in cells), *(p.source for p in runs if is_students(p))])
    lines = {line.strip() for c in cells if c.role is Role.TEST for line in c.master.split("\n")}
    hidden = [line for line in lines if len(line) > 8 and line not in known]
    hidden.sort(key=lambda line: (-len(line), line))
    outputs = {}
    for piece, ran in runs.items():
        if piece.cell_type != "code" or (piece.cell and piece.cell.role is Role.TEST):
            continue
        outputs[piece] = replace(ran.output, text=without_hidden_lines(ran.output.text, hidden))
        if ran.error or ran.stopped:
            kind = type(ran.error or "RuntimeError", (StudentError,), {})
            error = kind(without_hidden_lines(ran.stopped or ran.message, hidden))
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
            if runs[piece].error == "ModuleNotFoundError":
                outcome["referral"] = f"Marking lacks a module. {runs[piece].message[:100]}."
    return outcome


def _not_handed_in(outcome: Outcome) -> Outcome:
    why = "Its notebook was not handed in."
    for name in outcome["verdicts"]:
        outcome["verdicts"][name] = {"passed": False, "message": f"✗ {why}", "diagnosis": why}
    return {**outcome, "blank": True, "scores": dict.fromkeys(outcome["scores"], 0)}
