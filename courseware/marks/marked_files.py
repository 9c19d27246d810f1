"""The marked notebooks in autograded/."""

import json

import nbformat

from courseware import files
from courseware.model.coursework import Json
from courseware.submissions.submission import Submission


def write_marked(submission: Submission, notebook: Json) -> None:
    path = submission.course.marked_path(submission.student, submission.coursework)
    files.write_all(path.parent, submission.coursework.files)
    files.write(path, nbformat.v4.writes(nbformat.from_dict(notebook)).encode() + b"\n")


def read_marked(submission: Submission) -> Json:
    """One notebook with all the cells. The course's cells have the ids of `Cell.id`."""
    path = submission.course.marked_path(submission.student, submission.coursework)
    return dict(json.loads(path.read_bytes()))


def has_marked(submission: Submission) -> bool:
    try:
        made_from = read_marked(submission)["metadata"]["courseware"]["fingerprint"]
    except (FileNotFoundError, ValueError, KeyError):
        return False
    return made_from in submission.fingerprints
