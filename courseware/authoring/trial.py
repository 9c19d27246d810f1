"""Try a coursework before it is released: the model answers must pass, and blank ones must not."""

import re
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec

from courseware.authoring import solutions
from courseware.authoring.release import delimiter_faults
from courseware.course import Course, rules
from courseware.course.sources import Draft
from courseware.examining.hosts import Job, examine_as_it_is
from courseware.model.coursework import Cell, Json, Role
from courseware.model.record import Kind
from courseware.model.statements import binds, reads
from courseware.model.survey import Inside, Survey
from courseware.sandbox.refusals import PACKAGES

WITHHELD = (
    "It reads a file that is withheld from students, so it may not run inside their kernel. If it "
    "mocks, seeds or inspects anything, move that part into a test of its own."
)


class Trial:
    """Marks the model answers and a blank release in the background. `problems` waits."""

    def __init__(
        self, course: Course, draft: Draft, executor: Executor, allow_failing: bool = False
    ) -> None:
        self.draft, self._course, self._allow_failing = draft, course, allow_failing
        self.coursework = replace(draft.coursework, failing_tests=frozenset())
        self._is_strict = self.coursework.is_conventional  # any other is as free as in nbgrader
        self._executor = executor
        job = Job(self.coursework, course.limits(self.coursework), [course.root], True, [], [])
        self._model = executor.submit(examine_as_it_is, job.with_answers(model=True))
        self._untouched = executor.submit(examine_as_it_is, job.with_answers(model=False))
        self.warnings = [*draft.warnings]
        self.failing_tests: set[str] = set()  # that the lecturer has allowed to fail
        self.has_failures = False
        self._failed: dict[Cell, str] = {}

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
        for cell in self.coursework.cells:
            if reason := self.survey["tests"].get(cell.name, {}).get("conflict"):
                found.append(f"{self._at(cell)} cannot run outside: {Inside[reason]}. {WITHHELD}")
        self._find_failures(model, outcomes)
        found += self._unless_allowed(self._failed, "with the model answers:\n")
        if is_sound:  # otherwise that might be why an answer is still there
            (found if self._is_strict else self.warnings).extend(self._free_marks())
        return found

    @property
    def survey(self) -> Survey:
        found: Survey = self._model.result()["metadata"].get("survey", {"tests": {}, "written": []})
        return found

    @property
    def inside(self) -> list[str]:
        """A line for each test that must run inside the student's kernel."""
        reasons = {name: placing.get("inside") for name, placing in self.survey["tests"].items()}
        return [f"{name}: {Inside[reason]}" for name, reason in reasons.items() if reason]

    def settled(self) -> Draft:
        """The draft, with what the trial found."""
        coursework = replace(self.coursework, failing_tests=frozenset(self.failing_tests))
        coursework = replace(coursework, survey=self.survey)
        history = replace(
            self.draft.history, failing_tests=sorted(self.failing_tests), survey=self.survey
        )
        return replace(self.draft, coursework=coursework, history=history)

    def start_solutions(self) -> Future[tuple[dict[str, bytes], dict[Cell, str]]]:
        return self._executor.submit(solutions.make, self._course, self.coursework)

    def problems_in_solutions(self, failures: dict[Cell, str]) -> list[str]:
        """The solutions' failures that no earlier problem explains. nbgrader allows them all."""
        first = min(map(self.coursework.cells.index, self._failed), default=None)
        earlier = self.coursework.cells[:first] if self._is_strict else ()
        failures = {cell: failures[cell] for cell in earlier if cell in failures}
        return self._unless_allowed(failures, "in the solutions: ")

    def _unless_allowed(self, failures: dict[Cell, str], where: str) -> list[str]:
        cells = [cell for cell in self.coursework.cells if cell in failures]
        found = [f"{self._at(cell)} fails {where}{failures[cell]}" for cell in cells]
        self.has_failures |= bool(found)
        if self._allow_failing:
            self.warnings += found
        return [] if self._allow_failing else found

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
            is_explained = self._is_strict and exercise.answer in errors
            for test in exercise.tests:
                verdict, score = outcome["verdicts"][test.name], outcome["scores"][test.name]
                if score and not verdict["passed"] and not self._is_strict:
                    self.warnings.append(
                        f"{self._at(test)} gives the model answers only {score:g}."
                    )
                elif not verdict["passed"]:
                    self.failing_tests |= {test.name} if self._allow_failing else set()
                    if not is_explained:
                        self._failed[test] = self._why(test, outcome)
        # nbgrader lets other cells raise, so they are named only if they may be the cause.
        failing = [e for e in self.coursework.exercises if self._failed.keys() & e.tests]
        cells = [cell for exercise in failing for cell in (exercise.answer, *exercise.tests)]
        for cell, error in errors.items():
            near = (reads(one.source) for one in cells if one.notebook == cell.notebook)
            if self._is_strict or cell in cells or binds(cell.source) & set().union(*near):
                self._failed[cell] = error

    def _why(self, test: Cell, outcome: Json) -> str:
        verdict = outcome["verdicts"][test.name]
        lines = [verdict.get("detail") or verdict["message"]]
        if verdict["kind"] != Kind.WRONG_VALUE:
            lines.append(outcome.get("referral"))
        if self.survey["tests"].get(test.name, {}).get("only_outside") and self.coursework.withheld:
            lines.append(WITHHELD)
        return _with_advice("\n".join(filter(None, lines)))

    def _free_marks(self) -> list[str]:
        outcomes = self._untouched.result()["metadata"]["courseware"]["exercises"].values()
        passed = {name for o in outcomes for name, v in o["verdicts"].items() if v["passed"]}
        return [
            f"{self._at(cell)} passes with no answer at all."
            for cell in self.coursework.cells
            if cell.name in passed
        ]

    def _at(self, cell: Cell) -> str:
        return rules.where(self.coursework, cell)


def _with_advice(failure: str) -> str:
    """Name the setting, where a package is here but confinement keeps it from students' code."""
    missing = re.search(r"No module named '(\w+)", failure)
    is_hidden = (
        re.search(r"Permission denied: '.*\.py", failure) or missing and find_spec(missing[1])
    )
    return f"{failure}\n{PACKAGES}" if is_hidden and PACKAGES not in failure else failure
