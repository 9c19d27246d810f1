"""Try many answers to one exercise from one kernel, which is how `prove` judges a test."""

import contextlib

from courseware.examining.findings import Attempt, Findings
from courseware.examining.mending import Cells, Mender
from courseware.examining.one_test import rehearse
from courseware.examining.reach import is_rehearsed
from courseware.examining.recording import outcome_of
from courseware.examining.tester import Tester
from courseware.model.coursework import Cell, Coursework, Exercise, Role, digest
from courseware.model.job import Job, TryAnswers
from courseware.model.record import Outcome
from courseware.model.statements import binds, reads
from courseware.sandbox.connection import Connection
from courseware.sandbox.session import Session


def trials(job: Job, request: TryAnswers, connection: Connection) -> list[Outcome]:
    coursework, sources, quick = job.coursework, request.sources, request.quick
    exercise = next(one for one in coursework.exercises if one.id == request.exercise)
    session, tester = Session(connection), Tester(coursework, quick)
    _set_the_scene(coursework, exercise, set().union(*map(reads, sources)), session)
    inputs, outcomes = list(session.inputs), []
    for source in sources:
        findings = Findings()
        with connection.copy(), session.counting_work() if quick else contextlib.nullcontext():
            session.run(source)
            attempt = tester.test(Attempt(exercise, source), session, binds(source))
        findings.attempts.append(attempt)
        if not quick and connection.limits.slip_share and attempt.may_be_mended:
            Mender(coursework, tester, findings).mend(attempt, Cells([source]), session)
        outcomes.append(outcome_of(exercise, findings, digest(source), blank=False))
        session.inputs, session.errors = list(inputs), {}
    return outcomes


def _run_all_above(coursework: Coursework, exercise: Exercise, session: Session) -> None:
    above = coursework.cells[: coursework.cells.index(exercise.answer)]
    for cell, following in zip(above, [*above[1:], exercise.answer]):
        if cell.role is Role.TEST and is_rehearsed(coursework, cell):
            rehearse(cell, session)
        elif cell.cell_type == "code" and cell.role in (Role.GIVEN, Role.ANSWER):
            session.run(cell.source)
        if following.notebook != cell.notebook:
            session.connection.setting.copied |= session.made()
            session.connection.reset()


def _set_the_scene(
    coursework: Coursework, exercise: Exercise, wanted: set[str], session: Session
) -> None:
    """Run the given cells and model answers above an exercise."""
    if not coursework.is_conventional:  # any cell may depend on any other
        return _run_all_above(coursework, exercise, session)
    results = {e.answer: e for e in coursework.exercises if not e.is_function}
    above, cells = coursework.cells[: coursework.cells.index(exercise.answer)], list[Cell]()
    for cell in reversed(above):  # a result is slow, so it is made only if something reads it
        is_code = cell.cell_type == "code" and cell.role in (Role.GIVEN, Role.ANSWER)
        if is_code and (cell not in results or results[cell].names & wanted):
            cells.insert(0, cell)
            wanted = wanted | (reads(cell.source) if cell in results else set())
    for cell in cells:
        session.run(cell.source)
