"""The kernel's end of its channel."""

import contextlib
import os
import random
import socket
from os import fork  # bound now, in case a student's cell patches `os`
from typing import NoReturn

from courseware.sandbox.channel import receive
from courseware.sandbox.kernel import Server


def serve(channel: socket.socket) -> NoReturn:
    """Answer each request. One that brings a socket asks for a copy of the kernel to serve it."""
    pid, server, copies = os.getpid(), Server(), list[int]()
    while True:
        (operation, *arguments), sockets = receive(channel)
        if sockets:
            new_channel, state = socket.socket(fileno=sockets[0]), random.getstate()
            copies = [copy for copy in copies if not _has_ended(copy)]
            copy = -1
            with contextlib.suppress(OSError):
                copy = fork()
            if copy == 0:
                channel.close()
                random.setstate(state)  # Python reseeds it in a child
                channel, pid, copies = new_channel, os.getpid(), []
                continue
            new_channel.close()
            copies += [copy] if copy > 0 else []
            arguments = [copy]
        reply = server.handle(operation, arguments)
        if os.getpid() != pid:  # the student's code forked, and this is its child
            os._exit(0)
        channel.sendall(reply)


def _has_ended(pid: int) -> bool:
    try:
        ended, _ = os.waitpid(pid, os.WNOHANG)
        return ended == pid
    except ChildProcessError:
        return True
