"""How `nbgrader autograde` and formgrader's Autograde button reach the examiner."""

import os
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.preprocessors import NbGraderPreprocessor

from courseware.course import Course
from courseware.errors import faults_as_ours
from courseware.examining import pool
from courseware.examining.hosts import examine
from courseware.marks import saving
from courseware.marks.failed_marking import store_or_refer
from courseware.marks.gradebook import open_gradebook
from courseware.marks.marked_files import has_marked, log_path, read_marked
from courseware.model.coursework import Json
from courseware.submissions.submission import Submission


class Examine(NbGraderPreprocessor):
    def preprocess(
        self, nb: nbformat.NotebookNode, resources: dict[str, Any]
    ) -> tuple[nbformat.NotebookNode, dict[str, Any]]:
        """Mark the student's whole folder, as `courseware mark` does, rather than `nb` alone."""
        course = Course(Path.cwd(), self.config)  # nbgrader converts in the course's folder
        names = resources["nbgrader"]
        coursework = course.coursework(names["assignment"])
        with course.lock(in_turn=True):
            submission = Submission(course, coursework, names["student"])
            # nbgrader has removed what it wants marked again, so its first notebook does the work.
            if not has_marked(submission):
                self._mark(submission)
        path = course.marked_path(submission.student, coursework, names["notebook"])
        return nbformat.read(path, as_version=4), resources

    def _mark(self, submission: Submission) -> None:
        course, coursework = submission.course, submission.coursework
        saving.require_safe_id(submission.student)
        pool.require_confinement(course.settings)
        with open_gradebook(course) as gradebook:
            gradebook.require_built(coursework)

        def marked() -> Json:
            with faults_as_ours():
                return examine(submission.job())

        with open_gradebook(course) as gradebook:
            if store_or_refer(submission, marked, gradebook, has_marks=False):
                self.log.warning("A fault in courseware is logged in %s.", log_path(submission))
        if problem := read_marked(submission)["metadata"]["courseware"]["problem"]:
            self.log.warning("%s is left to a person. %s", submission.student, problem)


class AnyNotebook(NotebookExporter):
    """Leaves finding the notebooks to `Examine`.

    nbgrader deletes a submission's marked copy if its notebook is misnamed or damaged.
    """

    def __init__(self, parent: Any, **keywords: Any) -> None:
        super().__init__(parent=parent, **keywords)
        directory = parent.coursedir
        self._course = Course(Path(directory.root), self.config)
        for folder in parent.assignments:
            names = self._course.coursework(Path(folder).name).notebooks
            wanted = [name for name in names if fnmatch(name, directory.notebook_id)]
            parent.assignments[folder] = [os.path.join(folder, f"{name}.ipynb") for name in wanted]

    def from_filename(self, filename: str, resources: Any = None, **keywords: Any) -> Any:
        if Path(filename).parents[2].resolve() == self._course.submitted.resolve():
            return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **keywords)
        return super().from_filename(filename, resources, **keywords)
