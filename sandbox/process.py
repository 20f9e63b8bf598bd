"""The host's handle on the process of one call."""

import contextlib
import os
import socket
import struct

from .inside.protocol import EXIT

_PATIENCE_SECONDS = 60  # with a zygote that has been asked to fork or to kill


class Process:
    """Asks a zygote for a child, and does not wait for it."""

    def __init__(self, control: socket.socket) -> None:
        with contextlib.ExitStack() as kept, contextlib.ExitStack() as handed_over:
            descriptors = []
            sockets, pipes = [], []
            for _ in range(2):
                near, far = socket.socketpair()
                sockets.append(kept.enter_context(near))
                descriptors.append(handed_over.enter_context(far).fileno())
                near.settimeout(_PATIENCE_SECONDS)
                far.setblocking(True)  # whatever default timeout the host has set
            for _ in range(2):
                reading, writing = os.pipe()
                kept.callback(os.close, reading)
                handed_over.callback(os.close, writing)
                os.set_blocking(reading, False)
                pipes.append(reading)
                descriptors.append(writing)
            self.leash, self.channel = sockets
            self.stdout, self.stderr = pipes
            self.channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
            socket.send_fds(control, [b"f"], descriptors)
            self._kept = kept.pop_all()

    def kill(self) -> None:
        """Closing the leash would not do: a fork of the host may hold it too."""
        with contextlib.suppress(OSError):
            self.leash.shutdown(socket.SHUT_WR)

    def end(self) -> tuple[int, float] | None:
        """Kills the child and waits. Returns its exit code and CPU seconds, or None if the zygote is lost."""
        self.kill()
        try:
            return EXIT.unpack(self.leash.recv(EXIT.size))
        except (OSError, struct.error):
            return None

    def let_go(self) -> None:
        self._kept.close()
