"""One student's self-contained page of feedback."""

from functools import cache
from pathlib import Path

from markupsafe import Markup

from courseware import files, pages
from courseware.marks.marked_files import read_marked
from courseware.marks.results import Result
from courseware.model.coursework import Role
from courseware.pages import markdown
from courseware.pages.work import CODE_STYLE, work_by_exercise


def write_page(result: Result) -> Path:
    """A page takes milliseconds, so it is always made afresh and can never be stale."""
    submission, coursework = result.submission, result.submission.coursework
    page = pages.render(
        "feedback.html",
        result=result,
        coursework=coursework,
        work={}
        if result.record["problem"]
        else work_by_exercise(read_marked(submission), coursework),
        statement=_statement,
        comments=_comments(result),
        code_style=Markup(CODE_STYLE.get_style_defs(".code")),
    )
    folder = submission.course.feedback / submission.student / coursework.name
    files.write(path := folder / f"{coursework.name}.html", page)
    return path


@cache
def _statement(source: str) -> Markup:
    return Markup(markdown.to_html(source))


def _comments(result: Result) -> dict[str, list[Markup]]:
    """By exercise. One left in the mark scheme's box belongs to the answer above it."""
    comments: dict[str, list[Markup]] = {}
    exercise = ""
    for cell in result.submission.coursework.cells:
        exercise = cell.name if cell.role is Role.ANSWER else exercise
        if text := result.comments.get(cell.name):
            comments.setdefault(exercise, []).append(Markup(markdown.to_html(text)))
    return comments
