"""How late a submission was, and what that costs."""

from dataclasses import dataclass
from datetime import datetime

from nbgrader import utils
from nbgrader.preprocessors import AssignLatePenalties

from courseware.errors import CourseError
from courseware.marks.gradebook import Gradebook, score_of
from courseware.submissions.submission import Submission


@dataclass(frozen=True)
class Standing:
    penalty: float = 0
    account: str = ""  # for the student: how late, and the mark before and after
    by_hand: bool = False


def read(submission: Submission, gradebook: Gradebook) -> Standing:
    """Apply the late policy to today's score, writing nothing. A penalty set by hand stands."""
    notebook = gradebook.notebooks(submission)[0]
    if notebook.late_submission_penalty != (gradebook.get(f"penalty/{notebook.id}") or {}).get(
        "penalty"
    ):
        return Standing(notebook.late_submission_penalty or 0, by_hand=True)
    arrived, due = _timestamp(submission), notebook.assignment.duedate
    if not (arrived and due and arrived > due):
        return Standing()
    policy = AssignLatePenalties(config=submission.course.config)
    policy.init_plugin()
    score = sum(map(score_of, gradebook.grades(submission).values()))
    late = (arrived - due).total_seconds()
    penalty = policy.plugin_inst.late_submission_penalty(submission.student, score, late)
    return Standing(min(max(penalty or 0, 0), score))


def settle(submission: Submission, gradebook: Gradebook) -> None:
    """Write what `read` gives, so that formgrader shows the same total. The caller commits."""
    notebook, standing = gradebook.notebooks(submission)[0], read(submission, gradebook)
    notebook.assignment.timestamp = _timestamp(submission)
    if not standing.by_hand and (standing.penalty or None) != notebook.late_submission_penalty:
        notebook.late_submission_penalty = standing.penalty or None
        gradebook.put(f"penalty/{notebook.id}", {"penalty": standing.penalty or None})


def _timestamp(submission: Submission) -> datetime | None:
    stamp = submission.folder / "timestamp.txt"
    try:
        return utils.parse_utc(stamp.read_text().strip() or None) if stamp.is_file() else None
    except (ValueError, OverflowError):
        raise CourseError(f"{stamp} does not hold a date and time.") from None
