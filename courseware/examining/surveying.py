"""Try each test on the model answers, outside the kernel and inside, to find its place."""

from collections.abc import Collection
from dataclasses import replace

from courseware.examining.findings import Attempt
from courseware.examining.reach import SEEDING, uses_checks
from courseware.examining.tester import Tester
from courseware.model.coursework import Cell, Coursework, Role
from courseware.model.statements import reads
from courseware.model.survey import Inside, Placing, Survey
from courseware.sandbox.session import Session


class Surveyor(Tester):
    """A tester that places each test when it first meets it."""

    def __init__(self, coursework: Coursework) -> None:
        super().__init__(coursework)
        self.survey = Survey(tests=self.testing.placings, written=list(coursework.editable))

    def cells_have_run(self, made: dict[str, bytes], session: Session) -> None:
        """Note the files that answers write, so that no test finds the course's copy of them."""
        self.survey["written"] = sorted(
            {*self.survey["written"], *made.keys() & self._coursework.files}
        )
        session.connection.outside.withdraw(self.survey["written"])

    def test(self, plan: Attempt, session: Session, behind: Collection[str] = ()) -> Attempt:
        for test in plan.exercise.tests:
            if test.name not in self.testing.placings:
                self._place(test, plan, session)
        return super().test(plan, session, behind)

    def _place(self, test: Cell, plan: Attempt, session: Session) -> None:
        testing = self.testing
        placing: Placing = testing.placings.setdefault(test.name, {})
        above = self._coursework.cells[: self._coursework.cells.index(test)]
        answers = [c.source for c in above if c.role is Role.ANSWER and c.cell_type == "code"]
        with testing.state(test, plan, session):
            if unlike := testing.unlike(test, session, set().union(*map(reads, answers))):
                placing["unlike"] = unlike
            before = session.ask("random_state")
            ending = session.test_outside(
                replace(testing.request(test, plan, session), attributes=None)
            )
            draws = not ending.stopped and session.ask("random_state") != before
        if ending.attributes:
            placing["attributes"] = ending.attributes
        outside = testing.verdict(test, ending)
        reason = Inside.SEEDS if draws and SEEDING.search(test.source) else None
        reason = reason or testing.inside_by_reading(test)
        if testing.reach(test).reads_withheld:
            placing["only_outside"] = True
            if reason in (Inside.MOCKS, Inside.SEEDS, Inside.IDENTITY):
                placing["conflict"] = reason.name
            return
        if outside.passed and uses_checks(test) and not session.is_whole:
            return
        with testing.state(test, plan, session):
            inside = testing.inside(test, session)
        if outside.worth(test) > inside.worth(test):
            placing["only_outside"] = True
        elif reason or inside.worth(test) > outside.worth(test):
            placing["inside"] = (reason or Inside.TRIED).name
