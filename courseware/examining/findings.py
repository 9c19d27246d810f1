"""What an examination found, as plain data."""

from dataclasses import dataclass, field

from courseware.model.pieces import Piece


class StudentError(Exception):
    """Raised in a test for an error in the kernel. Its subclasses mirror the built-in types."""

    student_line = ""


@dataclass
class Output:
    text: str = ""
    pictures: list[str] = field(default_factory=list)
    errors: list[StudentError] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    message: str
    diagnosis: str = ""  # free of values, so that a report can count it


@dataclass
class Findings:
    outputs: dict[Piece, Output] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by test cell
    followed: set[str] = field(default_factory=set)  # exercises marked by follow-through
    redrawn: dict[str, list[str]] = field(default_factory=dict)  # their pictures, for plots
