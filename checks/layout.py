"""Set a saved notebook out as marking will: the course's cells, with the student's among them."""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import itemgetter

from checks.cells_run import defined_in
from checks.given_out import Cell, Exercise, Release, words_of
from checks.saved import Saved, SavedCell


@dataclass(frozen=True)
class Step:
    role: str  # given, answer, own, test or unmarked
    source: str
    exercise: str = ""
    criterion: str = ""
    names: list[str] = field(default_factory=list)  # all that a test sees of the student's

    @property
    def is_check(self) -> bool:
        return self.role in ("test", "unmarked")


class Layout:
    """A saved notebook's cells, each at its place among the release's.

    A place is the index of a cell of the release, or a fraction for one between two of them.
    """

    def __init__(self, release: Release, saved: Saved) -> None:
        self._release = release
        self.answers: dict[str, SavedCell] = {}
        self._own: list[tuple[float, SavedCell]] = []
        furthest = -1
        for cell in saved.cells:
            original = release.original(cell)
            if not original or original.id in self.answers:
                self._own.append((furthest + 0.5, cell))
                continue
            furthest = max(furthest, release.position[original.id])
            if original.role == "answer":
                self.answers[original.id] = cell
            elif original.role == "given" and words_of(cell.source) != words_of(original.source):
                # Just above the restored cell, so that additions count but changes do not.
                self._own.append((release.position[original.id] - 0.3, cell))

    def sections(self) -> list[tuple[Exercise | None, list[Step]]]:
        """Return each exercise with the steps that lead up to its verdict, and then the rest."""
        placed = sorted(self._steps(), key=itemgetter(0))
        sections: list[tuple[Exercise | None, list[Step]]] = []
        for exercise in self._release.exercises:
            own = [n + 1 for n, (_, step) in enumerate(placed) if step.exercise == exercise.id]
            end = max(own, default=0)
            sections.append((exercise, [step for _, step in placed[:end]]))
            del placed[:end]
        return [*sections, (None, [step for _, step in placed])]

    def _steps(self) -> list[tuple[float, Step]]:
        cells, position = self._release.cells, self._release.position
        steps = [(at, Step("own", cell.source)) for at, cell in self._own if cell.type == "code"]
        steps += [(position[c.id], Step("given", c.source)) for c in cells if c.role == "given"]
        for exercise in self._release.exercises:
            name, here = exercise.id, position[exercise.id]
            answer = self.answers.get(name)
            if answer and answer.type == cells[here].type == "code":
                steps.append((here, Step("answer", answer.source, name)))
            for test, criterion in exercise.tests.items():
                # Marking runs them all together, so no cell between two of them can help.
                step = Step("test", cells[position[test]].source, name, criterion, exercise.names)
                steps.append((here + 0.6, step))
            for check in exercise.unmarked:
                step = Step("unmarked", cells[position[check]].source, name, "the unmarked check")
                steps.append((position[check], step))
        return steps

    def is_blank(self, exercise: Exercise) -> bool:
        """Whether nothing is written in its cell, nor in a new one that may be meant for it."""
        here = self._release.position[exercise.id]
        original = self._release.cells[here]
        if exercise.by_person:
            reach = 1 if original.type == "code" else 2  # words may also follow the mark scheme
            cells = [c for at, c in self._own if -1 < at - here < reach and c.type == original.type]
        else:
            cells = self.defining(exercise)
        cells += [self.answers[exercise.id]] if exercise.id in self.answers else []
        return not any(_has_more(cell, original) for cell in cells)

    def defining(self, exercise: Exercise) -> list[SavedCell]:
        """Return the student's own cells that define the exercise's name."""
        return [
            cell
            for _, cell in self._own
            if cell.type == "code" and exercise.id in dict(defined_in(cell.source))
        ]


def _has_more(cell: SavedCell, original: Cell) -> bool:
    written, given = ({*map(words_of, one.source.split("\n"))} for one in (cell, original))
    return cell.has_picture or bool(written - given - {""})
