"""One cell of a coursework."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

Json = dict[str, Any]


class Role(StrEnum):
    PROSE = "prose"
    GIVEN = "given"
    ILLUSTRATION = "illustration"  # given, but not run in marking
    ANSWER = "answer"
    TEST = "test"
    SCHEME = "scheme"  # nbgrader's task cell, which in an ordinary assignment may carry points


@dataclass(frozen=True, eq=False)
class Cell:
    id: str  # Jupyter's, made unique within the coursework
    role: Role
    cell_type: str
    source: str  # as in source/, with the model answer
    master: str  # with a stub for the answer, but still with hidden tests and mark scheme
    released: str
    metadata: Json
    notebook: str = ""  # named only where the coursework is not the one notebook NAME.ipynb
    attachments: dict[str, str] = field(default_factory=dict)  # pictures in base64, by name

    @property
    def grade_id(self) -> str:
        return str(self.metadata.get("nbgrader", {}).get("grade_id", self.id))

    @property
    def name(self) -> str:
        """A name that is unique in the coursework, whose notebooks may repeat one another's ids."""
        return f"{self.notebook}/{self.grade_id}" if self.notebook else self.grade_id

    @property
    def points(self) -> float:
        return float(self.metadata.get("nbgrader", {}).get("points", 0))
