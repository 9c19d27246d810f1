"""Try versions of an answer quickly, on the calls that its tests make, in a copy of the kernel.

Right answers and borrowed code run here.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle

from courseware.examining.findings import Attempt
from courseware.examining.mending import variations
from courseware.examining.tester import Tester
from courseware.model.coursework import Cell
from courseware.model.statements import as_python
from courseware.sandbox.handles import size_of
from courseware.sandbox.session import Session
from courseware.sandbox.watchdog import Stopped

MAX_TYPICAL, MAX_FURTHER = 20, 60  # calls
MAX_SIZE = 400  # numbers in the arguments of one
BATCH, BATCH_SECONDS = 250, 60
# A character compiled and a line run each take about a microsecond, or a few with NumPy.
LINE_WORK, CALL_WORK = 3, 60
MOST_WORK = 17_000_000


@dataclass(frozen=True, eq=False)
class Probe:
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    is_made_up: bool = False
    pickled: bytes = b""


@dataclass(frozen=True)
class Seen:
    """What one version did on one probe, as digests."""

    error: str
    line: int  # at which it ended
    views: tuple[int, ...]  # of its result: values, shape, outline, type, and what it printed
    values: dict[str, int]  # of its variables
    reached: frozenset[int]  # lines
    sample: tuple[int, ...]  # the first numbers of its result, scaled and rounded
    overflows: bool  # in the answer's own lines

    @property
    def is_plain(self) -> bool:
        return bool(self.views) and self.views[0] < 0

    def agrees_with(self, other: "Seen") -> bool:
        return bool(self.views) and self.views[:1] == other.views[:1]


class Bench:
    def __init__(self, attempt: Attempt, tester: Tester, session: Session) -> None:
        self._attempt, self._tester, self._session = attempt, tester, session
        self.exercise, self.work = attempt.exercise, 0
        self.typical: list[Probe] = []
        self.further: list[Probe] = []  # special cases, and inputs that no test has
        self._sent: dict[Probe, tuple[str, bytes, int]] = {}

    @property
    def probes(self) -> list[Probe]:
        return self.typical + self.further

    @contextmanager
    def opened(self) -> Iterator[None]:
        """A crash of Python, or the end of all work, ends the block and nothing else."""
        session = self._session
        with suppress(Stopped), session.connection.copy() as copy:
            session.ask("calm")
            session.ask("screening", "warm_up")
            session.ask("screening", "narrow", copy.process.memory_info().vms)
            with session.counting_work():
                yield

    def gather_probes(self, model: str) -> None:
        self._session.ask("redefine", model)
        main = self.exercise.main_test
        for test in self.exercise.tests:
            (self.typical if test is main else self.further).extend(self._calls_of(test))
        self.typical = self.typical[:MAX_TYPICAL]
        varied = variations.of([(p.name, p.arguments) for p in self.typical if not p.keywords])
        self.further += [Probe(name, arguments, {}, True) for name, arguments in varied]
        self.further = self.further[:MAX_FURTHER]

    def _calls_of(self, test: Cell) -> list[Probe]:
        asked = [*self.exercise.names], as_python(test.source), 200, 20_000_000
        self._session.ask("assign", {"__quick__": True, "In": []})
        message = ("probing", "calls_made", *asked)
        calls = self._session.connection.request(message, BATCH_SECONDS).value or []
        probes = [
            Probe(c["name"], c["arguments"][0], c["arguments"][1], False, c["pickled"])
            for c in calls
        ]
        return [p for p in probes if size_of([*p.arguments, *p.keywords.values()]) <= MAX_SIZE]

    def run(
        self, sources: Sequence[str], probes: Sequence[Probe], inside: int = 0, work: int = 0
    ) -> list[list[Seen]]:
        """By source, then by probe. Variables are seen for the first `inside` probes.

        With a limit on `work`, the sources beyond it are left out.
        """
        calls = [(*self._call(probe), number < inside) for number, probe in enumerate(probes)]
        found: list[list[Seen]] = []
        limit = self.work + work if work else MOST_WORK
        while len(found) < len(sources) and self.work < limit:
            batch = list(sources[len(found) : len(found) + BATCH])
            message = ("screening", "screen", batch, calls, (limit - self.work) / LINE_WORK)
            reply = self._session.connection.request(message, BATCH_SECONDS).value
            try:
                rows = [list(map(self._seen, row)) for row in json.loads(reply)[: len(batch)]]
            except (TypeError, ValueError, AttributeError, OverflowError, RecursionError):
                rows = []
            if not rows or any(len(row) != len(calls) for row in rows):
                raise Stopped("The code has broken the kernel.")
            found += rows
            self.work += sum(len(source) + CALL_WORK * len(calls) for source in batch[: len(rows)])
        if self.work >= MOST_WORK:
            raise Stopped("The search has done all the work that it may.")
        return found

    def _call(self, probe: Probe) -> tuple[str, bytes, int]:
        if probe not in self._sent:
            size = size_of([*probe.arguments, *probe.keywords.values()])
            lines = 1000 + min(12 * size**2, 15_000)  # enough for plain loops over pairs of rows
            pickled = probe.pickled or cloudpickle.dumps((probe.arguments, probe.keywords))
            self._sent[probe] = probe.name, pickled, lines
        return self._sent[probe]

    def _seen(self, row: Any) -> Seen:
        lines, error, line, views, values, reached, sample, overflows = row
        self.work += LINE_WORK * max(int(lines), 0)
        values = {name: int(value) for name, value in values.items()}
        views, sample = tuple(map(int, views)), tuple((int(n) + 2**29) % 2**30 for n in sample)
        return Seen(
            str(error), int(line), views, values, frozenset(reached), sample, bool(overflows)
        )

    def passes(self, source: str) -> bool:
        """Whether it passes the test on typical inputs, which is slower to find out."""
        session, exercise = self._session, self.exercise
        assert exercise.main_test
        if session.ask("redefine", source) is not True:
            return False
        only = replace(exercise, tests=(exercise.main_test,))
        return self._tester.test(Attempt(only, source), session).passed

    def marked(self, source: str) -> Attempt:
        """In a fresh copy, with every test and the rule on libraries. Call it while closed."""
        return self._tester.test(replace(self._attempt, code=source, is_edited=True), self._session)
