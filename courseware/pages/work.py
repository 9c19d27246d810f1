"""A student's cells from a marked notebook, ready to show on any page."""

from dataclasses import dataclass

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from courseware.model.coursework import Coursework, Json, Role
from courseware.text import markdown

LONG = 30  # lines
_lexer, _formatter = PythonLexer(), HtmlFormatter(nowrap=True)  # content.css has the colours


@dataclass(frozen=True)
class ShownCell:
    """A cell of the student's, ready to show."""

    is_own: bool
    body: Markup
    lines: int
    outputs: list[tuple[str, str]]  # a kind (text, error, picture or html) and its content

    @property
    def is_aside(self) -> bool:
        """Whether it is a long added cell, as of helpers, which would push the marks far down."""
        return self.is_own and self.lines > LONG


def work_by_exercise(
    notebook: Json, coursework: Coursework, coloured: bool = True
) -> dict[str, list[ShownCell]]:
    """The student's cells, by exercise. No other is taken, so no test can get through."""
    exercises = coursework.exercises
    answers = {e.answer.id for e in exercises if e.answer.role is Role.ANSWER}
    firsts = {e.answer.notebook: e.id for e in reversed(exercises)}
    tops = {cell.notebook: cell.id for cell in reversed(coursework.cells)}
    starts = {tops[name]: first for name, first in firsts.items()}
    starts |= {cell.id: e.id for e in exercises for cell in (e.statement, e.answer) if cell}
    work: dict[str, list[ShownCell]] = {}
    exercise = exercises[0].id if exercises else ""
    for cell in notebook["cells"]:
        exercise = starts.get(cell["id"], exercise)
        is_own = bool(cell["metadata"].get("own"))
        if is_own or cell["id"] in answers:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code":
                body = code_html(source) if coloured else Markup("<pre>{}</pre>").format(source)
            else:
                body = Markup(f'<div class="prose">{markdown.clean(source)}</div>')
            outputs = [_output(output) for output in cell.get("outputs", [])]
            shown = ShownCell(is_own, body, len(source.splitlines()), outputs)
            work.setdefault(exercise, []).append(shown)
    return work


def code_html(source: str) -> Markup:
    return Markup(f'<pre class="code">{highlight(source, _lexer, _formatter)}</pre>')


def _output(output: Json) -> tuple[str, str]:
    if output["output_type"] == "error":
        return "error", "\n".join(output["traceback"])
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items()}
    if address := markdown.picture_address(data.get("image/png") or data.get("image/jpeg", "")):
        return "picture", address
    if "text/html" in data:
        return "html", Markup(markdown.clean(data["text/html"]))
    return "text", "".join(output.get("text") or data.get("text/plain", ""))
