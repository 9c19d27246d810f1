"""One student's self-contained feedback, as a page or as a notebook."""

import json
import re
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

from courseware import files, pages
from courseware.course import Course
from courseware.lms import exchange
from courseware.marks.marked_files import read_marked
from courseware.marks.results import Result
from courseware.model.coursework import Cell, Coursework
from courseware.pages import formulas, markdown
from courseware.pages.accounts import accounts_of
from courseware.pages.work import work_by_exercise

ORPHANS = "These submissions are gone, so their pages have been removed:"


def page_of(result: Result) -> Path:
    submission, name = result.submission, result.submission.coursework.name
    return submission.course.feedback / submission.student / name / f"{name}.html"


def write_page(result: Result) -> Path:
    """A page takes milliseconds, so it is always made afresh."""
    files.write(path := page_of(result), _render(result))
    exchange.prepare(result)
    return path


def withdraw_orphans(course: Course, coursework: Coursework) -> list[str]:
    """Remove the pages of submissions that have been deleted, and return their students."""
    name, students = coursework.name, set(course.students(coursework))
    gone = sorted(folder for folder in course.feedback.glob("*") if folder.name not in students)
    return [folder.name for folder in gone if withdraw(folder / name / f"{name}.html")]


def withdraw(path: Path) -> bool:
    """Remove the page and its copies, but none of nbgrader's own. Return whether there was one."""
    if not path.is_file() or b"<title>Feedback on " not in (page := path.read_bytes()):
        return False
    for copy in list(path.parent.glob("*.html")):
        if copy.read_bytes() == page:
            copy.unlink()
    return True


def as_notebook(result: Result) -> bytes:
    """The page, with a Markdown cell for each part, for a platform that calls it a notebook."""
    body = _render(result).decode().partition("<body>")[2].rpartition("</body>")[0]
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


def _render(result: Result) -> bytes:
    submission, coursework = result.submission, result.submission.coursework
    accounts, problem = accounts_of(result), result.record["problem"]
    return pages.render(
        "feedback.html",
        result=result,
        coursework=coursework,
        accounts=accounts,
        losses=sorted((a for a in accounts if a.lost), key=lambda account: -account.lost),
        work={} if problem else work_by_exercise(read_marked(submission), coursework),
        statement=_statement,
    )


@lru_cache(maxsize=256)
def _statement(cell: Cell) -> Markup:
    return Markup(markdown.to_html(cell.released, cell.attachments))
