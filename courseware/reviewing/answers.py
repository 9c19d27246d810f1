"""Pick out of a marked notebook what a person should see of one exercise."""

import os
import re
from pathlib import Path

from markupsafe import Markup

from courseware.marks.marked_files import read_marked
from courseware.marks.results import Result, State
from courseware.marks.sheet import Concern, MarkSheet, cells_near, earlier_key
from courseware.model.coursework import Cell, Coursework, Exercise, Json, Role
from courseware.model.record import Record
from courseware.pages.breakdown import Breakdown
from courseware.pages.work import ShownCell, code_html, work_by_exercise
from courseware.reviewing.desk import Desk, Refusal
from courseware.submissions.submission import RECEIPT, Submission
from courseware.text import markdown
from courseware.text.numbers import rounded


def cells_of(submission: Submission) -> list[Json]:
    try:
        return list(read_marked(submission)["cells"])
    except (FileNotFoundError, ValueError):
        name = submission.coursework.name
        raise Refusal(f"A marked notebook is missing. Run `courseware mark {name}`.") from None


def files(submission: Submission) -> dict[str, Path]:
    """A submission's plain files, by name. Links are never followed."""
    folder = submission.folder
    paths = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return {
        os.fsencode(path.relative_to(folder)).decode(errors="replace"): path
        for path in sorted(paths)
        if path.is_file() and not path.is_symlink() and path != folder / RECEIPT
    }


def unmarked(
    coursework: Coursework,
    record: Record,
    exercise: Exercise,
    cells: list[Json],
    may_be_astray: bool = False,
) -> Json:
    """The answer and the cells in which it may be instead, with nothing that a person gave it."""
    near, outcome = cells_near(cells, exercise, coursework), record["exercises"].get(exercise.id)
    is_astray = may_be_astray and outcome and outcome["blank"]
    others = [c for c in cells if c["metadata"].get("own") and c not in near] if is_astray else []
    if exercise.answer.role is Role.SCHEME:  # a task may be about any part of its notebook
        rest = [e for e in coursework.exercises if e.answer.notebook == exercise.answer.notebook]
        others = [c for e in rest if e is not exercise for c in cells_near(cells, e, coursework)]
    work = _work(near, coursework) if outcome else []
    return {"outcome": outcome, "work": work, "elsewhere": _work(others, coursework)}


def shown(desk: Desk, sheet: MarkSheet, exercise: Exercise, cells: list[Json]) -> Json:
    """What `unmarked` gives, with why it needs a person, and the answer that it replaced."""
    coursework, matter = desk.coursework, sheet.matter(exercise)
    kind = matter.kind if matter else None
    earlier = desk.gradebook.get(earlier_key(sheet, exercise)) or {"cells": []}
    is_doubted = kind in (Concern.REFERRED, Concern.CHANGED, Concern.RESAT)
    return unmarked(coursework, sheet.record, exercise, cells, is_doubted) | {
        "matter": matter,
        "aside": sheet.comment(exercise.scheme) if exercise.scheme is not exercise.answer else "",
        "earlier": _work(earlier["cells"], coursework) if kind is Concern.CHANGED else None,
    }


def tested(submission: Submission, sheet: MarkSheet, exercise: Exercise) -> Breakdown:
    """What the tests gave, with nothing that a person gave to this student."""
    automatic = {cell.name: sheet.grades[cell.name].auto_score for cell in exercise.graded_cells}
    scores = {name: score or 0 for name, score in automatic.items()}
    result = Result(
        submission, State.COMPLETE, sheet.record, scores, automatic=automatic, decided=sheet.decided
    )
    return Breakdown(result, exercise, rounded(result.score(exercise)))


def model_answer(cell: Cell) -> Markup:
    source = re.sub(r"(?s)[^\n]*BEGIN HIDDEN TESTS.*?END HIDDEN TESTS[^\n]*", "", cell.source)
    source = re.sub(r"(?m)^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*\n?", "", source)
    return code_html(source) if cell.cell_type == "code" else _prose(source, cell)


def question(exercise: Exercise) -> Markup:
    return _prose(cell.released, cell) if (cell := exercise.statement) else Markup()


def _prose(source: str, cell: Cell) -> Markup:
    return Markup(f'<div class="prose">{markdown.to_html(source, cell.attachments)}</div>')


def _work(cells: list[Json], coursework: Coursework) -> list[ShownCell]:
    return [w for some in work_by_exercise({"cells": cells}, coursework).values() for w in some]
