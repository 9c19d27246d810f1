"""`courseware feedback`: one self-contained page for each student."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from courseware import files, pages
from courseware.console import plural, say
from courseware.course import Course
from courseware.errors import CourseError
from courseware.marks.results import Result, State, cohort, read_marked
from courseware.model.coursework import Coursework, Json, Role
from courseware.pages import markdown

CODE_STYLE = HtmlFormatter(style="xcode", nowrap=True)


@dataclass(frozen=True)
class Work:
    """A cell of the student's, ready to show."""

    is_own: bool
    body: Markup
    outputs: list[tuple[str, str]]  # a kind (text, error or picture) and its content


def feedback(course: Course, name: str) -> bool:
    """Return whether every submission has been marked."""
    results = list(cohort(course, course.coursework(name)))
    marked = [result for result in results if result.state is not State.STALE]
    if not marked:
        raise CourseError(f"Nothing has been marked yet. Run `courseware mark {name}` first.")
    for number, result in enumerate(marked, start=1):
        write_page(result)
        if number % 50 == 0:
            say(f"[{number}/{len(marked)}]")
    stale = [result.label for result in results if result.state is State.STALE]
    provisional = sum(result.state is not State.COMPLETE for result in marked)
    say("No page was written for these, which are not marked yet or have changed:", stale)
    where = f"{course.feedback.name}/STUDENT/{name}/{name}.html"
    say(f"Wrote {plural(len(marked), 'page')} ({provisional} provisional) as {where}.")
    say(f"Next: run `courseware {'mark' if stale else 'export'} {name}`.")
    return not stale


def write_page(result: Result) -> Path:
    """A page takes milliseconds, so it is always made afresh and can never be stale."""
    submission, coursework = result.submission, result.submission.coursework
    page = pages.render(
        "feedback.html",
        result=result,
        coursework=coursework,
        work={} if result.record["problem"] else _work(read_marked(submission), coursework),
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


def _work(notebook: Json, coursework: Coursework) -> dict[str, list[Work]]:
    """Only the student's cells are taken from the marked notebook, so no test can get through."""
    answers = {exercise.answer.id: exercise.id for exercise in coursework.exercises}
    starts = {e.statement.id: e.id for e in coursework.exercises if e.statement} | answers
    work: dict[str, list[Work]] = {}
    exercise = coursework.exercises[0].id
    for cell in notebook["cells"]:
        exercise = starts.get(cell["id"], exercise)
        is_own = bool(cell["metadata"].get("own"))
        if is_own or cell["id"] in answers:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code":
                body = f'<pre class="code">{highlight(source, PythonLexer(), CODE_STYLE)}</pre>'
            else:
                body = markdown.clean(source)
            outputs = [_output(output) for output in cell.get("outputs", [])]
            work.setdefault(exercise, []).append(Work(is_own, Markup(body), outputs))
    return work


def _output(output: Json) -> tuple[str, str]:
    if output["output_type"] == "error":
        return "error", "\n".join(output["traceback"])
    if address := markdown.picture_address("".join(output.get("data", {}).get("image/png", ""))):
        return "picture", address
    return "text", "".join(output.get("text", ""))
