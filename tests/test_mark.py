"""Marking a cohort: one result by every route, nothing twice, and nothing lost."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from courseware import cli
from courseware.course import past_builds
from courseware.examining import hosts, pool
from courseware.marks.results import State
from tests.tiny import FULL, automatic, insert

WRONG = "def double(x):\n    return 3 * x"


def submit_cohort(tiny, pause=0.0):
    copied = tiny.notebook()
    copied["cells"] *= 2
    notebooks = [
        tiny.notebook(),
        tiny.notebook(double=WRONG),
        copied,
        tiny.notebook(double_sum=None),
    ]
    for number, notebook in enumerate(notebooks):
        tiny.submit(insert(notebook, "load", f"import time\ntime.sleep({pause})"), f"s{number}")
    return {"s0": 12, "s1": 9, "s2": 12, "s3": 8}


def totals(tiny):
    return {name: r.total for name, r in tiny.results().items() if r.state is not State.STALE}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def running(processes):
    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_running, processes))


def family_once_a_kernel_runs(pid):
    """Below `mark` come a host, an examiner, a supervisor and then a kernel, in its own folder."""
    try:
        family = psutil.Process(pid).children(recursive=True)
        kernels = [p for p in family if pid in [older.pid for older in p.parents()[3:4]]]
        return family if any(p.cwd() != p.parent().cwd() for p in kernels) else None
    except (psutil.Error, AttributeError):
        return None


@pytest.mark.slow
def test_every_route_and_number_of_jobs_gives_the_same_marks(tiny, command):
    expected = submit_cohort(tiny)
    tiny.submit(tiny.notebook(), "two")
    tiny.submit(tiny.notebook(double=WRONG), "two", "other version.ipynb")
    tiny.mark(jobs=1)
    first = {name: result.record for name, result in tiny.results().items()}
    assert totals(tiny) == expected | {"two": 0} and first["two"]["problem"]
    tiny.enter(why=2, picture=0, comment="Fine.")
    tiny.mark(jobs=3, force=True)
    assert {name: result.record for name, result in tiny.results().items()} == first
    shutil.rmtree(tiny.root / "autograded")
    subprocess.run([command("nbgrader"), "autograde", "tiny"], check=True)
    assert {name: result.record for name, result in tiny.results().items()} == first
    result = tiny.results()["s1"]
    assert (result.total, result.state, result.comments) == (11, State.COMPLETE, {"why": "Fine."})

    subprocess.run([command("nbgrader"), "generate_feedback", "tiny", "--student=s1"], check=True)
    page = (tiny.root / "feedback/s1/tiny/tiny.html").read_text("utf-8")
    assert "Fine." in page and "31337" not in page and "Secret scheme" not in page


@pytest.mark.slow
def test_only_what_changed_is_marked_again(tiny, capsys):
    def counts(**options):
        capsys.readouterr()
        tiny.mark(**options)
        return capsys.readouterr().out.split("\n")[0]

    tiny.submit(tiny.notebook(), "s2")
    tiny.mark(tiny.notebook())
    assert counts() == "tiny: 0 to mark, 2 unchanged."
    tiny.submit(tiny.notebook(double=WRONG))
    assert counts() == "tiny: 1 to mark, 1 unchanged."
    tiny.configure("c.Examiner.call_seconds = 1.5")
    assert counts() == counts(force=True) == "tiny: 2 to mark, 0 unchanged."


@pytest.mark.slow
def test_a_persons_mark_is_flagged_only_when_its_answer_changes(tiny):
    tiny.mark(tiny.notebook())
    tiny.enter(why=5, test_double_sum=1)
    result = tiny.mark(tiny.notebook(double=WRONG))
    assert (result.state, result.total) == (State.COMPLETE, 11)
    result = tiny.mark(tiny.notebook(why="Something else."))
    assert (result.awaiting, result.scores["why"]) == ({"why"}, 5)
    assert tiny.mark(force=True).awaiting == {"why"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_killed_run_leaves_nothing_behind_and_carries_on(tiny, command, tmp_path, how):
    expected, scratch = submit_cohort(tiny, pause=1), tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [command("courseware"), "mark", "tiny", "--jobs=1"],
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        next(line for line in run.stdout if line.startswith(b"[1/4]"))
        family = wait_until(lambda: family_once_a_kernel_runs(run.pid))
        run.send_signal(how)
        assert run.wait() == (130 if how == signal.SIGINT else -9)
    wait_until(lambda: not running(family))
    assert list(scratch.iterdir()) == []
    assert totals(tiny) and totals(tiny).items() < expected.items()
    tiny.mark()
    assert totals(tiny) == expected


@pytest.mark.slow
def test_a_stalled_machine_costs_no_marks(tiny, command):
    """`mark` and all under it are frozen for longer than any limit."""
    tiny.submit(
        tiny.notebook(
            double_sum="import time\ntime.sleep(0.5)\ndouble_sum = lambda x: sum(double(x))"
        )
    )
    with subprocess.Popen([command("courseware"), "mark", "tiny"]) as run:
        family = wait_until(lambda: family_once_a_kernel_runs(run.pid))
        time.sleep(0.4)
        for process in running(family):
            process.suspend()
        time.sleep(3)
        for process in running(family):
            process.resume()
    assert automatic(tiny.results()["s1"]) == FULL


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
@pytest.mark.slow
def test_time_spent_waiting_for_a_processor_is_not_charged(tiny):
    tiny.configure("c.Examiner.cell_seconds = 1\nc.Examiner.call_seconds = 0.5")
    work = """
import threading, time
def spin():
    end = time.process_time() + 0.3
    while time.process_time() < end: 0
if True:
    spin()
    (thread := threading.Thread(target=spin)).start()
    thread.join()
    print(7)"""
    tiny.submit(insert(tiny.notebook(), "load", work))
    tiny.mark()  # which leaves a host, so that the rivals need not wait for one to start
    cores = os.sched_getaffinity(0)
    spin = [sys.executable, "-c", "for _ in range(10**10): pass"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(3)]
    examiners = [host.process for host in hosts._hosts]
    try:
        for process in rivals + examiners:
            os.sched_setaffinity(process.pid, {min(cores)})
        assert automatic(tiny.mark(force=True)) == FULL and '["7\\n"]' in tiny.marked_text()
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
        for host in examiners:
            os.sched_setaffinity(host.pid, cores)


@pytest.mark.parametrize("fault", ["no kernel", "full disk", "locked gradebook"])
@pytest.mark.slow
def test_a_fault_of_the_machine_is_reported_and_is_no_mark(
    tiny, fault, monkeypatch, capsys, cold_examiners
):
    tiny.submit(tiny.notebook())
    lock = sqlite3.connect(tiny.root / "gradebook.db")
    if fault == "no kernel":
        monkeypatch.setattr(sys, "executable", str(tiny.root / "no-python"))
    elif fault == "full disk":
        tiny.configure("c.Examiner.scratch_mb = 10**12")
    else:
        monkeypatch.setattr(past_builds, "LOCK_SECONDS", 0.1)
        lock.execute("BEGIN EXCLUSIVE")
    assert cli.main(["mark", "tiny"]) == 3
    lock.close()
    said = "".join(capsys.readouterr())
    cause = {"no kernel": "could not run", "full disk": "is full"}.get(fault, "database is locked")
    assert cause in said and "fault of the machine" in said
    assert tiny.results()["s1"].state is State.STALE


@pytest.mark.slow
def test_endless_cells_in_all_go_to_a_person(tiny):
    tiny.configure("c.Examiner.submission_seconds = c.Examiner.cell_seconds = 1")
    result = tiny.mark(insert(tiny.notebook(), "load", "while True: pass"))
    assert result.state is State.UNREADABLE and "over 1 seconds" in result.record["problem"]


def test_jobs_fit_in_memory():
    assert pool.local_jobs(3, memory_mb=1) == 3 and pool.local_jobs(3, memory_mb=10**9) == 1


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_marks(tiny, command, tmp_path):
    from distributed import Client

    expected, file = submit_cohort(tiny, pause=1), tmp_path / "scheduler.json"
    common = ["--scheduler-file", str(file), "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2]
    cluster = [subprocess.Popen([command("dask"), *c, *common], cwd=tmp_path) for c in commands]
    try:
        with Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        with subprocess.Popen(
            [command("courseware"), "mark", "tiny", "--scheduler", address]
        ) as run:
            family = wait_until(lambda: family_once_a_kernel_runs(cluster[1].pid))
            cluster[1].kill()
        assert run.returncode == 0
        wait_until(lambda: not running(family))
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert totals(tiny) == expected
