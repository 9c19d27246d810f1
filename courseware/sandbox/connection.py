"""The examiner's end of a kernel: requests within limits, and a new kernel when one is lost."""

import contextlib
import pickle
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from courseware.errors import MarkerFault, Unmarkable
from courseware.sandbox import codec, watchdog
from courseware.sandbox.nursery import Nursery, remove
from courseware.sandbox.watchdog import Stopped, Watchdog
from courseware.settings import Limits


@dataclass(frozen=True)
class Reply:
    value: Any
    error: tuple[str, str, str, int] | None  # type, message, file, line
    printed: str
    pictures: list[str]
    left_threads: bool


class Connection:
    def __init__(
        self, nursery: Nursery, files: Path, limits: Limits, secrets: list[Path] | None
    ) -> None:
        """With `secrets` of None, kernels are not confined."""
        self._nursery, self._files, self._secrets = nursery, files, secrets
        self.limits = limits
        self.seconds = 0.0  # charged to the submission so far
        self._channel: socket.socket | None = None
        # What a new kernel must repeat to catch up, and whether it left threads running.
        self._history: list[tuple[tuple[Any, ...], bool]] = []

    def request(
        self, message: tuple[Any, ...], allowance: float, spent: float = 0, remember: bool = False
    ) -> Reply:
        while self._channel is None:
            self._start()
        try:
            reply = self._exchange(message, allowance, spent)
        except Stopped:
            if not any(left_threads for _, left_threads in self._history):
                raise
            # A thread from an earlier cell may be to blame, so try once without it.
            self._history = [entry for entry in self._history if not entry[1]]
            return self.request(message, allowance, spent, remember)
        if remember:
            self._history.append((message, reply.left_threads))
        return reply

    def tidy(self) -> None:
        """End stray processes and empty a full folder, so that the next exercise is not blamed."""
        if not self._channel:
            return
        for process in self._nursery.processes():
            if process.pid != self._process.pid:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        try:
            watchdog.check_scratch(self._scratch, self.limits)
        except Stopped:
            self._stop()

    def reset(self) -> None:
        self._history = []
        self._stop()

    def _start(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(dir=self._nursery.folder))
        for path in self._files.iterdir():
            (self._scratch / path.name).symlink_to(path)
        self._channel, self._process = self._nursery.start_kernel()
        self._channel.settimeout(watchdog.TICK_SECONDS)
        self._kills_before = watchdog.out_of_memory_kills()
        try:
            start = ("start", self._scratch, self._files, self.limits, self._secrets)
            error = self._exchange(start, 60).error
        except Stopped as stop:
            raise MarkerFault(f"No kernel could be started. {stop}") from None
        if error:
            raise MarkerFault(f"No kernel could be started: {error[0]}: {error[1]}")
        for index, (message, _) in enumerate(self._history):
            try:
                self._exchange(message, self.limits.cell_seconds)
            except Stopped:
                del self._history[index]
                return

    def _stop(self) -> None:
        if self._channel:
            self._nursery.stop_kernel()
            self._channel.close()
            self._channel = None
            remove(self._scratch)

    def _exchange(self, message: tuple[Any, ...], allowance: float, spent: float = 0) -> Reply:
        if self.seconds > self.limits.submission_seconds:
            raise Unmarkable(f"Its code ran for over {self.limits.submission_seconds:g} seconds.")
        dog = Watchdog(self._nursery, self._process, self.limits)
        try:
            reply = _parse(self._transfer(pickle.dumps(message), dog, allowance, spent))
            if message[0] == "run":  # calls are too many to check one by one; `tidy` follows them
                watchdog.check_scratch(self._scratch, self.limits)
            return reply
        except Stopped:
            self._stop()
            raise
        except (EOFError, ConnectionError, codec.CodecError):
            self._stop()
            if watchdog.out_of_memory_kills() > self._kills_before:
                raise MarkerFault("The machine ran out of memory. Try fewer --jobs.") from None
            raise Stopped("It crashed Python, or made it exit.") from None
        finally:
            self.seconds += dog.seconds

    def _transfer(self, request: bytes, dog: Watchdog, allowance: float, spent: float) -> bytes:
        assert self._channel
        unsent, received = memoryview(request), bytearray()
        while len(received) < 8 or len(received) < 8 + int.from_bytes(received[:8]):
            dog.check(self._scratch, allowance - spent, allowance)
            with contextlib.suppress(TimeoutError):
                if unsent:
                    unsent = unsent[self._channel.send(unsent) :]
                elif chunk := self._channel.recv(2**18):
                    received += chunk
                else:
                    raise EOFError
            if len(received) >= 8 and int.from_bytes(received[:8]) > codec.MAX_BYTES:
                raise codec.CodecError("the reply is too large")
        return bytes(received[8:])


def _parse(message: bytes) -> Reply:
    match codec.decode(message):
        case {
            "value": value,
            "error": None | (str(), str(), str(), int()) as error,
            "printed": str(printed),
            "pictures": list(pictures),
            "left_threads": bool(left_threads),
        } if all(isinstance(picture, str) for picture in pictures):
            return Reply(value, error, printed, pictures, left_threads)
    raise codec.CodecError("not a reply")
