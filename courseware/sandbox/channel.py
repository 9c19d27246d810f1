"""The examiner's end of the channel to one kernel, or to one copy of it."""

import contextlib
import pickle
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

from courseware.sandbox import codec
from courseware.sandbox.mirrors import Sign
from courseware.sandbox.watchdog import TICK_SECONDS


@dataclass(frozen=True)
class Reply:
    value: Any
    error: tuple[str, str, str, int] | None  # type, message, file, line
    printed: str
    pictures: list[str]
    left_threads: bool
    rebound: frozenset[str] = frozenset()  # the names that a statement bound
    signs: frozenset[Sign] = frozenset()


class Channel:
    def __init__(self, channel: socket.socket, process: psutil.Process) -> None:
        self._channel, self.process = channel, process
        self._channel.settimeout(TICK_SECONDS)
        self.lost: str | None = None  # why it can no longer be used
        self.lacks_threads = False  # it is a copy of a kernel that had some

    def exchange(
        self, message: tuple[Any, ...], watch: Callable[[], None], gift: socket.socket | None = None
    ) -> Reply:
        """Call `watch` now and then while waiting."""
        request = pickle.dumps(message)
        socket.send_fds(self._channel, [len(request).to_bytes(8)], [gift.fileno()] if gift else [])
        unsent, received = memoryview(request), bytearray()
        while len(received) < 8 or len(received) < 8 + int.from_bytes(received[:8]):
            watch()
            with contextlib.suppress(TimeoutError):
                if unsent:
                    unsent = unsent[self._channel.send(unsent) :]
                elif chunk := self._channel.recv(2**16):
                    received += chunk
                else:
                    raise EOFError
            if len(received) >= 8 and int.from_bytes(received[:8]) > codec.MAX_BYTES:
                raise codec.CodecError("the reply is too large")
        return _parse(bytes(received[8:]))

    def close(self, why: str = "It was ended.") -> None:
        self.lost = self.lost or why
        with contextlib.suppress(psutil.Error):
            self.process.kill()
        self._channel.close()


def _parse(message: bytes) -> Reply:
    match codec.decode(message):
        case {
            "value": value,
            "error": None | (str(), str(), str(), int()) as error,
            "printed": str(printed),
            "pictures": list(pictures),
            "left_threads": bool(left_threads),
            "rebound": list(rebound),
            "signs": list(signs),
        } if all(isinstance(text, str) for text in pictures + rebound + signs):
            known = frozenset(sign for sign in Sign if sign in signs)
            return Reply(value, error, printed, pictures, left_threads, frozenset(rebound), known)
    raise codec.CodecError("not a reply")
