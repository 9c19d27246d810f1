"""Lay out a job's files, for the kernel and for the tests, and connect to both."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from courseware import files
from courseware.model.coursework import Json
from courseware.model.job import Job
from courseware.model.pieces import Piece
from courseware.sandbox.connection import Connection
from courseware.sandbox.kernel import Setting
from courseware.sandbox.outside import Outside
from courseware.sandbox.supervisor import Supervisor

MAX_COPIED = 50 * 2**20  # a larger file or folder of the course's is linked to, and read-only
SMALLEST_FILE = 50 * 2**10  # so that a great many small ones count as large


def connect(job: Job, supervisor: Supervisor, secrets: list[Path] | None) -> Connection:
    """Connect to a kernel and the tests. No student's file is where the tests can import it."""
    coursework, own = job.coursework, job.own_files
    sizes = Counter[str]()
    for path, data in coursework.files.items():
        sizes[_top(path)] += max(len(data), SMALLEST_FILE)
    large = {top for top in sizes if sizes[top] > MAX_COPIED} - set(map(_top, own))
    if coursework.is_conventional:
        large = set(sizes)
    (linked := supervisor.folder / "files").mkdir()
    files.write_all(linked, {p: data for p, data in coursework.files.items() if _top(p) in large})
    small = {path: data for path, data in coursework.files.items() if _top(path) not in large}

    copied: dict[str, bytes] = {}
    if not coursework.is_conventional:  # one notebook may `%run` another
        handed_in = {name: job.submitted(name) for name in coursework.notebooks}
        copied = small | {f"{n}.ipynb": _notebook(p) for n, p in handed_in.items() if p} | own
    room = job.limits.scratch_mb + sum(map(len, copied.values())) // 2**20
    limits = replace(job.limits, scratch_mb=room)
    setting = Setting(limits, linked, secrets, coursework.is_conventional, copied)

    shared = set(map(_top, coursework.withheld))  # a folder that cannot be just a link
    for_tests = small | {
        path: data for path, data in coursework.files.items() if _top(path) in shared
    }
    outside = Outside(supervisor.folder / "tests", setting, for_tests | coursework.withheld)
    outside.withdraw(coursework.survey["written"] if coursework.survey else coursework.editable)
    return Connection(supervisor, setting, outside)


def _top(path: str) -> str:
    return path.split("/")[0]


def _notebook(pieces: list[Piece]) -> bytes:
    blank: Json = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"source": piece.source} for piece in pieces if piece.cell_type == "code"]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
