"""Confine this process and its children for good. See docs/confinement.md."""

import ctypes
import errno
import os
import socket
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

SYSTEM_PATHS = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts
    /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /dev/urandom /dev/zero
""".split()

# Landlock governs the contents of files. These calls reach around it, or do so on older kernels.
DENIED_CALLS = {
    "the network": "socket connect bind io_uring_setup",
    "leaving the process group": "setsid setpgid unshare setns",
    "other processes": """
        ptrace process_vm_readv process_vm_writev pidfd_open pidfd_send_signal pidfd_getfd tkill
        setpriority ioprio_set sched_setaffinity sched_setscheduler sched_setparam sched_setattr
        perf_event_open bpf""",
    "the attributes of files": """
        chmod fchmod fchmodat chown fchown lchown fchownat truncate truncate64
        utime utimes futimesat utimensat
        setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr""",
    "what outlives a process or escapes its memory limit": """
        shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
        mq_open mq_unlink add_key request_key keyctl memfd_create""",
}
# fchmodat2, setxattrat, removexattrat and file_setattr, whose names libseccomp may not know yet.
DENIED_NUMBERS = (452, 463, 466, 469)
SIGNAL_CALLS = ("kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
# F_SETOWN and F_SETOWN_EX; FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR.
DENIED_COMMANDS = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902, 0x40086602, 0x401C5820)}
# Before Linux 6.2 Landlock does not govern truncation. It checks an open for reading or for
# writing, but O_TRUNC empties the file even where the open asks for no right to write.
FLAGS_ARGUMENT = {"open": 1, "openat": 2, "open_by_handle_at": 2}
NEITHER_READ_NOR_WRITE = 3
SOCKET_KIND_BITS = 0xF


def why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux"
    import landlockpy

    try:
        if not landlockpy.supported():
            raise OSError
    except OSError:
        return "this Linux kernel does not offer Landlock"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "libseccomp is not installed"
    return None


def confine(
    scratch: Path,
    files: Path,
    secrets: Iterable[Path],
    barred: Iterable[str],
    readable: Iterable[str] = (),
) -> None:
    """Leave Python, `files` and `readable` readable, `scratch` writable, and nothing else."""
    from landlockpy import AccessFS, Ruleset

    hidden = [*secrets, Path(__file__).parents[1], *_other_site_packages()]
    hidden += [Path(folder, "courseware") for folder in _site_packages()]  # it holds the course
    for package in filter(None, map(find_spec, barred)):
        hidden += map(Path, package.submodule_search_locations or [])
    hidden = [path.resolve() for path in hidden]

    read_file = AccessFS.READ_FILE | AccessFS.EXECUTE
    roots = [*_python_paths(), files, *map(Path, readable)]
    with Ruleset() as rules:
        for root in {path.resolve() for path in roots if path.exists()}:
            if root.is_dir():
                rules.allow_path(root, AccessFS.READ_DIR)
            for path in _without(root, hidden):
                rules.allow_path(path, read_file)
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        rules.allow_path(scratch, rules.handled_fs & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
        rules.restrict()
    sys.path = list(filter(_can_be_listed, sys.path))  # some libraries list every one
    _drop_capabilities()
    _filter_calls()


def _can_be_listed(folder: str) -> bool:
    try:
        os.scandir(folder or ".").close()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _python_paths() -> Iterator[Path]:
    yield from map(Path, [*SYSTEM_PATHS, *_site_packages()])
    for prefix in (sys.prefix, sys.base_prefix):
        yield from (Path(prefix, name) for name in ("bin", "lib", "lib64", "pyvenv.cfg"))


def _site_packages() -> list[str]:
    """The folders of installed packages. Others on the path, like a checkout, may hold anything."""
    return [
        folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")
    ]


def _other_site_packages() -> set[Path]:
    """The packages of the Python under a virtual environment, which may include the course."""
    return {Path(sysconfig.get_path("stdlib"), "site-packages")} - set(map(Path, _site_packages()))


def _without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """The parts of a path that are not hidden. Landlock can only allow, so each is named."""
    folder = os.path.join(path, "")  # as text, since `is_relative_to` would slow every start
    inside = [secret for secret in hidden if f"{secret}/".startswith(folder)]
    if not inside:
        yield path
    elif path not in inside:
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, inside)


def _drop_capabilities() -> None:
    """Give up root's capabilities, with which it could lift its own limits."""
    version_3_header, no_capabilities = (ctypes.c_uint32 * 2)(0x20080522, 0), bytes(24)
    if ctypes.CDLL(None, use_errno=True).capset(version_3_header, no_capabilities):
        raise OSError(ctypes.get_errno(), "capabilities could not be dropped")


def _filter_calls() -> None:
    from pyseccomp import ALLOW, ERRNO, MASKED_EQ, NE, Arg, SyscallFilter

    calls, deny = SyscallFilter(ALLOW), ERRNO(errno.EPERM)
    for call in [*" ".join(DENIED_CALLS.values()).split(), *DENIED_NUMBERS]:
        calls.add_rule(deny, call)
    for name in SIGNAL_CALLS:
        calls.add_rule(deny, name, Arg(0, NE, os.getpid()))
    # asyncio needs a pair of streams, which reach only each other. Datagrams can be sent anywhere.
    calls.add_rule(deny, "socketpair", Arg(0, NE, socket.AF_UNIX))
    for kind in set(range(SOCKET_KIND_BITS + 1)) - {socket.SOCK_STREAM}:
        calls.add_rule(deny, "socketpair", Arg(1, MASKED_EQ, SOCKET_KIND_BITS, kind))
    calls.add_rule(deny, "prlimit64", Arg(0, NE, 0))
    for name, commands in DENIED_COMMANDS.items():
        for command in commands:
            calls.add_rule(deny, name, Arg(1, MASKED_EQ, 0xFFFFFFFF, command))
    for name, index in FLAGS_ARGUMENT.items():
        for mode in (os.O_RDONLY, NEITHER_READ_NOR_WRITE):
            flags = Arg(index, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC)
            calls.add_rule(deny, name, flags)
    calls.add_rule(ERRNO(errno.ENOSYS), "openat2")  # its flags lie where no filter can read them
    calls.load()
