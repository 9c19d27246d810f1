"""A question on a student's own function, as an examiner hands it back."""

from typing import TypedDict


class CodeQuestion(TypedDict):
    kind: str  # on a shape, a value or a change
    exercise: str
    source: str  # the student's cell
    function: str
    arguments: list[str]
    line: int
    text: str
    answer: str
