"""Inside the kernel: let parallel code give its results, with no other process at work.

Real pools need signals and /dev/shm, which confinement refuses, and would not survive the copying
of a kernel. These do each task at once, confined or not, so that marks are the same both ways.
"""

import asyncio
import concurrent.futures.process
import copy
import inspect
import multiprocessing.pool
import os
import pickle
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Executor, Future
from types import CodeType
from typing import Any

from IPython.core.async_helpers import get_asyncio_loop

Task = Callable[..., Any]
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def make_serial() -> None:
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"), JOBLIB_MULTIPROCESSING="0")
    vars(multiprocessing.pool).update(Pool=Pool, ThreadPool=ThreadPool)
    for module in (concurrent.futures, concurrent.futures.process):
        vars(module).update(ProcessPoolExecutor=ProcessPoolExecutor)
    # In Jupyter a loop is always running, so a task can be made above the line that awaits it.
    asyncio.set_event_loop(get_asyncio_loop())
    vars(asyncio).update(create_task=_create_task)


def evaluate(code: CodeType, names: dict[str, Any]) -> Any:
    """Run a statement, which may have `await` outside any function."""
    value = eval(code, names)
    awaits = code.co_flags & inspect.CO_COROUTINE
    return get_asyncio_loop().run_until_complete(value) if awaits else value


def _create_task(coro: Coroutine[Any, Any, Any], **options: Any) -> asyncio.Task[Any]:
    return get_asyncio_loop().create_task(coro, **options)


def _as_a_worker(task: Task, /, *arguments: Any, **keywords: Any) -> Any:
    """Call a task as another process would: on copies, and never a lambda or inner function."""
    if getattr(task, "__module__", "") == "__main__" and "<" in getattr(task, "__qualname__", ""):
        pickle.dumps(task)
    task, arguments, keywords = copy.deepcopy((task, arguments, keywords))
    return copy.deepcopy(task(*arguments, **keywords))


class _Done(Future[Any]):
    """A finished task, as either kind of pool gives one."""

    def __init__(self, work: Task, callback: Task | None = None, on_error: Task | None = None):
        super().__init__()
        try:
            self.set_result(work())
        except Exception as error:
            self.set_exception(error)
        if call := callback if self.successful() else on_error:
            call(self.exception() or self.result())

    get, ready = Future.result, Future.done

    def wait(self, timeout: float | None = None) -> None:
        pass

    def successful(self) -> bool:
        return not self.exception()


class ProcessPoolExecutor(Executor):
    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: Task | None = None,
        initargs: Iterable[Any] = (),
        **options: object,
    ) -> None:
        self._max_workers = Pool(max_workers, initializer, initargs)._processes

    def submit(self, task: Task, /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return _Done(lambda: _as_a_worker(task, *arguments, **keywords))


class Pool:
    def __init__(
        self,
        processes: int | None = None,
        initializer: Task | None = None,
        initargs: Iterable[Any] = (),
        *more: object,
        **options: object,
    ) -> None:
        if processes is not None and processes < 1:
            raise ValueError("Number of processes must be at least 1")
        self._processes = processes or os.cpu_count()
        if initializer:
            initializer(*initargs)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    close = terminate = join = __exit__

    def apply(self, func: Task, args: Iterable[Any] = (), kwds: Any = None) -> Any:
        return _as_a_worker(func, *args, **kwds or {})

    def starmap(self, func: Task, iterable: Iterable[Any], chunksize: object = None) -> list[Any]:
        return [self.apply(func, arguments) for arguments in iterable]

    def map(self, func: Task, iterable: Iterable[Any], chunksize: object = None) -> list[Any]:
        return self.starmap(func, zip(iterable))

    def imap(self, func: Task, iterable: Iterable[Any], chunksize: object = None) -> Iterator[Any]:
        return (self.apply(func, [item]) for item in iterable)

    imap_unordered = imap

    def apply_async(
        self,
        func: Task,
        args: Iterable[Any] = (),
        kwds: Any = None,
        callback: Task | None = None,
        error_callback: Task | None = None,
    ) -> _Done:
        return _Done(lambda: self.apply(func, args, kwds), callback, error_callback)

    def starmap_async(
        self,
        func: Task,
        iterable: Iterable[Any],
        chunksize: object = None,
        callback: Task | None = None,
        error_callback: Task | None = None,
    ) -> _Done:
        return _Done(lambda: self.starmap(func, iterable), callback, error_callback)

    def map_async(self, func: Task, iterable: Iterable[Any], *more: Any, **options: Any) -> _Done:
        return self.starmap_async(func, zip(iterable), *more, **options)


class ThreadPool(Pool):
    def apply(self, func: Task, args: Iterable[Any] = (), kwds: Any = None) -> Any:
        return func(*args, **kwds or {})
