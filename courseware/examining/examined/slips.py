"""Search for one small edit that makes an answer pass on ordinary inputs.

The edits come in a fixed order, and each has a budget of lines rather than of seconds, so every
machine finds the same one. Edited code runs where the student's does, in a copy of the kernel.
"""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from courseware.edits import Edit, mends
from courseware.examining.examined import causes
from courseware.examining.examined.tester import Tester
from courseware.examining.findings import Attempt, Mend
from courseware.sandbox.session import Proxy, Session
from courseware.sandbox.watchdog import Stopped

MAX_EDITS = 1000
MAX_MISHAPS = 8  # edits that crash Python or hang where no line is counted


def is_worth_searching(attempt: Attempt) -> bool:
    """Mending a result would pay for a near guess, and print the hidden value."""
    return (
        attempt.exercise.is_function
        and attempt.exercise.main_test is not None
        and not (attempt.passed_main or attempt.lacking)
        and not any(causes.HANDED_OVER in v.diagnosis for v in attempt.verdicts.values())
    )


def search(
    attempt: Attempt, known: Collection[str], tester: Tester, session: Session
) -> Mend | None:
    """`known` holds the names of the student's own and the given cells."""
    edits = islice(mends(attempt.code, attempt.exercise.id, known), MAX_EDITS)
    for _ in range(MAX_MISHAPS):
        with contextlib.suppress(Stopped):
            if not (edit := _first_to_pass(edits, attempt, tester, session)):
                break
            # Again in a fresh copy, with every test and the rule on libraries.
            mended = tester.test(replace(attempt, code=edit.source, is_edited=True), session)
            if mended.passed_main:
                return Mend(edit.kind, edit.before, edit.after, mended)
    return None


def _first_to_pass(
    edits: Iterator[Edit], attempt: Attempt, tester: Tester, session: Session
) -> Edit | None:
    exercise = attempt.exercise
    assert exercise.main_test
    with session.connection.copy(attempt.bookmark), session.counting_work():
        session.ask("calm")
        tester.prepare(session, exercise.id)
        names = {**session.read(exercise.names), exercise.id: Proxy(session, exercise.id)}
        for edit in edits:
            if session.ask("redefine", edit.source) is True:
                if tester.run(exercise.main_test, names | {"__quick__": True}, session).passed:
                    return edit
    return None
