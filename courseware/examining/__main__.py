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
from courseware.examining.examiner import mark
from courseware.examining.marked_notebook import unmarked_notebook
from courseware.examining.questioning import questions
from courseware.examining.trials import trials
from courseware.examining.workplace import connect
from courseware.model import statements
from courseware.model.coursework import Json
from courseware.model.job import Job
from courseware.sandbox import confinement
from courseware.sandbox.supervisor import Supervisor
from courseware.sandbox.watchdog import Stopped, out_of_memory_kills
from courseware.submissions.repair import repair


def main() -> int:
    """Fork an examiner for each job. Only it reads the job, so none can reach the next."""
    unavailable = confinement.why_unavailable()
    for name in [name for name in sys.modules if name.partition(".")[0] == "checks"]:
        del sys.modules[name]  # a notebook must import the one that lies beside it
    gc.freeze()  # or each kernel would copy the libraries just to look for garbage in them
    while os.read(0, 1):
        kills = out_of_memory_kills()
        if (examiner := os.fork()) == 0:
            os._exit(_examine(unavailable))
        _, status = os.waitpid(examiner, 0)
        if status:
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
            supervisor = stack.enter_context(contextlib.closing(Supervisor()))
            faulthandler.enable()  # so that a crash leaves a log
            job, home, split_cells = pickle.load(sys.stdin.buffer)
            statements.KNOWN.update(split_cells)
            threading.Thread(target=_end_with_our_starter, daemon=True).start()
            if unavailable and not job.allow_unconfined:
                raise MachineFault(f"Students' code cannot be confined here: {unavailable}.")
            reply = json.dumps(
                _mark(job, supervisor, None if unavailable else [home, *job.secrets])
            )
        except (Exception, Stopped) as error:
            if isinstance(error, MachineFault) or is_the_machines(error):
                reply = json.dumps({"machine fault": str(error)})
            else:
                reply = json.dumps({"our fault": describe_fault(error)})
    print(reply, end="", flush=True)
    return 0


def _mark(job: Job, supervisor: Supervisor, secrets: list[Path] | None) -> Json:
    coursework = job.coursework
    _require_room(job, supervisor.folder)
    connection = connect(job, supervisor, secrets)
    try:
        if job.trying:
            reply: Json = {"outcomes": trials(job, job.trying, connection)}
        elif job.asking:
            each = (repair(coursework, n, job.submitted(n) or []) for n in coursework.notebooks)
            pieces = [piece for repaired in each for piece in repaired.pieces]
            reply = {"questions": questions(coursework, pieces, job.asking, connection)}
        else:
            reply = mark(job, connection)
    except Unmarkable as problem:
        reply = unmarked_notebook(coursework, str(problem))
    finally:
        connection.reset()
        connection.outside.stop()
    _require_room(job, supervisor.folder)
    return reply


def _require_room(job: Job, folder: Path) -> None:
    if shutil.disk_usage(folder).free < job.limits.scratch_mb * 2**20:
        raise MachineFault(f"The disk that holds {folder.parent} is full.")


def _end_with_our_starter() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    os._exit(main())  # skips a slow and needless unloading of the libraries
