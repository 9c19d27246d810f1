"""The examiners' host: pickled jobs on standard input, marked notebooks on standard output."""

import contextlib
import faulthandler
import gc
import json
import os
import pickle
import shutil
import signal
import sys
import threading
from pathlib import Path

import pandas  # noqa: F401  (imported once here, for the tests and for every kernel)

from courseware.errors import MachineFault, Unmarkable, describe_fault, is_the_machines
from courseware.examining import ordinary
from courseware.examining.examiner import examination
from courseware.examining.marked_notebook import marked_notebook, unmarked_notebook
from courseware.examining.questioning import questions
from courseware.examining.trials import trials
from courseware.files import write_all
from courseware.model.coursework import Json, Way
from courseware.model.job import AskQuestions, Job, MarkNotebook, TryAnswers
from courseware.sandbox import confinement
from courseware.sandbox.connection import Connection
from courseware.sandbox.nursery import Nursery
from courseware.sandbox.watchdog import Stopped, out_of_memory_kills
from courseware.submissions.repair import repair


def main() -> int:
    """Only the forked examiner reads a job, so nothing of one submission can reach the next."""
    unavailable = confinement.why_unavailable()
    for name in [name for name in sys.modules if name.partition(".")[0] == "checks"]:
        del sys.modules[name]  # a notebook must import the one that lies beside it
    gc.freeze()  # or each kernel would copy the libraries just to look for garbage in them
    while os.read(0, 1):
        kills = out_of_memory_kills()
        if (examiner := os.fork()) == 0:
            os._exit(_examine(unavailable))
        if status := os.waitpid(examiner, 0)[1]:
            if out_of_memory_kills() > kills:
                print("The machine ran out of memory. Try fewer --jobs.", file=sys.stderr)
                return 1
            print(f"The examiner {_how_it_ended(status)}.", file=sys.stderr)
            break
        os.write(1, b"\n")  # the reply is whole, and the examiner has gone
    return 0


def _how_it_ended(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    return (
        f"was ended by a signal: {signal.strsignal(-code)}" if code < 0 else f"exited with {code}"
    )


def _examine(unavailable: str | None) -> int:
    with contextlib.ExitStack() as stack:
        try:
            nursery = stack.enter_context(contextlib.closing(Nursery()))
            faulthandler.enable()  # so that a crash leaves a log
            job, home = pickle.load(sys.stdin.buffer)
            threading.Thread(target=_end_with_our_starter, daemon=True).start()
            if unavailable and not job.allow_unconfined:
                raise MachineFault(f"Students' code cannot be confined here: {unavailable}.")
            reply = json.dumps(_mark(job, nursery, None if unavailable else [home, *job.secrets]))
        except (Exception, Stopped) as error:
            if isinstance(error, MachineFault) or is_the_machines(error):
                reply = json.dumps({"machine fault": str(error)})
            else:
                reply = json.dumps({"our fault": describe_fault(error)})
    print(reply, end="", flush=True)
    return 0


def _mark(job: Job, nursery: Nursery, secrets: list[Path] | None) -> Json:
    files = nursery.folder / "files"
    files.mkdir()
    _require_room(job, files)
    try:
        if job.coursework.way is Way.ORDINARY:
            reply = ordinary.mark(job, nursery, files, secrets)
        else:
            reply = _mark_examined(job, Connection(nursery, files, job.limits, secrets), files)
    except Unmarkable as problem:
        reply = unmarked_notebook(job.coursework, str(problem))
    _require_room(job, files)
    return reply


def _mark_examined(job: Job, connection: Connection, files: Path) -> Json:
    coursework, task = job.coursework, job.task
    write_all(files, coursework.files)
    write_all(for_tests := files.with_name("tests"), coursework.files | coursework.withheld)
    for_tests.mkdir(exist_ok=True)
    os.chdir(for_tests)
    sys.path.insert(0, str(files))
    sys.dont_write_bytecode = True
    try:
        if isinstance(task, TryAnswers):
            return {"outcomes": trials(coursework, task, connection)}
        if isinstance(task, AskQuestions):
            return {"questions": questions(coursework, job.pieces, task, connection)}
        assert isinstance(task, MarkNotebook)
        pieces, repairs = repair(coursework, task.pieces)
        findings = examination(coursework, pieces, task.pieces, connection)
    finally:
        connection.reset()
    return marked_notebook(coursework, pieces, findings, job.notes + repairs)


def _require_room(job: Job, folder: Path) -> None:
    if shutil.disk_usage(folder).free < job.limits.scratch_mb * 2**20:
        raise MachineFault(f"The disk that holds {folder.parents[1]} is full.")


def _end_with_our_starter() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    os._exit(main())  # skips a slow and needless unloading of the libraries
