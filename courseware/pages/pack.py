"""The external examiner's pack: pages that open offline, with a code in place of each student."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import count

from markupsafe import Markup

from courseware import pages
from courseware.marks.lateness.policy import policy_of
from courseware.marks.marked_files import read_marked
from courseware.marks.moderation import Moderation
from courseware.marks.moderation.comparing import Comparison
from courseware.marks.moderation.sample import Coverage
from courseware.marks.results import Result, State
from courseware.model.coursework import Cell, Json, digest
from courseware.pages import feedback_page
from courseware.pages.hiding_names import NameHider, signatures, text_of
from courseware.pages.tallies import Spread, is_final, topics_of
from courseware.pages.work import code_html
from courseware.text import markdown

TITLE = "Pack for the external examiner"
UNSAMPLED = 10  # students whose work is shown where no sample has been drawn
FROM_FILES = "No notebook could be marked. The lecturer has the files that were handed in."
DELIMITER = re.compile(r"(?m)^.*\b(BEGIN|END) (SOLUTION|MARK SCHEME|HIDDEN TESTS)\b.*\n?")


class Pack:
    def __init__(
        self,
        results: list[Result],
        moderation: Moderation | None,
        coverage: Coverage | None,
        known_as: Mapping[str, list[str]],
    ) -> None:
        """Choose the work. `known_as` has each student's or team's names, addresses and numbers."""
        self._results, self._moderation, self._known_as = results, moderation, known_as
        self._coverage = coverage
        self._course = results[0].submission.course
        self._coursework = results[0].submission.coursework
        self._everyone = [name for names in known_as.values() for name in names]
        self.codes = _codes(results)
        marked = (_without_problem(r) for r in results if r.state is not State.STALE)
        self._marked = sorted(marked, key=lambda r: (-r.total, self.codes[r.submission.student]))
        if moderation:
            self.sample = [r for r in self._marked if r.submission.student in moderation.members]
        else:
            places = {n * (len(self._marked) - 1) // (UNSAMPLED - 1) for n in range(UNSAMPLED)}
            self.sample = [self._marked[place] for place in sorted(places)]

    def pages(self) -> Iterator[tuple[str, bytes]]:
        """Yield each path and page. The index is first, since it shows a folder to be a pack."""
        coursework, finals = self._coursework, list(filter(is_final, self._marked))
        values = {
            "title": TITLE,
            "coursework": coursework,
            "submissions": len(self._results),
            "marked": self._marked,
            "sample": {result.submission.student for result in self.sample},
            "codes": self.codes,
            "spread": Spread([result.total for result in finals], coursework.points),
            "topics": topics_of(self._marked),
            "limits": self._course.limits(coursework),
            "policy": policy_of(self._course),
            "moderation": self._moderation and self._without_names(self._moderation),
            "coverage": self._coverage,
            "hide": lambda student, text: self._hider(student).text(text),
            "is_final": is_final,
            "model": _model,
        }
        for name in ("index", "coursework", "tests", "rules", "marks", "moderation", "changes"):
            yield f"{name}.html", pages.render(f"pack/{name}.html", here=name, **values)
        for result in self.sample:
            yield f"work/{self.codes[result.submission.student]}.html", self._work(result)

    def _hider(self, student: str, *more: str) -> NameHider:
        return NameHider(self._coursework, [*self._known_as[student], *more], self._everyone)

    def _work(self, result: Result) -> bytes:
        student, notebook = result.submission.student, read_marked(result.submission)
        hider = self._hider(student, *signatures(map(text_of, notebook["cells"]), self._coursework))
        # Names are typed at the top, in every possible form, so none of that is shown.
        starts = {c.id for e in self._coursework.exercises for c in (e.statement, e.answer) if c}
        tops = {cell.notebook: cell.id for cell in reversed(self._coursework.cells)}.values()
        cells, is_top = [], True
        for cell in notebook["cells"]:
            is_top = cell["id"] not in starts and (is_top or cell["id"] in tops)
            if not is_top:
                cells.append(_without_signed_pictures(cell, hider))
        if notes := result.record["notes"]:
            paths = _own_paths(result)
            notes = [n for n in notes if hider.text(n) == n and not any(p in n for p in paths)]
            result = replace(result, record=result.record | {"notes": notes})
        page = feedback_page.page_for(result, notebook | {"cells": cells}, self.codes[student])
        return hider.html(page.decode()).encode()

    def _without_names(self, moderation: Moderation) -> Moderation:
        def hidden(one: Comparison) -> Comparison:
            hide, marks = self._hider(one.student).text, deepcopy(one.marks)
            for mark in marks:
                mark["comment"] = hide(mark["comment"])
                for settlement in mark["settlements"]:
                    settlement["reason"] = hide(settlement["reason"])
            return replace(one, marks=marks)

        hide = NameHider(self._coursework, self._everyone).text
        return replace(
            moderation,
            comparisons=list(map(hidden, moderation.comparisons)),
            returns=[back | {"reason": hide(back["reason"])} for back in moderation.returns],
        )


def _codes(results: list[Result]) -> dict[str, str]:
    """A code for each student, from the gradebook's random keys: lasting, and telling nothing."""
    keys = {r.submission.student: digest(r.key).upper() for r in results if r.key}
    length = next(n for n in count(5) if len({key[:n] for key in keys.values()}) == len(keys))
    return {student: f"S{key[:length]}" for student, key in keys.items()}


def _without_problem(result: Result) -> Result:
    """Why a submission could not be read is said with the names of its files, so it is left out."""
    if not (problem := result.record["problem"]):
        return result
    overrides = {
        name: replace(override, reason=FROM_FILES) if override.reason == problem else override
        for name, override in result.overrides.items()
    }
    return replace(result, record=result.record | {"problem": FROM_FILES}, overrides=overrides)


def _own_paths(result: Result) -> set[str]:
    """What the student called the files that were marked, where that is not our name for them."""
    coursework = result.submission.coursework
    ours = {*coursework.files, *(f"{name}.ipynb" for name in coursework.notebooks)}
    return set() if result.record["problem"] else set(result.submission.used()) - ours


def _without_signed_pictures(cell: Json, hider: NameHider) -> Json:
    """The cell without its pictures, if its code holds a name that it may have drawn."""
    outputs = cell.get("outputs", [])
    pictures = [one for one in outputs if any("image" in kind for kind in one.get("data", {}))]
    if not pictures or hider.text(source := "".join(cell["source"])) == source:
        return cell
    note = {"output_type": "stream", "text": "[A picture is left out, as it may show a name.]"}
    return cell | {"outputs": [note if one in pictures else one for one in outputs]}


def _model(cell: Cell) -> Markup:
    if cell.cell_type == "code":
        return code_html(DELIMITER.sub("", cell.source))
    html = markdown.to_html(DELIMITER.sub("\n", cell.source), cell.attachments)
    return Markup(f'<div class="prose">{html}</div>')
