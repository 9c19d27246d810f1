"""Run a notebook's model answers in a fresh process, to learn what they give and what they open.

This is the lecturer's own code, so it is not confined.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from courseware import files
from courseware.errors import CourseError

RECORD = "__like_model__"  # a cell calls RECORD(site, ...) to have an example recorded


@dataclass(frozen=True)
class ModelCell:
    source: str
    hidden_lines: Collection[int] = ()  # counted from 1
    is_answer: bool = False


@dataclass(frozen=True)
class Case:
    """A hidden variation of an example, as code."""

    changes: str  # a dict of the arguments that differ, by position or keyword
    result: str


@dataclass
class Example:
    """What the model answer gave for one use of `like_model`."""

    site: int
    options: dict[str, Any]  # of `leeway.fitted`, where they are set
    variable: str = ""  # its name, if this is not a call
    problem: str = ""
    result: str = ""  # as code
    form: str = ""  # of a variable: its kind and shape, as code
    is_plot: bool = False
    is_table: bool = False
    has_nan: bool = False
    unprintable: list[int | str] = field(default_factory=list)  # arguments to show by their code
    may_vary: bool = False
    cases: list[Case] = field(default_factory=list)


@dataclass
class ModelResults:
    examples: list[Example] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)  # by the cell's index
    opened: set[str] = field(default_factory=set)  # by an answer, or with no hidden test running
    opened_by_hidden_tests: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class ModelJob:
    cells: list[ModelCell]
    cell_seconds: float
    varies: bool = False  # whether examples get their variations


def run(task: ModelJob, support_files: Mapping[str, bytes], hash_seed: int = 0) -> ModelResults:
    with tempfile.TemporaryDirectory() as scratch:
        folder, exchange = Path(scratch, "work"), Path(scratch, "exchange")
        folder.mkdir()
        files.write_all(folder, support_files)
        exchange.write_bytes(pickle.dumps(task))
        ended = subprocess.run(
            [sys.executable, "-P", "-m", __name__, exchange],
            cwd=folder,
            env={**os.environ, "MPLBACKEND": "agg", "PYTHONHASHSEED": str(hash_seed)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if not isinstance(findings := pickle.loads(exchange.read_bytes()), ModelResults):
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CourseError(f"The model answers ended Python itself. {cause}".strip())
        return findings
