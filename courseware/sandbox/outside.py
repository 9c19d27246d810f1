"""The examiner's end of the process in which tests run outside the kernel."""

import contextlib
import os
import signal
import socket
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from courseware import files
from courseware.errors import MachineFault
from courseware.sandbox import codec, outside_tests, resources
from courseware.sandbox.channel import Channel, Reply
from courseware.sandbox.kernel import Setting
from courseware.sandbox.supervisor import remove, set_apart
from courseware.sandbox.watchdog import Stopped, Watchdog

START_SECONDS = 60
ROOM_FOR_REPLIES = 256  # MB, beside what a test may use


class Outside:
    def __init__(self, folder: Path, setting: Setting, contents: dict[str, bytes]) -> None:
        """Have tests work in `folder`, which holds `contents` and the kernel's linked files."""
        self._folder, self._setting, self._contents = folder, setting, contents
        room = setting.limits.scratch_mb + sum(map(len, contents.values())) // 2**20
        memory = setting.limits.memory_mb + ROOM_FOR_REPLIES
        self._limits = replace(setting.limits, scratch_mb=room, memory_mb=memory)
        self._channel: Channel | None = None
        self._lower_limits: list[str] = []
        self.seconds = 0.0

    def exchange(self, message: Any, spent: float = 0) -> Reply:
        channel = self._channel or self._start()
        reply = self._exchange(channel, message, self._limits.cell_seconds, spent)
        match reply.value:
            case ("ended", {"error": "MemoryError", "is_students": False}):
                resources.require_full_limits(self._lower_limits, "MemoryError")
        return reply

    def withdraw(self, paths: Collection[str]) -> None:
        if not self._contents.keys().isdisjoint(paths):
            self._contents = {
                path: data for path, data in self._contents.items() if path not in paths
            }
            self.stop()

    def stop(self) -> None:
        if channel := self._channel:
            self._channel = None
            with contextlib.suppress(OSError):
                os.killpg(channel.process.pid, signal.SIGKILL)
            channel.close()
            os.waitpid(channel.process.pid, 0)
            remove(self._folder)

    def _start(self) -> Channel:
        setting = self._setting
        self._folder.mkdir()
        files.write_all(self._folder, self._contents)
        for path in setting.linked.iterdir():
            if not (self._folder / path.name).exists():
                (self._folder / path.name).symlink_to(path)
        ours, far_end = socket.socketpair()
        with far_end:
            if (pid := os.fork()) == 0:
                try:
                    set_apart(far_end)
                    where = self._folder, setting.linked
                    outside_tests.serve(far_end, *where, self._limits, setting.secrets)
                finally:
                    os._exit(1)
        self._channel = Channel(ours, psutil.Process(pid))
        try:
            self._lower_limits = self._exchange(self._channel, "start", START_SECONDS, 0).value
        except Stopped as stop:
            raise MachineFault(f"No process could be started for the tests. {stop}") from None
        return self._channel

    def _exchange(self, channel: Channel, message: Any, allowance: float, spent: float) -> Reply:
        dog = Watchdog(lambda: [channel.process], channel.process, self._limits)
        try:
            return channel.exchange(
                message, lambda: dog.check(self._folder, allowance - spent, allowance)
            )
        except Stopped:
            self.stop()
            raise
        except (EOFError, ConnectionError, codec.CodecError):
            self.stop()
            resources.require_full_limits(self._lower_limits, resources.CRASH)
            raise Stopped("The test crashed Python on what your code gave.") from None
        finally:
            self.seconds += dog.seconds
