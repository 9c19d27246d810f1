"""One student's self-contained feedback, as a page or as a notebook."""

import json
import re
from functools import lru_cache, partial
from pathlib import Path

from markupsafe import Markup

from courseware import files, pages
from courseware.console import say
from courseware.errors import OurFault, faults_as_ours
from courseware.marks.marked_files import read_marked
from courseware.marks.results import Result
from courseware.model.coursework import Cell, Coursework, Exercise, Json
from courseware.model.statements import binds, reads
from courseware.pages.breakdown import breakdowns_of
from courseware.pages.work import work_by_exercise
from courseware.text import formulas, markdown


def as_notebook(result: Result) -> bytes:
    """The page, with a Markdown cell for each part, for a platform that calls it a notebook."""
    body = render(result).decode().partition("<body>")[2].rpartition("</body>")[0]
    # Jupyter would find formulas in our text too, so what could open one is set apart.
    body = re.sub(r"(?s)(<math\b.*?</math>|<[^>]*>)|[$\\]|&#(36|92);", _set_apart, body)
    parts = re.split(r"(?=<h2 id=)", formulas.for_jupyter(body))
    sources = (f"<div>{markdown.on_one_line(part)}</div>" for part in parts)
    cells = [
        {"cell_type": "markdown", "id": f"part-{number}", "metadata": {}, "source": source}
        for number, source in enumerate(sources)
    ]
    metadata = result.submission.coursework.metadata  # with no kernel named, Jupyter asks for one
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def _set_apart(found: re.Match[str]) -> str:
    return found[1] or f"<span>{found[0]}</span>"


def render(result: Result) -> bytes:
    """Make the page. A failure of ours costs only its detail, and leaves a log."""
    submission, log = result.submission, fault_log(result)
    try:
        with faults_as_ours():
            page = page_for(result, read_marked(submission))
    except OurFault as fault:
        files.write(log, str(fault).encode(errors="replace"))
        say(
            f"The page for {result.label} gives only the mark, through a fault in courseware. "
            f"Please report it, with {log}."
        )
        return pages.render("marks_only.html", result=result, coursework=submission.coursework)
    log.unlink(missing_ok=True)
    return page


def fault_log(result: Result) -> Path:
    course, coursework = result.submission.course, result.submission.coursework
    return course.marked_path(result.submission.student, coursework).with_name("feedback-fault.log")


def page_for(result: Result, notebook: Json, code: str = "") -> bytes:
    """Render the marked `notebook`. With a `code` for the student, it is a page of the pack."""
    coursework, breakdowns = result.submission.coursework, breakdowns_of(result)
    # Colouring code takes most of the time, and a pack has many pages to make at once.
    work = {} if result.record["problem"] else work_by_exercise(notebook, coursework, not code)
    return pages.render(
        "feedback.html",
        result=result,
        code=code,
        coursework=coursework,
        breakdowns=breakdowns,
        losses=sorted(
            (a for a in breakdowns if a.needs_work), key=lambda breakdown: -breakdown.lost
        ),
        work=work,
        also_tested=partial(_also_tested, coursework),
        statement=_statement,
    )


@lru_cache(maxsize=256)
def _also_tested(coursework: Coursework, exercise: Exercise) -> list[Exercise]:
    """The earlier exercises that its tests read too. In our own courseworks there are none."""
    if coursework.is_conventional:
        return []
    read = set().union(*(reads(test.source) for test in exercise.tests))
    return [
        other
        for other in coursework.exercises[: coursework.exercises.index(exercise)]
        if other.answer.notebook == exercise.answer.notebook and other.answer.cell_type == "code"
        if binds(other.answer.source) & read - binds(exercise.answer.source)
    ]


@lru_cache(maxsize=256)
def _statement(cell: Cell) -> Markup:
    return Markup(markdown.to_html(cell.released, cell.attachments))
