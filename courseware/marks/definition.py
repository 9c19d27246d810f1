"""Tell the gradebook which cells an assignment has, and what each is worth."""

import json

from nbgrader import api

from courseware.console import say
from courseware.errors import CourseError
from courseware.marks.gradebook import Gradebook, by_a_person
from courseware.marks.revising import Revision
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.stored import BUILT


def define(gradebook: Gradebook, courseworks: list[Coursework]) -> None:
    """Bring the assignments into line with their sources, keeping every mark that can be."""
    for coursework in courseworks:
        gradebook.book.update_or_create_assignment(coursework.name)
        for name in coursework.notebooks:
            gradebook.book.update_or_create_notebook(name, coursework.name)
    gradebook.add_indexes()
    news = []
    for coursework in courseworks:
        gradebook.lock(coursework)
        revision = Revision(gradebook, coursework)
        for notebook in gradebook.book.find_assignment(coursework.name).notebooks:
            notebook.kernelspec = json.dumps(coursework.metadata.get("kernelspec", {}))
            cells = [c for c in coursework.cells if coursework.notebook_of(c) == notebook.name]
            _add_to_submissions(gradebook, notebook)
            _define_cells(gradebook, notebook, [c for c in cells if "nbgrader" in c.metadata])
        news += revision.apply()
        gradebook.put(BUILT.of(coursework.name), {"digest": coursework.digest})
    gradebook.commit()
    for heading, lines in news:
        say(heading, lines)


def _add_to_submissions(gradebook: Gradebook, notebook: api.Notebook) -> None:
    """Give each marked submission a notebook that is new to the assignment."""
    if not notebook.submissions:
        for submitted in notebook.assignment.submissions:
            gradebook.db.add(api.SubmittedNotebook(notebook=notebook, assignment=submitted))
        gradebook.db.flush()


def _define_cells(gradebook: Gradebook, notebook: api.Notebook, cells: list[Cell]) -> None:
    kinds = {api.GradeCell: "grade", api.SolutionCell: "solution", api.TaskCell: "task"}
    wanted = {
        (kind, cell.grade_id): cell
        for cell in cells
        for kind, flag in kinds.items()
        if cell.metadata["nbgrader"].get(flag)
    }
    rows = notebook.grade_cells + notebook.solution_cells + notebook.task_cells
    existing = {(type(row), row.name): row for row in rows}
    for key in existing.keys() - wanted.keys():
        _remove(gradebook, existing[key])
    for (kind, name), cell in wanted.items():
        row = existing.get((kind, name)) or _add_cell(gradebook, notebook, kind, cell)
        if kind is not api.SolutionCell:
            row.max_score, row.cell_type = cell.points, cell.cell_type

    for row in notebook.source_cells:
        gradebook.db.delete(row)
    gradebook.db.flush()
    for cell in cells:
        tags = cell.metadata["nbgrader"]
        row = api.SourceCell(name=cell.grade_id, notebook_id=notebook.id, cell_type=cell.cell_type)
        row.source, row.checksum = cell.master, tags.get("checksum")
        row.locked = cell.role is not Role.ANSWER and (tags["locked"] or tags["grade"])
        gradebook.db.add(row)


def _add_cell(gradebook: Gradebook, notebook: api.Notebook, kind: type, cell: Cell) -> api.BaseCell:
    submissions = list(notebook.submissions)  # read first: the row cannot be saved just yet
    row: api.BaseCell = kind(id=api.new_uuid(), name=cell.grade_id, notebook_id=notebook.id)
    gradebook.db.add(row)
    for submitted in submissions:
        if kind is not api.SolutionCell:
            gradebook.db.add(api.Grade(cell_id=row.id, notebook_id=submitted.id))
        if kind is not api.GradeCell:
            gradebook.db.add(api.Comment(cell_id=row.id, notebook_id=submitted.id))
    return row


def _remove(gradebook: Gradebook, cell: api.BaseCell) -> None:
    grades = gradebook.db.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = gradebook.db.query(api.Comment).filter_by(cell_id=cell.id).all()
    if any(map(by_a_person, grades)) or any(comment.manual_comment for comment in comments):
        raise CourseError(
            f"Cell {cell.name} has gone from the source, but a person has marked it or "
            "commented on it. Put it back, or first clear those entries in formgrader."
        )
    for row in [*grades, *comments, cell]:
        gradebook.db.delete(row)
