"""Whatever became of a submission in marking, store something that a person can work from."""

from collections.abc import Callable

from sqlalchemy.exc import SQLAlchemyError

from courseware.errors import OurFault, Unmarkable, faults_as_ours
from courseware.marks import marked_files
from courseware.marks.gradebook import Gradebook
from courseware.marks.saving import store
from courseware.model.coursework import Json
from courseware.submissions.submission import Submission

OUR_FAULT = "A fault in courseware, not in the submission, stopped its marking."


def store_or_refer(
    submission: Submission, marked: Callable[[], Json], gradebook: Gradebook, has_marks: bool
) -> bool:
    """Return whether a fault of ours was met. Marks that still stand are not given up for one."""
    try:
        notebook = marked()
        with faults_as_ours(but=SQLAlchemyError):
            store(submission, notebook, gradebook)
        return bool(marked_files.faults_in(notebook["metadata"]["courseware"]))
    except Unmarkable as error:
        problem, log = str(error), ""
    except OurFault as error:
        problem, log = OUR_FAULT, str(error)
        gradebook.db.rollback()
    if log and has_marks:
        marked_files.write_log(submission, log)
    else:
        # Imported late, because it brings a second's worth of the kernel's libraries.
        from courseware.examining.marked_notebook import unmarked_notebook

        store(submission, unmarked_notebook(submission.coursework, problem, log), gradebook)
    return bool(log)
