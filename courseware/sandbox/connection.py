"""A kernel as the examiner sees it: requests within limits, copies, and a new one if it is lost.

A kernel is a forked process, so a copy of it is cheap. A copy that is kept for later is only a
short cut: the same state can always be made again by repeating the requests that led to it.
"""

import contextlib
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from courseware.errors import MachineFault, Unmarkable
from courseware.sandbox import codec, resources, watchdog
from courseware.sandbox.channel import Channel, Reply
from courseware.sandbox.kernel import Setting
from courseware.sandbox.outside import Outside
from courseware.sandbox.refusals import Refusals
from courseware.sandbox.supervisor import Supervisor, remove
from courseware.sandbox.watchdog import Stopped, Watchdog

MAX_KEPT = 48
FILES_SECONDS = 60
GRACE = 3  # seconds, for a cell that is cut short at its limit to end


@dataclass
class _Entry:
    message: tuple[Any, ...] | None  # None once it has proved harmful
    left_threads: bool


class Connection:
    def __init__(self, supervisor: Supervisor, setting: Setting, outside: Outside) -> None:
        self._supervisor, self.setting, self.outside = supervisor, setting, outside
        self.limits, self.refusals = setting.limits, Refusals(supervisor.folder)
        self.seconds = 0.0  # charged to the submission so far
        self._kernel: Channel | None = None
        self._copies: list[Channel] = []  # each of the one before; the last gets the requests
        self._kept: dict[int, Channel] = {}  # copies, by bookmark
        self._history: list[_Entry] = []  # what a new kernel must repeat to catch up
        self._done = 0  # how much of it this kernel has run
        self._lower_limits: list[str] = []

    def request(
        self, message: tuple[Any, ...], allowance: float, spent: float = 0, remember: bool = False
    ) -> Reply:
        if self._copies:
            return self._exchange(self._copies[-1], message, allowance, spent)
        try:
            reply = self._exchange(self._kernel_at(len(self._history)), message, allowance, spent)
        except Stopped:
            suspects = [entry for entry in self._history if entry.left_threads and entry.message]
            if not suspects:
                raise
            for entry in suspects:  # a thread from an earlier cell may be to blame
                entry.message = None
            return self.request(message, allowance, spent, remember)
        if remember:
            self._history.append(_Entry(message, reply.left_threads))
            self._done += 1
        return reply

    def amend(self, message: tuple[Any, ...] | None) -> None:
        """Have any repeat send this, or nothing, in place of the last request."""
        self._history[-1].message = message

    def bookmark(self) -> int:
        """Name the kernel's present state, so that it can be copied after it has moved on."""
        here = len(self._history)
        if here not in self._kept and len(self._kept) < MAX_KEPT:
            if copy := self._fork(self._kernel_at(here)):
                self._kept[here] = copy
        return here

    @contextlib.contextmanager
    def copy(self, bookmark: int | None = None, with_threads: bool = False) -> Iterator[Channel]:
        """Send requests to a copy, which is then ended. Threads need the kernel itself."""
        here = len(self._history) if bookmark is None else bookmark
        kept = None if with_threads else self._kept.get(here)
        original = self._copies[-1] if self._copies else kept or self._kernel_at(here)
        copy = None if with_threads else self._fork(original)
        self._copies.append(copy or (original if self._copies else self._kernel_at(here)))
        try:
            self._restore_files(self._copies[-1])
            yield self._copies[-1]
        finally:
            self._end(self._copies.pop())
            if current := self._copies[-1] if self._copies else self._kernel:
                self._restore_files(current)
            self.tidy()

    @property
    def is_copy(self) -> bool:
        return bool(self._copies)

    def _restore_files(self, channel: Channel) -> None:
        with contextlib.suppress(Stopped):
            self._exchange(channel, ("files", "restore"), FILES_SECONDS)

    def tidy(self) -> None:
        """End stray processes and empty a full folder, so that the next exercise is not blamed."""
        if not self._kernel:
            return
        ours = self._pids()
        for process in self._supervisor.processes():
            if process.pid not in ours:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        try:
            watchdog.check_scratch(self._scratch, self.limits)
        except Stopped as stop:
            self.stop(str(stop))

    def reset(self) -> None:
        self._history = []
        self.stop()

    def stop(self, why: str = "It was ended.") -> None:
        """End the kernel, its copies and its files. The next request starts another."""
        if self._kernel:
            self._supervisor.stop_kernel()
            for channel in [self._kernel, *self._copies, *self._kept.values()]:
                channel.close(why)
            self._kernel, self._kept = None, {}
            remove(self._scratch)

    def _kernel_at(self, bookmark: int) -> Channel:
        if self._done > bookmark:
            self.stop()
        while not self._kernel or self._done < bookmark:
            if not self._kernel:
                self._start()
                continue
            entry = self._history[self._done]
            self._done += 1
            try:
                if entry.message:
                    self._exchange(self._kernel, entry.message, self.limits.cell_seconds, -GRACE)
            except Stopped:
                entry.message = None
        return self._kernel

    def _start(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(dir=self._supervisor.folder))
        for path in self.setting.linked.iterdir():
            (self._scratch / path.name).symlink_to(path)
        self._kernel, self._done = Channel(*self._supervisor.start_kernel()), 0
        self._kills_before = watchdog.out_of_memory_kills()
        try:
            start = ("start", self._scratch, replace(self.setting, copied={}))
            reply = self._exchange(self._kernel, start, FILES_SECONDS)
        except Stopped as stop:
            raise MachineFault(f"No kernel could be started. {stop}") from None
        if reply.error:
            raise MachineFault(
                f"No kernel could be started: {reply.error.kind}: {reply.error.message}"
            )
        self._lower_limits = reply.value  # trusted, since no student's code has run yet
        self._bare_memory = self._kernel.process.memory_info().rss
        if self.setting.copied:  # only now, under confinement, may they come within reach
            message = ("files", "lay_out", self.setting.copied)
            if error := self._exchange(self._kernel, message, FILES_SECONDS).error:
                raise Unmarkable(f"Its files could not be put beside its notebook: {error.message}")

    def _fork(self, original: Channel) -> Channel | None:
        near_end, far_end = socket.socketpair()
        with far_end, contextlib.suppress(Stopped):
            reply = self._exchange(original, ("copied",), self.limits.call_seconds, gift=far_end)
            others = {p.pid: p for p in self._supervisor.processes() if p.pid not in self._pids()}
            match reply.value:
                case (int(pid), bool(had_threads)) if pid in others:
                    copy = Channel(near_end, others[pid])
                    copy.lacks_threads = had_threads or original.lacks_threads
                    return copy
        near_end.close()
        return None

    def _pids(self) -> set[int]:
        channels = (self._kernel, *self._copies, *self._kept.values())
        return {channel.process.pid for channel in channels if channel}

    def _end(self, channel: Channel, why: str = "It was ended.") -> None:
        if channel is self._kernel:
            self.stop(why)
        channel.close(why)
        self._kept = {
            bookmark: kept for bookmark, kept in self._kept.items() if kept is not channel
        }

    def _exchange(
        self,
        channel: Channel,
        message: tuple[Any, ...],
        allowance: float,
        spent: float = 0,
        gift: socket.socket | None = None,
    ) -> Reply:
        if channel.lost:
            raise Stopped(channel.lost)
        if self.seconds > self.limits.submission_seconds:
            raise Unmarkable(f"Its code ran for over {self.limits.submission_seconds:g} seconds.")
        idle = self._pids() - {channel.process.pid}

        def family() -> list[psutil.Process]:
            return [process for process in self._supervisor.processes() if process.pid not in idle]

        dog = Watchdog(family, channel.process, self.limits)

        def watch() -> None:
            if dog.check(self._scratch, allowance - spent, allowance):
                self._shed_copies(channel)

        try:
            reply = channel.exchange(message, watch, gift)
            if message[0] == "run":  # calls are too many to check one by one; `tidy` follows them
                watchdog.check_scratch(self._scratch, self.limits)
        except Stopped as stop:
            self._end(channel, str(stop))
            raise
        except (EOFError, ConnectionError, TimeoutError, codec.CodecError):
            self._end(channel, resources.CRASH)
            if watchdog.out_of_memory_kills() > self._kills_before:
                raise MachineFault("The machine ran out of memory. Try fewer --jobs.") from None
            resources.require_full_limits(self._lower_limits, resources.CRASH)
            raise Stopped(resources.CRASH) from None
        finally:
            self.seconds += dog.total
        if reply.error:
            resources.require_full_limits(
                self._lower_limits, f"{reply.error.kind}: {reply.error.message}"
            )
        return reply

    def _shed_copies(self, busy: Channel) -> None:
        """End kept copies, if the old arrays in them add too much to the kernel's memory."""
        held = 0
        for channel in [channel for channel in self._kept.values() if channel is not busy]:
            with contextlib.suppress(psutil.Error):
                held += channel.process.memory_info().rss - self._bare_memory
            if held > self.limits.memory_mb * 2**20 / 2:
                self._end(channel)
