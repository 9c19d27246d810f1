"""What a check raises when it fails."""

from __future__ import annotations

from enum import Enum
from typing import Any


class Kind(Enum):
    """What happened, for programs, which must not depend on the wording of a message."""

    NOT_ANSWERED = "not answered"
    HANDED_OVER = "handed over"
    UNDEFINED = "undefined"
    RAISED = "raised"
    CHANGED_ARGUMENT = "changed argument"
    WRONG_VALUE = "wrong value"
    UNSURE = "unsure"  # a person must look


class Own(str):
    """A line of a message that holds what the student's code returned, printed or raised."""


class Secret(str):
    """A line of a message that only staff may see."""


class CheckFailed(AssertionError):
    """A failure, told in several ways. Its text is the student's message.

    diagnosis: one line, with no values
    cause: the diagnosis without the special case in which it arose
    guarded: the message without what the student's code returned, printed or raised
    detail: the message with the expected results that students are not shown
    got, expected: what `equals` compared, which only a quick check keeps
    """

    has_call = False  # whether the message shows a call
    got: Any
    expected: Any

    def __init__(
        self, lines: list[str], diagnosis: str, kind: Kind = Kind.WRONG_VALUE, cause: str = ""
    ) -> None:
        def without(*kinds: type) -> str:
            title, *rest = (line for line in lines if not isinstance(line, kinds))
            return "\n  ".join([title, *(part for line in rest for part in line.splitlines())])

        super().__init__(without(Secret))
        self.diagnosis, self.kind, self.cause = diagnosis, kind, cause or diagnosis
        self.guarded, self.detail = without(Secret, Own), without()

    def _render_traceback_(self) -> list[str]:
        """The lines that Jupyter shows in place of a traceback."""
        return str(self).splitlines()
