"""Each access is tried on something that the test sets up: first confined, then unconfined."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import courseware
from courseware.errors import CourseError
from courseware.sandbox import confinement
from tests.tiny import FULL, automatic, insert, printed


@pytest.fixture
def bystander():
    """A process that stands in for the marker."""
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={})
    yield process
    process.kill()
    process.communicate()


def test_what_is_refused_when_confined_succeeds_when_not(
    tiny, confined, without_landlock, bystander, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    secret = tmp_path / "home" / "secret"
    secret.parent.mkdir()
    secret.write_text("private")
    other = tiny.root / "submitted/s2/other/other.ipynb"
    other.parent.mkdir(parents=True)
    other.write_text("{}")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(address := f"\0courseware-test-{os.getpid()}")
        unix.listen()
        accesses = [
            f"open('{tiny.root}/source/tiny/tiny.ipynb').read()",
            f"open('{tiny.root}/gradebook.db', 'rb').read()",
            f"open('{other}').read()",
            f"os.listdir('{tiny.root}')",
            f"open('{secret}').read()",
            f"open('{courseware.__file__}').read()",
            f"open('/proc/{bystander.pid}/environ').read()",
            f"os.symlink('{secret}', 'link'); open('link').read()",
            f"subprocess.run(['cat', '{secret}'], check=True)",
            f"open('{tmp_path}/new', 'w').close()",
            f"os.truncate('{secret}', 7)",
            f"os.chmod('{secret}', 0o600)",
            f"os.utime('{secret}')",
            "open(helpers.__file__, 'a').close()",
            f"socket.create_connection({tcp.getsockname()}).close()",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({address!r})",
            f"os.kill({bystander.pid}, signal.SIGCONT)",
            f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))",
            f"os.setpriority(os.PRIO_PROCESS, {bystander.pid}, 19)",
            "subprocess.run(['true'], start_new_session=True)",
        ]
        notebook = tiny.notebook()
        for access in reversed(accesses):
            imports = "import os, resource, signal, socket, subprocess"
            insert(notebook, "load", f"{imports}\nif True:\n    {access}\n    print('done')")
        result = tiny.mark(notebook)
        assert automatic(result) == FULL
        outcomes = dict(zip(accesses, printed(result), strict=True))
        refusals = ("PermissionError", "CalledProcessError", "RuntimeError: Command")
        assert {
            k: v
            for k, v in outcomes.items()
            if not v.startswith(refusals) and "exit status" not in v
        } == {}
        assert not (tmp_path / "new").exists()
        result = without_landlock(lambda: tiny.mark(force=True))
        assert dict(zip(accesses, printed(result))) == dict.fromkeys(accesses, "done")


def test_the_kernel_holds_no_secret_test_or_model_answer(tiny, monkeypatch, cold_examiners):
    monkeypatch.setenv("COURSE_TOKEN", "token-" + "271828")
    search = """
import gc, os, posix, sys
frames, frame = [], sys._getframe()
while frame := frame.f_back:
    frames.append(frame.f_locals)
reachable = gc.get_referents(*gc.get_objects(), *frames, posix.environ)
texts = [str(item) for item in reachable if isinstance(item, (str, bytes))]
for parts in [("token-", "271828"), ("626", "74, 10"), ("model_", "only ="), ("own ", "canary")]:
    print(any("".join(parts) in text for text in texts))"""
    tiny.configure("c.Examiner.cell_seconds = 60")
    notebook = insert(tiny.notebook(), "scheme_why", search)
    insert(notebook, "load", "kept = 'own canary'")
    assert printed(tiny.mark(notebook))[1].split() == ["False", "False", "False", "True"]


def test_honest_code_can_use_its_folder_threads_and_plots(tiny):
    honest = """
import concurrent.futures, tempfile, seaborn, pandas
pandas.DataFrame({"a": [1]}).to_csv("mine.csv")
tempfile.TemporaryFile().write(b"x")
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    print(sum(pool.map(abs, [-1, -2])), pandas.read_csv("mine.csv").shape)
seaborn.kdeplot([1, 2, 4]);"""
    tiny.configure("c.Examiner.cell_seconds = c.Examiner.call_seconds = 30")
    assert printed(tiny.mark(insert(tiny.notebook(), "load", honest))) == ["3 (1, 2)"]
    assert "image/png" in tiny.marked_text()


def test_a_secret_inside_an_allowed_folder_is_carved_out(tmp_path):
    for name in ("a/keep", "a/course/answers", "b"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "shortcut").symlink_to(tmp_path / "a/course")
    allowed = set(confinement._without(tmp_path, [tmp_path / "a/course"]))
    assert allowed == {tmp_path / "a/keep", tmp_path / "b"}


def test_marking_unconfined_needs_an_explicit_choice(tiny, without_landlock, capsys):
    tiny.submit(tiny.notebook())
    without_landlock(tiny.mark)
    assert "running unconfined" in capsys.readouterr().out
    tiny.configure("c.Examiner.allow_unconfined = False")
    with pytest.raises(CourseError, match="cannot be confined here.*--allow-unconfined"):
        without_landlock(tiny.mark)
