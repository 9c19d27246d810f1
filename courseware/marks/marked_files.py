"""The marked notebooks in autograded/: one to us, but a file for each of formgrader's."""

import json
from pathlib import Path

import nbformat

from courseware import files
from courseware.model.coursework import Json
from courseware.model.record import Record
from courseware.submissions.submission import Submission, copy_stamps

LOG = "courseware-fault.log"


def write_marked(submission: Submission, notebook: Json) -> None:
    """Write a file for each notebook, with the whole record and any cell that has no home."""
    course, coursework, student = submission.course, submission.coursework, submission.student
    folder = course.marked_path(student, coursework).parent
    files.private_folder(course.autograded)
    files.write_all(folder, coursework.files)
    copy_stamps(submission, folder)
    write_log(submission, faults_in(notebook["metadata"]["courseware"]))
    homes = {cell.id: cell.notebook for cell in coursework.cells}
    for name in coursework.notebooks:
        cells = [
            cell
            for cell in notebook["cells"]
            if homes.get(cell["id"], cell["metadata"].get("notebook")) in (name, "", None)
        ]
        text = nbformat.v4.writes(nbformat.from_dict({**notebook, "cells": cells}))
        files.write(course.marked_path(student, coursework, name), text.encode() + b"\n")


def faults_in(record: Record) -> str:
    """The logs of any failures of our own."""
    logs = (part.get("fault") for part in (record, *record["exercises"].values()))
    return "\n".join(dict.fromkeys(str(log) for log in logs if log))


def log_path(submission: Submission) -> Path:
    return submission.course.marked_path(submission.student, submission.coursework).parent / LOG


def write_log(submission: Submission, log: str) -> None:
    if log:
        files.write(log_path(submission), log.encode(errors="replace"))
    else:
        log_path(submission).unlink(missing_ok=True)


def read_marked(submission: Submission) -> Json:
    """One notebook with all the cells. The course's cells have the ids of `Cell.id`."""
    first, *others = _parts(submission)
    shared = {cell.get("id") for cell in first["cells"]}
    later = [cell for part in others for cell in part["cells"] if cell.get("id") not in shared]
    return {**first, "cells": first["cells"] + later}


def has_marked(submission: Submission) -> bool:
    try:
        made_from = {part["metadata"]["courseware"]["fingerprint"] for part in _parts(submission)}
    except (FileNotFoundError, ValueError, KeyError):
        return False
    return made_from == {submission.fingerprint}


def _parts(submission: Submission) -> list[Json]:
    course, coursework, student = submission.course, submission.coursework, submission.student
    paths = (course.marked_path(student, coursework, name) for name in coursework.notebooks)
    return [json.loads(path.read_bytes()) for path in paths]
