"""gunicorn, with a thread for each connection, so that slow clients and slow requests hold up nobody else.

A connection is closed after one answer. If it were kept, a client could send its next request just as the
server closed it for being idle, and OpenStack's clients do not send a request again.
"""

import os
import socket
import struct
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication
from gunicorn.workers.sync import SyncWorker

from placement.api.parameters import MAX_QUERY_BYTES
from placement.db.connection import patience

# For each worker.
CONNECTIONS = 500
_IDLE_THREADS = 4
# For a client to send its whole request, or to take any more of its answer.
CLIENT_SECONDS = 60
# Above the limit on queries, so that the application gets to name that one.
MAX_REQUEST_LINE_BYTES = 2 * MAX_QUERY_BYTES
# How often a thread that waits on a socket looks at the clock, and at whether the worker is stopping.
_TICK_SECONDS = 1
# Longer than a request can wait for its client or for the database.
_STOP_SECONDS = 80


def serve(application: WSGIApplication, settings: dict[str, Any]) -> None:
    own_settings = {
        "worker_class": _Worker,
        "limit_request_line": 0,  # gunicorn allows 8190 at most, or any length. _Client has the limit.
        "graceful_timeout": _STOP_SECONDS,
        "control_socket_disable": True,  # every gunicorn of one account would share its path
        "proc_name": "placement-api",
    }
    _Server(application, own_settings | settings).run()


class _Worker(SyncWorker):  # type: ignore[misc]
    """The thread that accepts a connection also serves it, which is quicker than handing it to another."""

    alive: bool  # gunicorn clears it on SIGTERM

    def run(self) -> None:
        (listener,) = self.sockets
        listener.setblocking(True)  # so that the kernel wakes only one thread for a connection
        # Accepted connections inherit these two.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", _TICK_SECONDS, 0))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", CLIENT_SECONDS, 0))
        self._threads: set[threading.Thread] = set()
        self._accepting: set[threading.Thread] = set()
        while self.alive and self.ppid == os.getppid():
            self._keep_one_accepting(listener)
            self.notify()
            time.sleep(_TICK_SECONDS / 4)
        self.alive = False
        patience.run_out_soon()
        while self._threads:
            if not self._accepting:
                listener.close()  # newcomers are refused at once, and a load balancer sends them elsewhere
            self.notify()
            time.sleep(0.05)

    def _keep_one_accepting(self, listener: Any) -> None:
        if self.alive and not self._accepting and len(self._threads) < CONNECTIONS:
            thread = threading.Thread(target=self._accept_and_serve, args=(listener,), daemon=True)
            self._threads.add(thread)
            self._accepting.add(thread)
            try:
                thread.start()
            except RuntimeError:  # the system allows no more threads, so connections wait for those there are
                self._accepting.discard(thread)
                self._threads.discard(thread)

    def _accept_and_serve(self, listener: Any) -> None:
        thread, own_address = threading.current_thread(), _OwnAddress(listener.getsockname())
        try:
            while self.alive and len(self._accepting) <= _IDLE_THREADS:
                try:
                    link, address = listener.accept()
                except (BlockingIOError, ConnectionAbortedError):
                    continue
                self._accepting.discard(thread)
                self._keep_one_accepting(listener)
                self.handle(own_address, _Client(link, lambda: self.alive), address)
                self._accepting.add(thread)
        except OSError as error:
            self.log.error("A connection cannot be accepted: %s", error)
        finally:
            self._accepting.discard(thread)
            self._threads.discard(thread)


class _OwnAddress(NamedTuple):
    """All that gunicorn asks of the listening socket, which may be closed before a request has been read."""

    address: Any

    def getsockname(self) -> Any:
        return self.address


class _Client:
    """A client's socket, whose request ends where it takes too long or its first line grows too long."""

    def __init__(self, link: socket.socket, is_serving: Callable[[], bool]) -> None:
        self._link, self._is_serving = link, is_serving
        self._deadline = time.monotonic() + CLIENT_SECONDS
        self._first_line: bytearray | None = bytearray()  # as much as has come, until it is whole

    def recv(self, size: int) -> bytes:
        while time.monotonic() < self._deadline:
            try:
                data = self._link.recv(size)
            except BlockingIOError:  # a tick has passed in silence
                if self._is_serving():
                    continue
                break
            if (line := self._first_line) is not None:
                line += data
                # From the third byte, as an empty line may come before a request.
                if line.find(b"\r\n", 2, MAX_REQUEST_LINE_BYTES + 2) >= 0:
                    self._first_line = None
                elif len(line) >= MAX_REQUEST_LINE_BYTES + 2:
                    self._refuse_line()
                    break
            return data
        return b""

    def _refuse_line(self) -> None:
        self._first_line = None
        text = f"The request line is longer than the limit of {MAX_REQUEST_LINE_BYTES} bytes.\n"
        head = f"HTTP/1.1 414 URI Too Long\r\nConnection: close\r\nContent-Length: {len(text)}\r\n"
        self._link.sendall(f"{head}Content-Type: text/plain\r\n\r\n{text}".encode())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._link, name)


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: WSGIApplication, settings: dict[str, Any]) -> None:
        self._application, self._settings = application, settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return self._application
