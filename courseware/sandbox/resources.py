"""Put the course's limits on a kernel, and notice where the machine's own are lower."""

import contextlib
import re
import resource

import psutil

from courseware.errors import MachineFault
from courseware.settings import Limits

CRASH = "It crashed Python, or made it exit."
OUT_OF_MEMORY = rf"MemoryError|ImportError|SystemError|allocate memory|start new thread|{CRASH}"
# By the flag of `ulimit` that sets each, with the errors that reaching it can cause.
SYMPTOMS = {
    "-v": (resource.RLIMIT_AS, OUT_OF_MEMORY),
    "-d": (resource.RLIMIT_DATA, OUT_OF_MEMORY),
    "-f": (resource.RLIMIT_FSIZE, rf"File too large|requested and \d+ written|{CRASH}"),
    "-n": (resource.RLIMIT_NOFILE, "Too many open files"),
    "-t": (resource.RLIMIT_CPU, CRASH),
}


def impose(limits: Limits) -> list[str]:
    """Return the flags of the limits that this machine holds below the course's."""
    memory = psutil.Process().memory_info().vms + limits.memory_mb * 2**20
    wanted = {"-v": memory, "-d": memory, "-f": limits.scratch_mb * 2**20, "-n": 64}
    wanted["-t"] = int(limits.submission_seconds + 2 * limits.cell_seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    lower = []
    for flag, (kind, _) in SYMPTOMS.items():
        _, ceiling = resource.getrlimit(kind)
        if ceiling != resource.RLIM_INFINITY and ceiling < wanted[flag]:
            lower.append(flag)
        limit = ceiling if flag in lower else wanted[flag]
        with contextlib.suppress(ValueError):  # macOS does not enforce those on memory
            resource.setrlimit(kind, (limit, limit))
    return lower


def require_full_limits(lower: list[str], error: str) -> None:
    """Blame the machine if one of its lower limits may have caused this error."""
    for flag in lower:
        _, symptoms = SYMPTOMS[flag]
        if re.search(symptoms, error):
            raise MachineFault(f"`ulimit {flag}` is below the course's limit here. Raise it.")
