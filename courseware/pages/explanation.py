"""How a student's marks came about, as plain text for the lecturer."""

import html
import re
import textwrap

from courseware.marks import moderation, sittings
from courseware.marks.gradebook import Gradebook
from courseware.marks.marked_files import read_marked
from courseware.marks.results import Result
from courseware.model.coursework import Coursework
from courseware.pages import templates
from courseware.pages.breakdown import breakdowns_of
from courseware.pages.work import work_by_exercise
from courseware.submissions.submission import Submission
from courseware.text import formulas


class Explainer:
    def __init__(self, gradebook: Gradebook, coursework: Coursework) -> None:
        self._gradebook, self._coursework = gradebook, coursework
        self._moderation = moderation.read(gradebook, coursework)

    def explain(self, result: Result, exercise: str | None = None) -> str:
        """Explain one exercise, by its id, or all of them."""
        submission, coursework = result.submission, self._coursework
        is_read = not result.record["problem"]
        text = (
            templates()
            .get_template("explain.txt")
            .render(
                result=result,
                coursework=coursework,
                breakdowns=[a for a in breakdowns_of(result) if exercise in (None, a.exercise.id)],
                work=work_by_exercise(read_marked(submission), coursework, False)
                if is_read
                else {},
                moderation=self._moderation,
                sittings=sittings.earlier(submission, self._gradebook),
                block=_block,
                plain=_plain,
            )
        )
        return text.rstrip()

    def earlier_sittings(self, submission: Submission) -> str:
        """Describe the earlier sittings, which stand even while a resit waits to be marked."""
        earlier = sittings.earlier(submission, self._gradebook)
        template = templates().get_template("sittings.txt")
        return template.render(sittings=earlier, coursework=self._coursework, block=_block).strip()


def _block(text: str) -> str:
    return textwrap.indent(textwrap.dedent(text.expandtabs(4)).strip("\n"), "    ")


def _plain(page: str) -> str:
    page = re.sub(r"<br>|</p>(?!\n)", "\n", formulas.for_jupyter(page)).replace("<li>", "- ")
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<img\b[^>]*>", "[a picture]", page)))
