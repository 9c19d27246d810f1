"""Score an ordinary test cell by nbgrader's rules."""

import re

from courseware.examining.ordinary.running import Ran
from courseware.model.coursework import Cell
from courseware.model.record import Kind


def score(test: Cell, ran: Ran, harmless: str) -> tuple[float | None, Kind]:
    """A score of None is left to a person."""
    if ran.stopped:
        return 0, Kind.OUT_OF_TIME if ran.is_out_of_time else Kind.STOPPED
    if complains(ran, harmless):
        return 0, Kind.WRONG_VALUE
    if ran.error and ran.value is None:
        return 0, Kind.WRONG_VALUE if ran.error == "AssertionError" else Kind.RAISED
    credit = _credit(ran.value, test.points)
    return credit, Kind.PASSED if credit == test.points else Kind.WRONG_VALUE


def complains(ran: Ran, harmless: str) -> bool:
    return bool(ran.stderr and not ran.error and not (harmless and re.search(harmless, ran.stderr)))


def _credit(value: str | None, points: float) -> float | None:
    try:
        number = float(value or "")
    except ValueError:
        return points
    return None if number > points else number if number >= 0 else points
