"""A *probe* is one thing that a test asks of an answer, kept so that it can be asked again.

It is a call of a function, all that one test does with a class, or the reading of some variables.
"""

import contextlib
import functools
import inspect
import mmap
import pickle
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import cloudpickle

ROOM = 16 * 2**20  # for the calls of one test


class Made(NamedTuple):
    """Stands for the object that an earlier step of the probe gave."""

    step: int


class ProbeStep(NamedTuple):
    name: str
    arguments: tuple[Any, ...] | None = None  # None if the name is only read
    keywords: dict[str, Any] = {}
    owner: Made | None = None  # None for one of the notebook's names
    works_in_place: bool = False  # it returns nothing, so its arguments are its result


class Probe(NamedTuple):
    steps: list[ProbeStep]
    inputs: dict[str, Any] = {}  # the notebook's variables that the answer reads

    def ask(self, names: dict[str, Any]) -> Any:
        results: list[Any] = []
        for step in self.steps:
            if step.owner:
                result = getattr(results[step.owner.step], step.name)
            else:
                result = names[step.name]
            if step.arguments is not None:
                given = [results[a.step] if isinstance(a, Made) else a for a in step.arguments]
                result = result(*given, **step.keywords)
                result = given if step.works_in_place and result is None else result
            results.append(list(islice(result, 50)) if isinstance(result, Iterator) else result)
        return results[0] if len(results) == 1 else tuple(results)


class Recorder:
    """Notes a test's calls in memory that is shared with the copy of the kernel that it tests."""

    def __init__(self) -> None:
        self._memory, self._is_busy = mmap.mmap(-1, ROOM), False
        self._classes: list[type] = []
        self._results: list[Any] = []  # of the steps that concern objects

    def watch(self, names: dict[str, Any], wanted: list[str]) -> None:
        for name in wanted:
            if isinstance(found := names.get(name), type):
                self._watch_class(found)
            elif callable(found):
                names[name] = self._noting(name, found)

    def probes(self) -> list[Probe]:
        calls, with_objects = list[ProbeStep](), list[ProbeStep]()
        self._memory.seek(0)
        with contextlib.suppress(Exception):  # the end, or an argument that cannot be made again
            while True:
                has_objects, works_in_place, pickled = pickle.load(self._memory)
                step = pickle.loads(pickled)._replace(works_in_place=works_in_place)
                (with_objects if has_objects else calls).append(step)
        return [Probe(steps) for steps in [*([call] for call in calls), with_objects] if steps]

    def _watch_class(self, kind: Any) -> None:
        def read(owner: Any, name: str) -> Any:
            if name.startswith("_") or inspect.isroutine(getattr(kind, name, None)):
                return object.__getattribute__(owner, name)
            step = ProbeStep(name, owner=self._made(owner))
            return self._carried_out(step, lambda: object.__getattribute__(owner, name))

        self._classes.append(kind)
        methods = {name: m for name, m in inspect.getmembers(kind) if inspect.isfunction(m)}
        for name, method in {"__init__": kind.__init__, **methods}.items():
            if not isinstance(inspect.getattr_static(kind, name), staticmethod):
                setattr(kind, name, self._noting(name, method, is_method=True))
        kind.__getattribute__ = read

    def _noting(self, name: str, function: Any, is_method: bool = False) -> Callable[..., Any]:
        @functools.wraps(function)
        def noting(*arguments: Any, **keywords: Any) -> Any:
            call = functools.partial(function, *arguments, **keywords)
            given = tuple(self._made(argument) or argument for argument in arguments)
            if name == "__init__":
                step = ProbeStep(type(arguments[0]).__name__, given[1:], keywords)
                self._carried_out(step, lambda: call() or arguments[0])
                return None
            if is_method:
                return self._carried_out(ProbeStep(name, given[1:], keywords, given[0]), call)
            return self._carried_out(ProbeStep(name, given, keywords), call)

        return noting

    def _made(self, value: Any) -> Made | None:
        found = (Made(n) for n, result in enumerate(self._results) if result is value)
        return next(found, None) if isinstance(value, tuple(self._classes)) else None

    def _carried_out(self, step: ProbeStep, call: Callable[[], Any]) -> Any:
        if self._is_busy:  # the answer itself is asking
            return call()
        self._is_busy, pickled = True, b""
        try:
            with contextlib.suppress(Exception):
                pickled = cloudpickle.dumps(step)
            result = call()
        finally:
            self._is_busy = False
        parts = [step.owner, *(step.arguments or ())]
        has_objects = isinstance(result, tuple(self._classes)) or Made in map(type, parts)
        if pickled and len(pickled) < (ROOM - self._memory.tell()) / 2:
            pickle.dump((has_objects, result is None and not has_objects, pickled), self._memory)
            if has_objects:
                self._results.append(result)
        return result
