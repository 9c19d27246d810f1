"""The channel between the examiner and a confined process: a kernel, a copy, or that of tests.

A request is pickled. A reply is plain data, and then a payload that the examiner need not read.
"""

import contextlib
import os
import pickle
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import psutil

from courseware.sandbox import codec
from courseware.sandbox.student_errors import Described, Sign

TICK_SECONDS = 0.1
MAX_REPLY = 8 * codec.MAX_BYTES


@dataclass
class Reply:
    value: Any = None
    error: Described | None = None
    printed: str = ""
    pictures: list[str] = field(default_factory=list)
    rich: list[tuple[str, str]] = field(default_factory=list)  # a MIME type, and its text
    left_threads: bool = False
    rebound: frozenset[str] = frozenset()  # the names that a statement bound
    signs: frozenset[Sign] = frozenset()
    payload: bytes = b""

    def encode(self) -> bytes:
        error, signs = self.error and tuple(self.error), [sign.value for sign in self.signs]
        shown = self.printed, self.pictures, self.rich
        facts = [self.value, error, *shown, self.left_threads, list(self.rebound), signs]
        message = codec.encode(facts) + b"\n" + self.payload
        return len(message).to_bytes(8) + message


class Channel:
    """The examiner's end of a channel."""

    def __init__(self, channel: socket.socket, process: psutil.Process) -> None:
        self._channel, self.process = channel, process
        self._channel.settimeout(TICK_SECONDS)
        self.lost: str | None = None  # why it can no longer be used
        self.lacks_threads = False  # it is a copy of a kernel that had some

    def exchange(
        self, message: Any, watch: Callable[[], object], gift: socket.socket | None = None
    ) -> Reply:
        """Send a request and return the reply, calling `watch` now and then while waiting."""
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
            if len(received) >= 8 and int.from_bytes(received[:8]) > MAX_REPLY:
                raise codec.CodecError("the reply is too large")
        return _parse(bytes(received[8:]))

    def close(self, why: str = "It was ended.") -> None:
        self.lost = self.lost or why
        with contextlib.suppress(psutil.Error):
            self.process.kill()
        self._channel.close()


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """At the far end: the next request, and any socket that came with it."""
    header, sockets, _, _ = socket.recv_fds(channel, 8, 1)
    request = bytearray(size := int.from_bytes(header) or os._exit(0))
    while size:
        size -= channel.recv_into(memoryview(request)[-size:]) or os._exit(0)
    return pickle.loads(request), sockets


def _parse(message: bytes) -> Reply:
    facts, _, payload = message.partition(b"\n")
    match codec.decode(facts):
        case [
            value,
            None | (str(), str(), str(), int(), list()) as error,
            str(printed),
            list(pictures),
            list(rich),
            bool(left_threads),
            list(rebound),
            list(signs),
        ] if all(type(pair) is tuple and len(pair) == 2 for pair in rich):
            texts = [*pictures, *rebound, *signs, *(text for pair in rich for text in pair)]
            described = Described(*error) if error else None
            if all(
                type(text) is str for text in [*texts, *(described.ancestry if described else [])]
            ):
                known = frozenset(sign for sign in Sign if sign in signs)
                shown = printed, pictures, rich
                return Reply(
                    value, described, *shown, left_threads, frozenset(rebound), known, payload
                )
    raise codec.CodecError("not a reply")
