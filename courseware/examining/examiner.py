"""Mark an examined notebook: make each pass that the plan asks for, and gather what they found."""

from courseware.errors import OurFault, faults_as_ours
from courseware.examining.findings import Findings
from courseware.examining.passes import Passes
from courseware.examining.plan import Stage, next_pass
from courseware.model.coursework import Coursework
from courseware.model.pieces import Piece, words_of
from courseware.model.statements import binds, reads, statements
from courseware.sandbox.connection import Connection


def examination(
    coursework: Coursework, pieces: list[Piece], submitted: list[Piece], connection: Connection
) -> Findings:
    """`pieces` is the repaired notebook, and `submitted` the one that was handed in."""
    findings, current = Findings(), None
    passes = Passes(coursework, pieces, connection, findings)
    while current := next_pass(passes.plan, findings.attempts, current):
        try:
            with faults_as_ours():
                passes.make(current)
        except OurFault as fault:
            if current.stage is Stage.OWN:
                raise
            findings.faults |= {exercise.id: str(fault) for exercise in current.exercises}
    findings.passed_when_saved = _passed_when_saved(coursework, submitted)
    code = [piece.source for piece in pieces if piece.cell_type == "code"]
    findings.never_bound = {name for source in code for name in reads(source)}.difference(
        *map(binds, code)
    )
    return findings


def _passed_when_saved(coursework: Coursework, submitted: list[Piece]) -> set[str]:
    clean = {words_of(piece.source) for piece in submitted if piece.ran_cleanly}
    tests = (test for exercise in coursework.exercises for test in exercise.tests)
    return {t.name for t in tests if words_of(t.released) in clean and statements(t.released)}
