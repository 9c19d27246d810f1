"""What the build finds out by trying each test on the model answers."""

from enum import StrEnum
from typing import TypedDict


class Inside(StrEnum):
    """Why a test must run inside the student's kernel."""

    MOCKS = "it mocks or replaces something"
    SEEDS = "it seeds an answer's random numbers"
    IDENTITY = "it compares identity"
    INSPECTS = "it inspects code, imports or the notebook"
    RUNS_TEXT = "it runs or unpickles what an answer may have made"
    MAGIC = "it needs IPython, or what a magic made"
    TRIED = "the model answers pass it only there"


class Placing(TypedDict, total=False):
    """Where one test runs, and on what."""

    inside: str  # a name in `Inside`, if it runs only there
    only_outside: bool  # it cannot pass inside, so that is never tried
    conflict: str  # why it must run inside all the same, though it reads a withheld file
    unlike: list[str]  # what it relies on that the kernel has otherwise than the course's cells
    attributes: list[str]  # those of plain data that it asks of an object which is not


class Survey(TypedDict):
    tests: dict[str, Placing]
    written: list[str]  # the course's files that an answer writes, or that a student may replace
