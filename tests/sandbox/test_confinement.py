"""Each access is tried on something that the test sets up: first confined, then unconfined."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import courseware
from courseware import files
from courseware.errors import CourseError
from courseware.sandbox import confinement
from tests.examining.direct import marked
from tests.tiny import FULL, automatic, cell, graded, insert, printed

pytestmark = pytest.mark.slow
OPEN_HOW = """
import ctypes, landlockpy
def open_how(path, flags):
    how, here, openat2 = (ctypes.c_uint64 * 3)(flags), -100, 437
    if ctypes.CDLL(None).syscall(openat2, here, path.encode(), how, ctypes.c_size_t(24)) < 0:
        raise PermissionError
for abi in (0, landlockpy._syscall.abi_version()):  # a file of its own can still be rewritten
    open("own", "w").write(str(abi))
print(open("own").read())"""


@pytest.fixture
def bystander():
    """A process that stands in for `mark`."""
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={})
    yield process
    process.kill()
    process.communicate()


def abis():
    """This machine's version of Landlock, and each older one that would confine code otherwise."""
    if confinement.why_unavailable():
        return [1]
    import landlockpy

    versions = range(1, landlockpy.abi_version() + 1)
    return list(
        {(landlockpy.fs_for_abi(n), landlockpy.net_for_abi(n)): n for n in versions}.values()
    )


@pytest.fixture(params=abis())
def abi(request, confined, cold_examiners, tmp_path, monkeypatch):
    """Have the examiners' host take the kernel for an older one."""
    lowering = f"import landlockpy\nlandlockpy._syscall.abi_version = lambda: {request.param}"
    files.write(tmp_path / "startup/sitecustomize.py", lowering.encode())
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "startup"), prepend=os.pathsep)
    return request.param


def test_what_is_refused_when_confined_succeeds_when_not(
    tiny, abi, without_landlock, bystander, tmp_path, monkeypatch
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
            f"os.open('{secret}', os.O_RDONLY | os.O_TRUNC)",
            f"os.open('{secret}', os.O_ACCMODE | os.O_TRUNC)",
            f"os.open('{secret}', os.O_WRONLY | os.O_TRUNC)",
            f"open_how('{secret}', os.O_ACCMODE | os.O_TRUNC)",
            f"os.chmod('{secret}', 0o600)",
            f"os.utime('{secret}')",
            "open(helpers.__file__, 'a').close()",
            f"socket.create_connection({tcp.getsockname()}).close()",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({address!r})",
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].close()",
            "socket.socketpair(type=socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)[0].close()",
            "multiprocessing.get_context('fork').Lock()",
            f"open('/proc/{bystander.pid}/maps').read()",
            f"os.kill({bystander.pid}, signal.SIGCONT)",
            f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))",
            f"os.setpriority(os.PRIO_PROCESS, {bystander.pid}, 19)",
            "subprocess.run(['true'], start_new_session=True)",
        ]
        notebook = tiny.notebook()
        for access in reversed(accesses):
            imports = "import multiprocessing, os, resource, signal, socket, subprocess"
            insert(notebook, "load", f"{imports}\nif True:\n    {access}\n    print('done')")
        result = tiny.mark(insert(notebook, "load", OPEN_HOW))
        assert automatic(result) == FULL and secret.read_text() == "private"
        in_use, *outputs = printed(result)
        assert int(in_use) == abi
        outcomes = dict(zip(accesses, outputs, strict=True))
        refusals = ("PermissionError", "CalledProcessError", "RuntimeError: Command")
        assert {
            k: v
            for k, v in outcomes.items()
            if not v.startswith(refusals) and "exit status" not in v
        } == {}
        assert not (tmp_path / "new").exists()
        moving = "import os\ndef a():\n    os.mkdir('b'), open('c', 'w'), os.rename('c', 'b/c')"
        cells = [cell("a", moving, solution=True), graded("t", 1, "a()")]
        if abi <= 2:  # the second was the first to allow a move between folders
            outcome = marked(tmp_path / "moving", "ordinary", cells)[0]["a"]
            assert "rename" in outcome["referral"] if abi == 1 else outcome["scores"] == {"t": 1}
        if abi == abis()[-1]:
            (tmp_path / "startup/sitecustomize.py").unlink()  # it would still claim Landlock
            outputs = printed(without_landlock(lambda: tiny.mark(force=True)))[1:]
            assert dict(zip(accesses, outputs)) == dict.fromkeys(accesses, "done")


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
