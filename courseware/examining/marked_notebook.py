"""Write the marked notebook from scratch, so that nothing active survives from the submission."""

import html
import os
import re
import sys

from courseware.errors import describe_fault
from courseware.examining import versions
from courseware.examining.findings import Findings
from courseware.examining.recording import outcome_of
from courseware.model.coursework import Cell, Coursework, Exercise, Json, Role, digest
from courseware.model.pieces import Piece, is_blank
from courseware.model.record import FORMAT, Outcome, Record
from courseware.model.statements import parses, statements
from courseware.sandbox.session import Output
from courseware.text.markdown import picture_address, to_html

FEWEST_WORDS = 6  # in a cell with code, fewer are hardly an answer
FOLLOWED = "Follow-through: this was run with model answers to earlier exercises in place."


def marked_notebook(
    coursework: Coursework, pieces: list[Piece], findings: Findings, notes: list[str]
) -> Json:
    """The notebook's `courseware` metadata holds all that the gradebook needs from it."""
    answers = {piece.cell: piece for piece in pieces}
    exercises = {
        e.id: _outcome(e, answers[e.answer], pieces, findings) for e in coursework.exercises
    }
    return assemble(coursework, pieces, findings, notes, exercises)


def assemble(
    coursework: Coursework,
    pieces: list[Piece],
    findings: Findings,
    notes: list[str],
    exercises: dict[str, Outcome],
) -> Json:
    """The notes, then one cell for each piece."""
    by_test = {name: o for o in exercises.values() for name in o["verdicts"]}
    for name in coursework.failing_tests & by_test.keys():
        by_test[name]["scores"][name], by_test[name]["verdicts"][name]["model_fails"] = None, True
    record = Record(format=FORMAT, problem=None, notes=notes, exercises=exercises)
    record["versions"] = versions.in_use()
    cells = [_notice("Notes from marking", notes)] if notes else []
    for number, piece in enumerate(pieces):
        try:
            source, outputs = _content(piece, findings, by_test)
        except Exception as error:  # the marks do not depend on how a cell is shown
            record["fault"] = describe_fault(error)
            source, outputs = piece.source, []
            if piece.cell_type != "code":
                source = f'<pre class="tex2jax_ignore">{_one_line(source)}</pre>'
        cells.append(
            _course_cell(piece.cell, source, outputs)
            if piece.cell
            else _plain_cell(f"own-{number}", piece.cell_type, source, {"own": True}, outputs)
        )
    return _notebook(coursework, cells, record)


def unmarked_notebook(coursework: Coursework, problem: str, fault: str = "") -> Json:
    """A form for a person: the cause, and a box for each mark. `fault` is a log of our failure."""
    advice = "Look at the files in submitted/, then enter every mark below."
    cells = [_notice("This submission could not be marked automatically", [problem, advice])]
    for cell in coursework.cells:
        if cell.role in (Role.ANSWER, Role.TEST, Role.SCHEME):
            cells.append(_course_cell(cell, cell.master, []))
    record = Record(format=FORMAT, problem=problem, notes=[], exercises={})
    if fault:
        record["fault"] = fault
    return _notebook(coursework, cells, record)


def _outcome(exercise: Exercise, answer: Piece, pieces: list[Piece], findings: Findings) -> Outcome:
    blank = is_blank(answer)
    # A blank's answer may be in any of the student's own cells.
    strays = [p for p in pieces if blank and not p.cell and _may_hold(p, answer.cell_type)]
    work = [(piece.source, piece.attachments) for piece in (strays if blank else [answer])]
    outcome = outcome_of(exercise, findings, digest(work), blank)
    if exercise.by_person:
        outcome["scores"][exercise.id] = 0 if blank and not strays else None
        if strays:
            outcome["referral"] = "Its cell is blank, but the answer may be in another."
    elif (code := findings.kept[exercise.id].code) != answer.source:
        outcome["code"] = code
    return outcome


def _may_hold(piece: Piece, cell_type: str) -> bool:
    """Words may be typed into a code cell: bare, as a comment or as a string."""
    if piece.cell_type == cell_type or piece.cell_type != "code":
        return piece.cell_type == cell_type
    remarks = " ".join(
        re.findall(r"(?s)#[^\n]*|\"{3}.*?\"{3}|'{3}.*?'{3}|\"[^\"\n]*\"", piece.source)
    )
    words = re.findall(r"\w+", remarks if parses(piece.source) else piece.source)
    has_only_remarks = not statements(piece.source)
    return len(words) >= (1 if has_only_remarks else FEWEST_WORDS)


def _notebook(coursework: Coursework, cells: list[Json], record: Record) -> Json:
    for count, cell in enumerate((c for c in cells if c.get("outputs")), start=1):
        cell["execution_count"] = count  # tools such as nbval refuse output from an unrun cell
    metadata = {**coursework.metadata, "courseware": record}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _notice(title: str, lines: list[str]) -> Json:
    items = "".join(f"<li>{html.escape(' '.join(line.split()))}</li>" for line in lines)
    source = f'<div class="alert alert-warning tex2jax_ignore"><b>{title}</b><ul>{items}</ul></div>'
    return {"cell_type": "markdown", "id": "marking-notes", "metadata": {}, "source": source}


def _one_line(text: str) -> str:
    """Escaped, and with no blank line after which Markdown would begin again."""
    return html.escape(text).replace("\n", "&#10;").replace("\r", "")


def _content(
    piece: Piece, findings: Findings, by_test: dict[str, Outcome]
) -> tuple[str, list[Json]]:
    cell, source = piece.cell, piece.source
    is_students = not cell or cell.role is Role.ANSWER
    if is_students and piece.cell_type != "code":
        source = f'<div class="tex2jax_ignore">{to_html(source, piece.attachments)}</div>'
    outputs = _outputs(findings.outputs[piece]) if piece in findings.outputs else []
    if not cell:
        return source, outputs
    if pictures := findings.redrawn.get(cell.name):
        outputs += _outputs(Output(f"{FOLLOWED}\n", pictures))
    if outcome := by_test.get(cell.name):
        if outcome["followed"]:
            outputs.append(_stream(f"{FOLLOWED}\n"))
        verdict = outcome["verdicts"][cell.name]
        message = verdict["message"]
        if not verdict["passed"] and "slip" in outcome:
            message += "\n  The answer is near to a right one, which earns some marks."
        outputs.append(
            _stream(f"{message}\n") if verdict["passed"] else _error("CheckFailed", message)
        )
    return source, outputs


def _course_cell(cell: Cell, source: str, outputs: list[Json]) -> Json:
    return _plain_cell(cell.id, cell.cell_type, source, cell.metadata, outputs)


def _plain_cell(id_: str, cell_type: str, source: str, metadata: Json, outputs: list[Json]) -> Json:
    cell: Json = {"cell_type": "markdown", "id": id_, "metadata": metadata, "source": source}
    if cell_type == "code":
        cell |= {"cell_type": "code", "execution_count": None, "outputs": outputs}
    return cell


def _outputs(output: Output) -> list[Json]:
    outputs = [_stream(output.text)] if output.text else []
    for address in map(picture_address, output.pictures):
        if address and address.startswith("data:image/png"):
            data = {"image/png": address.partition(",")[2]}
            outputs.append({"output_type": "display_data", "data": data, "metadata": {}})
    for error in output.errors[:5]:
        kind = type(error).__name__
        line = f"\nYour line: {error.student_line}" if error.student_line else ""
        outputs.append(_error(kind, f"{kind}: {error}{line}"))
    return outputs


def _stream(text: str) -> Json:
    return {"output_type": "stream", "name": "stdout", "text": _printable(text)}


def _error(kind: str, message: str) -> Json:
    lines = _printable(message).split("\n")
    return {"output_type": "error", "ename": kind, "evalue": lines[0], "traceback": lines}


def _printable(text: str) -> str:
    """Drop terminal codes, this machine's paths, and addresses that differ from run to run."""
    text = re.sub(r" at 0x[0-9a-f]+|\S{0,200}/courseware-\w+/\w+/", "", text)
    for folder in sorted(filter(os.path.isabs, sys.path), key=len, reverse=True):
        text = text.replace(f"{folder}/", "")
    # As in Jupyter, a progress bar shows only as it last stood.
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return re.sub(r"\x1b\[[\d;]*[mA]|[\x00-\x08\x0b-\x1f\x7f]", "", text)
