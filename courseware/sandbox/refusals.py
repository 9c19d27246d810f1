"""Note what confinement refuses a kernel, even where the code catches the error and goes on.

This protects nothing: it only tells honest code's lost marks from wrong answers. Notes go to a
file, so that those of a child process, or of a kernel that then hangs, still reach the examiner.
"""

import contextlib
import errno
import functools
import importlib
import os
import socket
import stat
import subprocess
import sys
import traceback
from collections.abc import Callable
from os import lstat, write  # bound now, before anything patches `os`
from os import open as open_descriptor
from pathlib import Path
from typing import Any

LOG = "refusals"  # beside the kernels' scratch folders
SYSTEM = ("/proc/", "/sys/", "/etc/", "/usr/local/etc/")
PACKAGES = (
    "To let students' code use a package from PYTHONPATH or an editable install, "
    "name its folder in c.Examiner.readable_folders."
)
ATTRIBUTES = ("chmod", "fchmod", "chown", "lchown", "fchown", "utime")
# By module, the functions that confinement can refuse. Opening a file is watched apart.
WATCHED = {
    "os": """listdir scandir mkdir rmdir remove unlink rename replace link symlink truncate mkfifo
        kill killpg nice setpriority setsid setpgid setpgrp sched_setaffinity memfd_create""",
    "socket": "socketpair getaddrinfo gethostbyname",
    "_multiprocessing": "SemLock",
    "_posixshmem": "shm_open",
}
# These only ask about the machine, or keep a cache, and do as well without.
IN_PASSING = tuple(
    """ctypes.util dateutil.tz getpass importlib.metadata joblib.externals.loky.backend.context
    linecache matplotlib.font_manager mimetypes platform threadpoolctl uuid
    zoneinfo""".split()
)


class Refusals:
    """The examiner's end of the log of refusals."""

    def __init__(self, folder: Path) -> None:
        self._path, self._read = folder / LOG, 0
        self._path.write_bytes(b"")

    def new(self) -> str:
        """The first refusal since this was last asked. It is for markers, never for a student."""
        with open(self._path, "rb") as log:
            log.seek(self._read)
            first = log.readline(300).decode(errors="replace")
            self._read = log.seek(0, os.SEEK_END)
        return "".join(filter(str.isprintable, first))


def referral(refusal: str) -> str:
    advice = f" {PACKAGES}" if refusal.startswith("reading") and ".py" in refusal else ""
    return f"It may need something that confinement refused: {refusal}.{advice}"


class Watcher:
    """The kernel's end of the log. Make it before confinement, and start it after."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = os.path.join(scratch, "")
        self._log = os.open(scratch.parent / LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._is_probing = False

    def start(self) -> None:
        sys.addaudithook(self._audit)
        for name, functions in WATCHED.items():
            for function in functions.split():
                _wrap(importlib.import_module(name), function, self._call)
        for function in ATTRIBUTES:
            _wrap(os, function, self._set_attribute)
        _wrap(os, "stat", self._stat)
        _wrap(os, "system", self._run)
        _wrap(socket.socket, "__init__", self._call)
        _wrap(subprocess.Popen, "__init__", self._call)
        _wrap(subprocess.Popen, "wait", self._run)

    def raised(self, error: BaseException) -> None:
        """Note a refusal from a cell's error, since compiled code is refused out of our sight."""
        if isinstance(error, OSError) and error.errno in (errno.EPERM, errno.EACCES):
            self._write(str(error))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self._is_probing and not isinstance(arguments[0], int):
            with contextlib.suppress(OSError, ValueError):  # it is about to fail by itself
                path, flags = os.fsdecode(arguments[0]), arguments[2]
                if not flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
                    if self._is_unreadable(path):
                        self._note_reading(path)
                elif os.path.isdir(os.path.dirname(path) or ".") and not self._is_own(path):
                    self._note(f"writing {path}")

    def _is_unreadable(self, path: str) -> bool:
        self._is_probing = True
        try:
            if not stat.S_ISFIFO(lstat(path).st_mode):  # its writer would take us for the reader
                os.close(open_descriptor(path, os.O_RDONLY | os.O_NONBLOCK))
        except OSError as error:
            return isinstance(error, PermissionError)
        finally:
            self._is_probing = False
        return False

    def _is_own(self, path: Any) -> bool:
        if isinstance(path, int):
            path = f"/proc/self/fd/{path}"
        return f"{os.fsdecode(os.path.realpath(path))}/".startswith((self._scratch, "/dev/null/"))

    def _call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except socket.gaierror:
            self._note("using the network")
            raise
        except OSError as error:
            # The first Landlock allows no move between folders. shutil then copies instead.
            is_a_move = error.errno == errno.EXDEV and _caller() != "shutil"
            if is_a_move or isinstance(error, PermissionError):
                self._note(f"{function.__qualname__}, with {error}")
            raise

    def _set_attribute(self, function: Any, /, path: Any, *arguments: Any, **keywords: Any) -> None:
        """Pass over a change of a file's mode or dates, which must not fail a copy or unpacking."""
        try:
            function(path, *arguments, **keywords)
        except PermissionError:
            if not isinstance(path, int):  # `touch` relies on hearing that a file is not there
                lstat(path, dir_fd=keywords.get("dir_fd"))
            if _caller() not in ("shutil", "tarfile", "pathlib") or not self._is_own(path):
                self._note(f"{function.__name__} of {path}")
            if not self._is_own(path):
                raise

    def _stat(self, function: Any, /, path: Any, *arguments: Any, **keywords: Any) -> Any:
        """Hide an unreadable system file, since libraries do without one that they cannot see."""
        name = str(path)
        if name.startswith(SYSTEM) and self._is_unreadable(name):
            self._note_reading(name)
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        return function(path, *arguments, **keywords)

    def _run(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """What another program is refused cannot be seen from here, only that it failed."""
        if status := function(*arguments, **keywords):
            command = getattr(arguments[0], "args", arguments[0]) if arguments else ""
            self._note(f"perhaps a step of the command {command!r}, which failed")
        return status

    def _note_reading(self, path: str) -> None:
        if not path.startswith("/sys/"):  # where pandas and others count the processors
            self._note(f"reading {path}", is_about_the_machine=path.startswith(SYSTEM))

    def _note(self, what: str, is_about_the_machine: bool = False) -> None:
        """Log a refusal, unless a library met it in passing, below the student's nearest line."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            module, code = str(frame.f_globals.get("__name__")), frame.f_code
            if module == "__main__" or code.co_filename.startswith(self._scratch):
                break
            if module.startswith(IN_PASSING) or code.co_name in ("_fill_cache", "create_mp_lock"):
                return
            if is_about_the_machine and code.co_name == "<module>":
                return
        self._write(what)

    def _write(self, what: str) -> None:
        line = " ".join(what.replace(self._scratch, "").split())[:200]
        with contextlib.suppress(OSError):
            write(self._log, f"{line}\n".encode(errors="replace"))


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    if not (function := getattr(owner, name, None)):
        return
    if isinstance(owner, type):
        setattr(owner, name, lambda *given, **keywords: wrapper(function, *given, **keywords))
        return
    wrapped = functools.update_wrapper(functools.partial(wrapper, function), function)
    setattr(owner, name, wrapped)
    for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if function in abilities:
            abilities.add(wrapped)


def _caller() -> str:
    return str(sys._getframe(2).f_globals.get("__name__")).partition(".")[0]
