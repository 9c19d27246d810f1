"""The preprocessor through which `nbgrader autograde` and formgrader reach the examiner."""

from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import NbGraderPreprocessor

from courseware.course import Course
from courseware.errors import Unmarkable
from courseware.examining import pool
from courseware.examining.job import examine
from courseware.examining.marked_notebook import unmarked_notebook
from courseware.marks import saving
from courseware.marks.gradebook import open_gradebook
from courseware.submissions.submission import Submission


class Examine(NbGraderPreprocessor):
    def preprocess(
        self, nb: nbformat.NotebookNode, resources: dict[str, Any]
    ) -> tuple[nbformat.NotebookNode, dict[str, Any]]:
        """Mark the student's whole folder, as `courseware mark` does, rather than `nb` alone."""
        course = Course(Path.cwd(), self.config)  # nbgrader converts in the course's folder
        coursework = course.coursework(resources["nbgrader"]["assignment"])
        submission = Submission(course, coursework, resources["nbgrader"]["student"])
        saving.require_safe_id(submission.student)
        pool.require_confinement(course.settings)
        with open_gradebook(course) as gradebook:
            gradebook.require_built(coursework)
        try:
            notebook = examine(submission.job())
        except Unmarkable as problem:
            self.log.warning("%s is left to a person. %s", submission.student, problem)
            notebook = unmarked_notebook(coursework, str(problem))
        with open_gradebook(course) as gradebook:
            saving.store(submission, notebook, gradebook)
        return nbformat.from_dict(notebook), resources
