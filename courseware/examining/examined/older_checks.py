"""A course may keep the check files of version 1 or 2, whose failures have no `kind`.

Those files never change, so this is the one place that reads their sentences.
"""

import traceback

from courseware.model.record import Kind

KINDS = {
    "This is not answered yet.": Kind.NOT_ANSWERED,
    "The answer hands its work to ": Kind.HANDED_OVER,
    "Your code stopped with an error": Kind.RAISED,
    "The code that should define ": Kind.UNDEFINED,
}


def kind_of(diagnosis: str) -> Kind:
    found = (kind for opening, kind in KINDS.items() if diagnosis.startswith(opening))
    return next(found, Kind.WRONG_VALUE)


def cause_of(diagnosis: str) -> str:
    return diagnosis.partition(" Ordinary inputs pass: ")[0]


def call_in(stop: BaseException) -> str:
    """The line that shows the call which was stopped. Version 1 never showed a hidden one."""
    for frame, _ in traceback.walk_tb(stop.__traceback__):
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("checks", "call"):
            check, call = frame.f_locals["self"], frame.f_locals["call"]
            return str(call) if hasattr(check, "written") or not check.hidden else ""
    return ""
