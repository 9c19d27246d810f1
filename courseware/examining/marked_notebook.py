"""Write the marked notebook from scratch, so that nothing active survives from the submission."""

import html
import os
import re
import sys

from courseware.errors import describe_fault
from courseware.examining import version_errors
from courseware.examining.findings import Findings
from courseware.model.coursework import Cell, Coursework, Json, Role
from courseware.model.pieces import Piece
from courseware.model.record import FORMAT, Outcome, Record
from courseware.sandbox.session import Output
from courseware.sandbox.watchdog import OutOfTime
from courseware.text.markdown import picture_address, to_html
from courseware.text.outputs import output_html

SAVED = "This ran out of time in marking. Below is the output that the student saved with it."
FOLLOWED = "Follow-through: this was run with model answers to earlier exercises in place."


def marked_notebook(
    coursework: Coursework,
    homes: dict[Piece, str],
    findings: Findings,
    notes: list[str],
    exercises: dict[str, Outcome],
) -> Json:
    """The notes, then one cell for each piece. `homes` gives the notebook that each is in.

    Its `courseware` metadata holds all that the gradebook needs from it.
    """
    by_test = {name: o for o in exercises.values() for name in o["verdicts"]}
    for name in coursework.failing_tests & by_test.keys():
        by_test[name]["scores"][name], by_test[name]["verdicts"][name]["model_fails"] = None, True
    record = Record(format=FORMAT, problem=None, notes=notes, exercises=exercises)
    record["versions"] = version_errors.in_use()
    cells = [_notice("Notes from marking", notes)] if notes else []
    for number, piece in enumerate(homes):
        try:
            source, outputs = _content(piece, findings, by_test)
        except Exception as error:  # the marks do not depend on how a cell is shown
            record["fault"] = describe_fault(error)
            source, outputs = piece.source, []
            if piece.cell_type != "code":
                source = f'<pre class="tex2jax_ignore">{_one_line(source)}</pre>'
        own = (
            {"own": True} if coursework.is_conventional else {"own": True, "notebook": homes[piece]}
        )
        cells.append(
            _course_cell(piece.cell, source, outputs)
            if piece.cell
            else _plain_cell(f"own-{number}", piece.cell_type, source, own, outputs)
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
    """The text escaped, and with no blank line after which Markdown would begin again."""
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
    errors = findings.outputs[piece].errors if piece in findings.outputs else []
    is_out_of_time = any(isinstance(e.stop, OutOfTime) for e in errors)
    if is_out_of_time and (piece.saved_text or piece.saved_pictures):
        outputs += _outputs(Output(f"{SAVED}\n{piece.saved_text}", list(piece.saved_pictures)))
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
        if address:
            kind, _, picture = address.removeprefix("data:").partition(";base64,")
            outputs.append(_display(kind, picture))
    outputs += [_display("text/html", output_html(kind, text)) for kind, text in output.rich]
    for error in output.errors[:5]:
        kind = type(error).__name__
        line = f"\nYour line: {error.student_line}" if error.student_line else ""
        outputs.append(_error(kind, f"{kind}: {error}{line}"))
    return outputs


def _display(kind: str, content: str) -> Json:
    return {"output_type": "display_data", "data": {kind: content}, "metadata": {}}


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
