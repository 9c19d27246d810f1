"""A process that forks kernels and clears up after them, even if the examiner is killed.

It is forked before the examiner reads its job, so no kernel inherits a test or a model answer.
"""

import contextlib
import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from courseware.errors import MachineFault
from courseware.sandbox import serving

SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36
LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


class Supervisor:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="courseware-")).resolve()
        self._known: dict[int, psutil.Process] = {}
        self._line, far_end = socket.socketpair()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                _keep_only(far_end)
                _serve(far_end)
            finally:
                remove(self.folder)
                os._exit(0)
        far_end.close()

    def start_kernel(self) -> tuple[socket.socket, psutil.Process]:
        channel, far_end = socket.socketpair()
        with far_end:
            socket.send_fds(self._line, [b"+"], [far_end.fileno()])
        return channel, psutil.Process(self._reply())

    def stop_kernel(self) -> None:
        self._line.sendall(b"-")
        self._reply()

    def processes(self) -> list[psutil.Process]:
        """The kernel and all that it has started."""
        known = {}
        for pid in _descendants(self._pid):
            with contextlib.suppress(psutil.Error):
                known[pid] = self._known.get(pid) or psutil.Process(pid)
        self._known = known
        return list(known.values())

    def close(self) -> None:
        self._line.close()
        os.waitpid(self._pid, 0)

    def _reply(self) -> int:
        if not (reply := self._line.recv(8)):
            raise MachineFault("No kernel could be started.")
        return int.from_bytes(reply)


def remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # a student may leave folders locked or deeply nested
        subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)


def _descendants(ancestor: int) -> list[int]:
    if not LISTS_CHILDREN:
        return [process.pid for process in psutil.Process(ancestor).children(recursive=True)]
    # psutil would read about every process on the machine, ten times a second.
    family = [ancestor]
    for pid in family:  # which grows
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                with contextlib.suppress(OSError):
                    children = Path(f"/proc/{pid}/task/{thread}/children").read_text()
                    family += map(int, children.split())
    return family[1:]


def _serve(line: socket.socket) -> None:
    _prctl(SET_CHILD_SUBREAPER, 1)  # orphans stay our descendants
    while True:
        _, descriptors, _, _ = socket.recv_fds(line, 1, 1)
        if not descriptors:
            return
        with socket.socket(fileno=descriptors[0]) as channel:
            if (pid := os.fork()) == 0:
                try:
                    set_apart(channel)
                    serving.serve(channel)
                finally:
                    os._exit(1)
        try:
            line.sendall(pid.to_bytes(8))
            line.recv(1)  # the order to stop, or the examiner's death
        finally:
            _end(pid)
        line.sendall(bytes(8))


def set_apart(channel: socket.socket) -> None:
    """In a new process: keep only this channel, and end when the parent does."""
    os.setsid()
    _prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    _keep_only(channel)


def _end(kernel_pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(kernel_pid, signal.SIGKILL)
    # Confined processes cannot leave the group, but unconfined ones can.
    while pids := _descendants(os.getpid()):
        for pid in pids:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            ended, _ = os.wait()
            while ended:
                ended, _ = os.waitpid(-1, os.WNOHANG)


def _keep_only(connection: socket.socket) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    os.closerange(3, connection.fileno())
    os.closerange(connection.fileno() + 1, 1024)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
