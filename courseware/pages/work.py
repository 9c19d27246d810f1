"""A student's cells from a marked notebook, ready to show on any page."""

from dataclasses import dataclass

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from courseware.model.coursework import Coursework, Json
from courseware.pages import markdown

CODE_STYLE = HtmlFormatter(style="xcode", nowrap=True)


@dataclass(frozen=True)
class Work:
    """A cell of the student's, ready to show."""

    is_own: bool
    body: Markup
    outputs: list[tuple[str, str]]  # a kind (text, error or picture) and its content


def work_by_exercise(notebook: Json, coursework: Coursework) -> dict[str, list[Work]]:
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
