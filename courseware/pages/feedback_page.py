"""One student's self-contained feedback, as a page or as a notebook."""

import json
import re
from functools import lru_cache

from markupsafe import Markup

from courseware import pages
from courseware.marks.marked_files import read_marked
from courseware.marks.results import Result
from courseware.model.coursework import Cell
from courseware.pages.accounts import accounts_of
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
