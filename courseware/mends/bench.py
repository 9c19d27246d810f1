"""Try versions of an answer quickly, on probes, in a copy of the kernel.

Each try is charged the work that the model answer does on that probe. So every machine, and every
answer however slow, gets the same search. Where a clock cuts it after all, `was_cut` says so.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from courseware.sandbox.session import Session
from courseware.sandbox.trial_runs import REPLY_SECONDS, TOO_MUCH_WORK, TOO_SLOW
from courseware.sandbox.trial_runs.digests import Digests
from courseware.sandbox.watchdog import Stopped

BATCH = 100
# A unit of work takes about a microsecond.
SOURCE_WORK, RUN_WORK, LINE_WORK = 500, 60, 3
MOST_LINES = 16_000
SPARE_MB = 24  # beside room for copies of the inputs. Whatever needs more has run away
SEARCH_SECONDS = 120
SLOW_SECONDS = 0.1  # for one try. There is then time for only a part of the search
LEAST_SECONDS = 1.0  # allowed for one try


@dataclass(eq=False)
class Probe:
    """Stands for a probe that is kept in the kernel."""

    number: int
    size: int  # numbers in its inputs
    work: int = 0  # that the model answer does on it
    lines: int = MOST_LINES  # that a version may run, or 0 for any number

    @property
    def line_work(self) -> float:
        return LINE_WORK * (1 + self.size / 2000)


@dataclass(frozen=True)
class Seen:
    """What one version did on one probe, as digests."""

    error: str = ""
    result: Digests | None = None
    sample: tuple[int, ...] = ()  # the first numbers of its result, scaled and rounded
    values: dict[str, list[int]] = field(default_factory=dict)  # of its variables and noted parts
    progress: int = 0  # how many of its lines it reached
    lines: int = 0
    calls: int = 0  # within libraries
    seconds: float = 0

    @cached_property
    def held(self) -> set[int]:
        return {value for values in self.values.values() for value in values}

    def agrees_with(self, other: "Seen") -> bool:
        return bool(self.result and other.result and self.result.values == other.result.values)


class Bench:
    def __init__(self, session: Session) -> None:
        self._session, self._limits = session, session.connection.limits
        self._seconds = self._limits.call_seconds + LEAST_SECONDS  # for one try
        self._deadline = session.connection.seconds + SEARCH_SECONDS
        self.work, self.was_cut, self.is_hurried = 0.0, False, False

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Work in a copy of the kernel.

        Its crash, or a limit that it passes, ends only the block.
        """
        try:
            with self._session.connection.copy() as self._copy:
                self._session.ask("calm")
                self.ask("prepare")
                yield
        except Stopped:
            self.was_cut = True

    @property
    def is_late(self) -> bool:
        is_late = self._session.connection.seconds > self._deadline
        self.was_cut |= is_late
        return is_late

    def ask(self, *message: Any) -> Any:
        return self._session.connection.request(("trial_runs", *message), SEARCH_SECONDS).value

    def probes(self, *message: Any) -> list[Probe]:
        """Have the kernel make some."""
        try:
            return [Probe(int(number), max(int(size), 0)) for number, size in self.ask(*message)]
        except (TypeError, ValueError, OverflowError):
            raise Stopped("The code has broken the kernel.") from None

    def allow_for(self, source: str, probes: Sequence[Probe], never_ends: bool) -> None:
        """Give each try several times as long as the student's own code takes."""
        longest = 0.0
        for probe in probes:
            [[seen]] = self.run([source], [probe])
            if seen.error == TOO_MUCH_WORK and not never_ends:
                usual, probe.lines = probe.lines, 0
                [[seen]] = self.run([source], [probe])
                if never_ends := seen.error in (TOO_MUCH_WORK, TOO_SLOW):
                    probe.lines, seen = usual, Seen()
            elif seen.error != TOO_MUCH_WORK:
                probe.lines = max(probe.lines, 3 * seen.lines)
            if seen.seconds > SLOW_SECONDS:  # it may only have been the first to use a library
                [[seen]] = self.run([source], [probe])
            if (longest := max(longest, seen.seconds)) > SLOW_SECONDS:
                self.is_hurried = self.was_cut = True
                for other in probes if not probe.lines else ():
                    other.lines = 0
                break
        self._seconds = LEAST_SECONDS + 5 * longest

    def run(
        self,
        sources: Sequence[str],
        probes: Sequence[Probe],
        inside: int = 0,
        stops: Callable[[list[Seen]], bool] = lambda row: False,
    ) -> list[list[Seen]]:
        """Try sources on probes, and return a row for each. The first `inside` probes show values.

        The sources after one at which it `stops` are left out.
        """
        asked = [(probe.number, probe.lines, n < inside) for n, probe in enumerate(probes)]
        room = SPARE_MB * 2**20 + 200 * max((probe.size for probe in probes), default=0)
        found: list[list[Seen]] = []
        while batch := list(sources[len(found) : len(found) + BATCH]):
            memory = self._copy.process.memory_info().vms + room
            message = ("trial_runs", "run", batch, asked, self._seconds, memory)
            allowance = 10 * REPLY_SECONDS + len(probes) * self._seconds
            reply = self._session.connection.request(message, allowance).value
            for row in _rows(reply, len(probes))[: len(batch)]:
                found.append(row)
                self._charge(row, probes)
                if stops(row):
                    return found
        return found

    def _charge(self, row: list[Seen], probes: Sequence[Probe]) -> None:
        self.work += SOURCE_WORK
        for seen, probe in zip(row, probes):
            is_endless = seen.error == TOO_MUCH_WORK
            self.work += probe.work + (
                LINE_WORK * min(seen.lines, probe.lines) if is_endless else 0
            )


def _rows(reply: Any, width: int) -> list[list[Seen]]:
    try:
        rows = [[_seen(one) for one in row] for row in json.loads(reply)]
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError):
        rows = []
    if not rows or any(len(row) != width for row in rows):
        raise Stopped("The code has broken the kernel.")
    return rows


def _seen(sent: dict[str, Any]) -> Seen:
    """Read one try from the kernel, from which nothing is trusted to be of its type."""
    return Seen(
        str(sent.get("error", "")),
        Digests(*map(int, sent["result"])) if "result" in sent else None,
        tuple((int(number) + 2**29) % 2**30 for number in sent.get("sample", ())),
        {name: list(map(int, values)) for name, values in sent.get("values", {}).items()},
        seconds=min(abs(float(sent["seconds"])), SEARCH_SECONDS),
        **{count: int(sent[count]) % 2**40 for count in ("progress", "lines", "calls")},
    )
