"""The host's handle on the process of one call."""

import array
import contextlib
import errno
import os
import select
import socket
import threading

from .inside.protocol import ALIVE, ALLOW, NEW_CHILD, NEW_FORKER, ORDER, PAUSE, STATUS

_PATIENCE_SECONDS = 60  # with a zygote that has been asked to fork or to kill

#: Held while the host has another process's end of a pipe. A fork would keep that end open, and hide the other's death.
no_forking = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_forking.acquire, after_in_parent=no_forking.release, after_in_child=no_forking.release
    )


class ZygoteLost(Exception):
    """Raised when the zygote has died or stopped answering. No submitted program can cause that."""


class Process:
    """A child of a zygote. Making this object asks for the child, and does not wait for it."""

    def __init__(self, control: socket.socket) -> None:
        self.is_paused = False
        self._exit: tuple[int, float] | None = None
        with no_forking, contextlib.ExitStack() as kept, contextlib.ExitStack() as handed_over:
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
            _send(control, NEW_CHILD, descriptors)
            kept.pop_all()

    def is_late(self) -> bool:
        """Tells whether the child is still being forked or prepared, so that a call would have to wait for it."""
        poll = select.poll()
        poll.register(self.channel, select.POLLIN)
        return not poll.poll(0)

    def pause(self) -> bool:
        """Stops the child, or returns False if it has died.

        The zygote keeps its streams, to save the host's descriptors.
        """
        if self._order(PAUSE, 0, [self.channel.fileno(), self.stdout, self.stderr]) is None:
            return False
        self._close_streams()
        self.is_paused = True
        return True

    def allow(self, total_cpu_seconds: float) -> bool:
        """Lets the child run, or returns False if it has died.

        If the host has not killed it soon after this much CPU time, the zygote does.
        """
        streams = self._order(ALLOW, total_cpu_seconds, [])
        if streams is None:
            return False
        if self.is_paused:
            if len(streams) != 3:
                for descriptor in streams:
                    os.close(descriptor)
                raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
            for descriptor in streams:
                os.set_inheritable(descriptor, False)
            channel, self.stdout, self.stderr = streams
            self.channel = socket.socket(fileno=channel)
            self.channel.setblocking(False)
            self.is_paused = False
        return True

    def kill(self) -> None:
        """Tells the zygote to kill the child.

        Closing the connection is not enough, since a fork of the host may hold it.
        """
        with contextlib.suppress(OSError):
            self.leash.shutdown(socket.SHUT_WR)

    def end(self) -> tuple[int, float]:
        """Kills the child and waits. Returns its exit code and CPU seconds."""
        self.kill()
        while self._exit is None:
            self._listen()
        return self._exit

    def let_go(self) -> None:
        self.leash.close()
        self._close_streams()

    def _order(self, order: bytes, seconds: float, streams: list[int]) -> list[int] | None:
        """Returns the descriptors that come with the zygote's answer, or None if the child has ended."""
        with contextlib.suppress(ConnectionError):  # its last word may still be there to read
            _send(self.leash, ORDER.pack(order, seconds), streams)
        returned = self._listen()
        return None if self._exit else returned

    def _listen(self) -> list[int]:
        try:
            status, streams, _, _ = socket.recv_fds(self.leash, STATUS.size, 3)
        except OSError:
            raise ZygoteLost from None
        if not status:
            raise ZygoteLost
        code, cpu_seconds = STATUS.unpack(status)
        if code != ALIVE:
            self._exit = (code, cpu_seconds)
        return streams

    def _close_streams(self) -> None:
        if self.channel.fileno() >= 0:
            self.channel.close()
            os.close(self.stdout)
            os.close(self.stderr)


def start_forker(control: socket.socket) -> socket.socket:
    """Asks a zygote for one more forker, and returns its control socket, which can be used at once."""
    with no_forking, contextlib.ExitStack() as kept:
        near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        kept.enter_context(near).settimeout(control.gettimeout())
        with far:
            far.setblocking(True)  # whatever default timeout the host has set
            _send(control, NEW_FORKER, [far.fileno()])
        kept.pop_all()
    return near


def _send(connection: socket.socket, message: bytes, descriptors: list[int]) -> None:
    """Sends descriptors.

    `socket.send_fds` ignores its flags, so with it a lost zygote could kill the host by SIGPIPE.
    """
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", descriptors))]
    connection.sendmsg([message], rights if descriptors else [], socket.MSG_NOSIGNAL)
