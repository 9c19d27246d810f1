"""Mark an examined notebook: make each pass that the plan asks for, and gather what they found."""

from courseware.examining.examined import remarks
from courseware.examining.examined.passes import Passes
from courseware.examining.examined.plan import next_pass
from courseware.examining.findings import Findings
from courseware.model.coursework import Coursework
from courseware.model.pieces import Piece
from courseware.sandbox.connection import Connection


class Examination:
    def __init__(self, coursework: Coursework, pieces: list[Piece], connection: Connection) -> None:
        self._findings = Findings(connection.limits.slip_share)
        self._passes = Passes(coursework, pieces, connection, self._findings)

    def run(self) -> Findings:
        passes, findings, current = self._passes, self._findings, None
        while current := next_pass(passes.plan, findings.attempts, current):
            passes.make(current)
        for exercise, needs in passes.plan.needs.items():
            findings.notes[exercise.id] = remarks.on(exercise, needs, findings)
        return findings
