"""Send jobs to Dask's workers, but only to ones that would mark exactly as this machine does."""

import pickle
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from importlib.metadata import packages_distributions, requires
from typing import Any

from courseware.errors import CourseError, MachineFault
from courseware.model.coursework import Coursework

Versions = dict[str, str]


@contextmanager
def dask_pool(address: str, coursework: Coursework) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise CourseError("--scheduler needs the dask extra: pip install '.[dask]'.") from None
    try:
        client = Client(address, timeout=15)
    except (OSError, ValueError):
        raise CourseError(f"No Dask scheduler answers at {address}.") from None
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise CourseError(f"The Dask cluster at {address} has no workers.")
        cluster = Cluster(client, coursework)
        cluster.require_same_versions()
        try:
            yield cluster, threads
        except KilledWorker as error:
            raise MachineFault(f"Dask's workers keep dying: {error}") from None


class Cluster(Executor):
    """An executor on Dask's workers.

    All that goes to a worker is a nested function or bytes, so that it is sent whole, and means the
    same whatever courseware the worker has.
    """

    def __init__(self, client: Any, coursework: Coursework) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._read = _reader_of_versions(_libraries(coursework))
        self._ours = self._read()

    def require_same_versions(self) -> None:
        lines = []
        for worker, theirs in self._client.run(self._read, on_error="return").items():
            if not isinstance(theirs, dict):
                lines.append(f"{worker} cannot say which versions it has: {theirs!r}")
                continue
            for name, ours in self._ours.items():
                if theirs[name] != ours:
                    lines.append(f"{worker} has {name} {theirs[name]}, and this machine {ours}")
        if lines:
            raise CourseError(
                "These workers could give other marks, so nothing was marked. Stop them, or give "
                "them this machine's versions:\n  " + "\n  ".join(lines)
            )

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        read, ours = self._read, self._ours

        def checked(call: bytes) -> Any:
            if read() != ours:  # it has joined since the start
                raise MachineFault("It went to a new worker, which has other versions.")
            function, arguments = pickle.loads(call)
            return function(*arguments)

        return self._executor.submit(checked, pickle.dumps((function, arguments)))


def _libraries(coursework: Coursework) -> set[str]:
    """The libraries that courseware needs, and those that the coursework imports."""
    needed = [line for line in requires("courseware") or [] if ";" not in line]
    texts = [cell.source for cell in coursework.cells if cell.cell_type == "code"]
    texts += [data.decode(errors="replace") for n, data in coursework.files.items() if ".py" in n]
    imported = re.findall(r"(?m)^\s*(?:from|import) +(\w+)", "\n".join(texts))
    installed = packages_distributions()
    found = {library for module in imported for library in installed.get(module, [])}
    return found | {re.split(r"[^\w.-]", line)[0] for line in needed}


def _reader_of_versions(libraries: set[str]) -> Callable[[], Versions]:
    def read() -> Versions:
        import hashlib
        import sys
        from importlib import metadata, util
        from pathlib import Path

        found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
        for name in sorted({"courseware", *libraries}):
            found[name] = next((d.version for d in metadata.distributions(name=name)), "none")
        # Two checkouts may have one number.
        code, package = hashlib.sha256(), util.find_spec("courseware")
        if package and package.origin:
            for path in sorted(Path(package.origin).parent.rglob("*.py")):
                code.update(path.read_bytes())
        found["courseware"] += f" ({code.hexdigest()[:8]})"
        return found

    return read
