"""The examiners' host: pickled jobs on standard input, marked notebooks on standard output."""

import gc
import json
import os
import pickle
import shutil
import sys
import threading
from pathlib import Path

import pandas  # noqa: F401  (imported once here, for the tests and for every kernel)

from courseware.errors import MachineFault, Unmarkable
from courseware.examining import ordinary
from courseware.examining.examined.examiner import Examination
from courseware.examining.examined.trials import trials
from courseware.examining.job import Job
from courseware.examining.marked_notebook import marked_notebook, unmarked_notebook
from courseware.model.coursework import Json, Way
from courseware.sandbox import confinement
from courseware.sandbox.connection import Connection
from courseware.sandbox.nursery import Nursery
from courseware.submissions.repair import repair


def main() -> None:
    """Only the forked examiner reads a job, so nothing of one submission can reach the next."""
    unavailable = confinement.why_unavailable()
    gc.freeze()  # or each kernel would copy the libraries just to look for garbage in them
    while os.read(0, 1):
        if (examiner := os.fork()) == 0:
            os._exit(_examine(unavailable))
        if os.waitpid(examiner, 0)[1]:
            return
        os.write(1, b"\n")  # the reply is whole, and the examiner has gone


def _examine(unavailable: str | None) -> int:
    nursery = Nursery()
    try:
        job, home = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_the_marker, daemon=True).start()
        if unavailable and not job.allow_unconfined:
            raise MachineFault(f"Students' code cannot be confined here: {unavailable}.")
        notebook = _mark(job, nursery, None if unavailable else [home, *job.secrets])
    except MachineFault as fault:
        print(fault, file=sys.stderr)
        return 1
    finally:
        nursery.close()
    print(json.dumps(notebook), end="", flush=True)
    return 0


def _mark(job: Job, nursery: Nursery, secrets: list[Path] | None) -> Json:
    files = nursery.folder / "files"
    files.mkdir()
    if job.coursework.way is Way.ORDINARY:
        _require_room(job, files)
        notebook = ordinary.mark(job, nursery, files, secrets)
        _require_room(job, files)
        return notebook
    for name, data in job.coursework.files.items():
        (files / name).parent.mkdir(parents=True, exist_ok=True)
        (files / name).write_bytes(data)
    os.chdir(files)
    sys.path.insert(0, str(files))
    sys.dont_write_bytecode = True

    pieces, repairs = repair(job.coursework, job.pieces)
    _require_room(job, files)
    try:
        connection = Connection(nursery, files, job.limits, secrets)
        if job.trial:
            return {"outcomes": trials(job.coursework, *job.trial, connection)}
        findings = Examination(job.coursework, pieces, connection).run()
        connection.reset()
    except Unmarkable as problem:
        return unmarked_notebook(job.coursework, str(problem))
    _require_room(job, files)
    return marked_notebook(job.coursework, pieces, findings, job.notes + repairs)


def _require_room(job: Job, folder: Path) -> None:
    if shutil.disk_usage(folder).free < job.limits.scratch_mb * 2**20:
        raise MachineFault(f"The disk that holds {folder.parents[1]} is full.")


def _end_with_the_marker() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
    os._exit(0)  # skips a slow and needless unloading of the libraries
