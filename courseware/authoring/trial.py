"""Try a coursework before it is released: the model answers must pass, and blank ones must not."""

import re
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec

from courseware.authoring import solutions
from courseware.authoring.release import delimiter_faults
from courseware.course import Course, rules
from courseware.course.autotests import Autotests
from courseware.course.sources import Draft
from courseware.examining.job import Job, examine
from courseware.model.coursework import Cell, Coursework, Exercise, Json, Role, Way
from courseware.model.pieces import Piece
from courseware.sandbox.refusals import PACKAGES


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
        self.warnings = [*draft.warnings]
        self.failing_tests: set[str] = set()  # that the lecturer has allowed to fail
        self.has_failures = False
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
        limits = replace(course.limits(coursework), slip_share=[])
        job = Job(coursework, limits, [course.root], True, pieces, [])
        return self._executor.submit(examine, job)

    @cached_property
    def problems(self) -> list[str]:
        found = [*self.draft.problems, *delimiter_faults(self._course, self.coursework)]
        names, is_sound = [cell.name for cell in self.coursework.cells], not found
        if len(set(names)) < len(names) and self.draft.problems:  # no verdict could be trusted
            return found
        model, name = self._model.result(), self.coursework.name
        if problem := model["metadata"]["courseware"]["problem"]:
            return [*found, f"The model answers of {name} cannot be marked. {problem}"]
        outcomes = model["metadata"]["courseware"]["exercises"]
        if self._is_examined:
            found += self._beyond_the_examiner(outcomes)
        self._find_failures(model, outcomes)
        found += self._unless_allowed(self._failed, "with the model answers:\n")
        if is_sound:  # otherwise that might be why an answer is still there
            (found if self._is_examined else self.warnings).extend(self._free_marks())
        return found

    def settled(self) -> Draft:
        """The draft, with what the trial found."""
        coursework = replace(self.coursework, failing_tests=frozenset(self.failing_tests))
        history = replace(self.draft.history, failing_tests=sorted(self.failing_tests))
        return replace(self.draft, coursework=coursework, history=history)

    def start_solutions(self) -> Future[tuple[dict[str, bytes], dict[Cell, str]]]:
        return self._executor.submit(solutions.make, self._course, self.coursework)

    def problems_in_solutions(self, failures: dict[Cell, str]) -> list[str]:
        """Those that do not follow from a problem already found. nbgrader allows them all."""
        first = min(map(self.coursework.cells.index, self._failed), default=None)
        earlier = self.coursework.cells[:first] if self._is_examined else ()
        failures = {cell: failures[cell] for cell in earlier if cell in failures}
        return self._unless_allowed(failures, "in the solutions: ")

    def _unless_allowed(self, failures: dict[Cell, str], where: str) -> list[str]:
        cells = [cell for cell in self.coursework.cells if cell in failures]
        found = [f"{self._at(cell)} fails {where}{failures[cell]}" for cell in cells]
        self.has_failures |= bool(found)
        if self._allow_failing:
            self.warnings += found
        return [] if self._allow_failing else found

    def _beyond_the_examiner(self, outcomes: Json) -> list[str]:
        autotests = Autotests(self._course.config, {})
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

    def _find_failures(self, model: Json, outcomes: Json) -> None:
        marked = {cell["id"]: cell.get("outputs", []) for cell in model["cells"]}
        errors = {
            cell: _with_advice("\n".join(output["traceback"]))
            for cell in self.coursework.cells
            for output in reversed(marked.get(cell.id, []))
            if output["output_type"] == "error" and cell.role is not Role.TEST
        }
        for exercise in self.coursework.exercises:
            outcome = outcomes.get(exercise.id, {})
            is_explained = self._is_examined and (
                exercise.answer in errors or outcome.get("uncrossed")
            )
            for test in exercise.tests:
                verdict, score = outcome["verdicts"][test.name], outcome["scores"][test.name]
                if score and not verdict["passed"] and not self._is_examined:
                    self.warnings.append(
                        f"{self._at(test)} gives the model answers only {score:g}."
                    )
                elif not verdict["passed"]:
                    self.failing_tests |= {test.name} if self._allow_failing else set()
                    if not is_explained:
                        self._failed[test] = self._why(exercise, test, outcome)
        if self._is_examined or self._failed:  # nbgrader lets other cells raise
            self._failed |= errors

    def _why(self, exercise: Exercise, test: Cell, outcome: Json) -> str:
        verdict = outcome["verdicts"][test.name]
        lines = [verdict.get("detail") or verdict["message"], outcome.get("referral")]
        if self._is_examined:
            lines[0] = rules.out_of_reach(self.coursework, exercise, test) or lines[0]
            lines.append(rules.left_behind(self.coursework, test))
        return _with_advice("\n".join(filter(None, lines)))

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


def _with_advice(failure: str) -> str:
    """Name the setting, where a package is here but confinement keeps it from students' code."""
    missing = re.search(r"No module named '(\w+)", failure)
    is_hidden = (
        re.search(r"Permission denied: '.*\.py", failure) or missing and find_spec(missing[1])
    )
    return f"{failure}\n{PACKAGES}" if is_hidden and PACKAGES not in failure else failure
