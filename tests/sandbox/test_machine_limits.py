"""What the marking machine lacks is never taken from a student."""

import os
import resource
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from courseware.errors import MachineFault
from courseware.marks.results import State
from courseware.sandbox import watchdog
from courseware.sandbox.channel import Reply
from courseware.sandbox.session import Session
from tests.tiny import FULL, automatic


def test_a_fault_during_a_call_ends_the_test_and_is_the_machines(tiny):
    def request(*_):
        raise MachineFault("The machine ran out of memory.")

    stops, limits = [], tiny.course.settings.limits
    asking = Reply(("use", 0, "__call__", 1))
    outside = SimpleNamespace(exchange=lambda *_: asking, stop=lambda: stops.append(1), seconds=0)
    connection = SimpleNamespace(
        reset=int, request=request, limits=limits, seconds=0, outside=outside
    )
    with pytest.raises(MachineFault, match="out of memory"):
        Session(connection).test_outside(None)
    assert stops, "the test could have caught the fault"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_a_low_ulimit_is_a_fault_for_the_submissions_that_it_touches(tiny, command):
    def lower():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 * 2**20,) * 2)

    tiny.configure("c.Examiner.memory_mb = 4000")
    greedy = {
        "memory": "np.empty(3 * 2**30, bool)",
        "file": "open('f', 'wb').write(bytes(3 << 20))",
    }
    for student, line in {**greedy, "modest": "pass"}.items():
        tiny.submit(tiny.notebook(double=f"def double(x):\n    {line}\n    return 2 * x"), student)
    words, one_thread = [command("courseware"), "mark", "tiny"], {"OPENBLAS_NUM_THREADS": "1"}
    ran = subprocess.run(words, preexec_fn=lower, capture_output=True, env=os.environ | one_thread)
    assert ran.returncode == 3
    assert b"memory: `ulimit -v`" in ran.stdout and b"file: `ulimit -f`" in ran.stdout
    states = {student: result.state for student, result in tiny.results().items()}
    assert states == {"memory": State.STALE, "file": State.STALE, "modest": State.AWAITING}
    tiny.mark()
    assert all(automatic(result) == FULL for result in tiny.results().values())


def test_a_blocked_cell_is_stopped_where_every_process_is_called_running(tiny, monkeypatch):
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    monkeypatch.setattr(watchdog, "STARVED_SECONDS", 0.2)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as blocked:
        process = psutil.Process(blocked.pid)
        dog = watchdog.Watchdog(lambda: [process], process, tiny.course.settings.limits)
        with pytest.raises(watchdog.Stopped, match="stopped after"):
            while True:  # ended by a MachineFault after 100 times the allowance, at the latest
                dog.check(tiny.root / "release", 0.3, 0.3)
                time.sleep(0.02)
