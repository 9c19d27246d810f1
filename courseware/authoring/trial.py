"""Try a coursework before it is released: the model answers must pass, and blank ones must not."""

from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import cached_property

from courseware.authoring import solutions
from courseware.course import Course, rules
from courseware.course.autotests import Autotests
from courseware.course.sources import Draft
from courseware.examining.job import Job, examine
from courseware.model.coursework import Cell, Coursework, Json, Role, Way
from courseware.model.pieces import Piece


class Trial:
    """Starts at once, so that several run side by side. `problems` waits for the outcome."""

    def __init__(
        self, course: Course, draft: Draft, executor: Executor, allow_failing: bool = False
    ) -> None:
        self.draft, self._course, self._allow_failing = draft, course, allow_failing
        self.coursework = replace(draft.coursework, failing_tests=frozenset())
        self._is_examined = self.coursework.way is Way.EXAMINED
        self._executor = executor
        self._model, self._untouched = self._start("source"), self._start("released")
        self.warnings: list[str] = []
        self._failed: dict[Cell, str] = {}

    def _start(self, text: str) -> Future[Json]:
        course, coursework = self._course, self.coursework
        if self._is_examined:
            coursework = _examinable(coursework)
            # Plots earn no automatic marks, and are run with the solutions anyway.
            answers = [e.answer for e in coursework.exercises if not e.by_person]
        else:
            answers = [cell for cell in coursework.cells if cell.role is Role.ANSWER]
        pieces = [Piece(cell.cell_type, getattr(cell, text), (cell.name,)) for cell in answers]
        limits = replace(course.limits(coursework), slip_share=0)
        job = Job(coursework, limits, [course.root], True, pieces, [])
        return self._executor.submit(examine, job)

    @cached_property
    def problems(self) -> list[str]:
        names = [cell.name for cell in self.coursework.cells]
        if len(set(names)) < len(names) and self.draft.problems:  # no verdict could be trusted
            return self.draft.problems
        model, name = self._model.result(), self.coursework.name
        if problem := model["metadata"]["courseware"]["problem"]:
            return [
                *self.draft.problems,
                f"The model answers of {name} cannot be marked. {problem}",
            ]
        found = [*self.draft.problems]
        newer = self._beyond_the_examiner(model) if self._is_examined else []
        (self.warnings if self.draft.history.from_release_1 else found).extend(newer)
        (self.warnings if self._allow_failing else found).extend(self._model_failures(model))
        if not self.draft.problems:  # which might be why an answer is still there
            (found if self._is_examined else self.warnings).extend(self._free_marks())
        for cell in () if self._is_examined else self.coursework.cells:
            if rules.MARKER.search(cell.released):
                self.warnings.append(f"{self._at(cell)} is released with what looks like a marker.")
        return found

    @property
    def failing_tests(self) -> list[str]:
        return sorted(cell.name for cell in self._failed if cell.role is Role.TEST)

    def settled(self) -> Draft:
        """The draft, with what the trial found."""
        coursework = replace(self.coursework, failing_tests=frozenset(self.failing_tests))
        history = replace(self.draft.history, failing_tests=self.failing_tests)
        return replace(self.draft, coursework=coursework, history=history)

    def start_solutions(self) -> Future[tuple[dict[str, bytes], dict[Cell, str]]]:
        return self._executor.submit(solutions.make, self._course, self.coursework)

    def problems_in_solutions(self, failures: dict[Cell, str]) -> list[str]:
        """Those that do not follow from a problem already found. nbgrader allows them all."""
        first = min(map(self.coursework.cells.index, self._failed), default=None)
        return [
            f"{self._at(cell)} fails in the solutions: {failures[cell]}"
            for cell in self.coursework.cells[:first]
            if cell in failures and self._is_examined
        ]

    def _beyond_the_examiner(self, model: Json) -> list[str]:
        outcomes, autotests = (
            model["metadata"]["courseware"]["exercises"],
            Autotests(self._course.config, {}),
        )
        way_round = rules.way_round(self.coursework.name)
        found = [
            f"{self._at(cell)} uses AUTOTEST, which the examiner does not write out, so it would "
            f"pass every answer. Write its checks yourself. {way_round}"
            for cell in self.coursework.cells
            if cell.cell_type == "code" and autotests.are_in(cell.source)
        ]
        for exercise in self.coursework.exercises:
            if kinds := outcomes.get(exercise.id, {}).get("uncrossed"):
                found.append(
                    f"{self._at(exercise.answer)} gives its tests a {', a '.join(kinds)}, which "
                    "cannot leave the student's kernel. Ask for plain data, such as numbers, "
                    f"arrays or tables. {way_round}"
                )
        return found

    def _model_failures(self, model: Json) -> list[str]:
        outcomes = model["metadata"]["courseware"]["exercises"]
        marked = {cell["id"]: cell.get("outputs", []) for cell in model["cells"]}
        errors = {
            cell: "\n".join(output["traceback"])
            for cell in self.coursework.cells
            for output in reversed(marked.get(cell.id, []))
            if output["output_type"] == "error" and cell.role is not Role.TEST
        }
        for exercise in self.coursework.exercises:
            outcome = outcomes.get(exercise.id, {})
            is_explained = self._is_examined and (
                exercise.answer in errors or outcome.get("uncrossed")
            )
            for test in () if is_explained else exercise.tests:
                verdict, score = outcome["verdicts"][test.name], outcome["scores"][test.name]
                is_allowed = not self._is_examined or self.draft.history.from_release_1
                if score and not verdict["passed"] and is_allowed:
                    self.warnings.append(
                        f"{self._at(test)} gives the model answers only {score:g}."
                    )
                elif not verdict["passed"]:
                    cause = self._is_examined and rules.out_of_reach(
                        self.coursework, exercise, test
                    )
                    self._failed[test] = cause or verdict.get("detail") or verdict["message"]
        if self._is_examined or self._failed:  # nbgrader lets other cells raise
            self._failed |= errors
        return [
            f"{self._at(cell)} fails with the model answers:\n{self._failed[cell]}"
            for cell in self.coursework.cells
            if cell in self._failed
        ]

    def _free_marks(self) -> list[str]:
        outcomes = self._untouched.result()["metadata"]["courseware"]["exercises"].values()
        passed = {name for o in outcomes for name, v in o["verdicts"].items() if v["passed"]}
        autotests = Autotests(self._course.config, {})  # those have been reported already
        return [
            f"{self._at(cell)} passes with no answer at all."
            for cell in self.coursework.cells
            if cell.name in passed and not autotests.are_in(cell.source)
        ]

    def _at(self, cell: Cell) -> str:
        return rules.where(self.coursework, cell)


def _examinable(coursework: Coursework) -> Coursework:
    """Leave out what breaks the rules on ids, so that the rest can still be tried."""
    sound = [e for e in coursework.exercises if e.by_person or e.tests]
    kept = {cell for exercise in sound for cell in (exercise.answer, *exercise.tests)}
    cells = [
        replace(cell, role=Role.GIVEN, master=cell.source)
        if cell.role is Role.ANSWER and cell not in kept
        else cell
        for cell in coursework.cells
        if cell.role is not Role.TEST or cell in kept
    ]
    return replace(coursework, cells=tuple(cells))
