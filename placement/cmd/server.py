"""gunicorn, set up so that slow clients and slow requests hold up nobody else.

Each connection has a thread, which is cheap while it waits. A few at a time get a turn in the application.
"""

import contextlib
import socket
import struct
import threading
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.app.base import BaseApplication
from gunicorn.http import message
from gunicorn.workers.gthread import ThreadWorker

from placement.api.app import PUBLIC_PATHS
from placement.api.parameters import MAX_QUERY_BYTES

# For each worker. A turn may hold a database connection.
TURNS = 8
# Each path that monitoring asks for has its own, so that it answers while other requests are stuck.
MONITORING_TURNS = 4
CONNECTIONS = 500
# For a client to send its whole request, or to take any more of its answer.
CLIENT_SECONDS = 60
# Above the limit on queries, so that the application gets to name that one.
MAX_REQUEST_LINE_BYTES = 2 * MAX_QUERY_BYTES


def serve(application: WSGIApplication, settings: dict[str, Any]) -> None:
    # gunicorn's setting is either capped at 8190, which is less than nova can send, or has no limit at all.
    message.MAX_REQUEST_LINE = MAX_REQUEST_LINE_BYTES
    own_settings = {
        "worker_class": _Worker,
        "threads": CONNECTIONS,
        "worker_connections": 2 * CONNECTIONS,  # the rest are kept alive between requests
        "limit_request_line": MAX_REQUEST_LINE_BYTES,
        "control_socket_disable": True,  # every gunicorn of one account would share its path
        "proc_name": "placement-api",
    }
    _Server(_taking_turns(application), own_settings | settings).run()


def _taking_turns(application: WSGIApplication) -> WSGIApplication:
    shared_turns = threading.Semaphore(TURNS)
    own_turns = {path: threading.Semaphore(MONITORING_TURNS) for path in (*PUBLIC_PATHS, "/metrics")}

    def call(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        turns = own_turns.get(environ["PATH_INFO"], shared_turns)
        environ["wsgi.input"] = _BodyReadOutOfTurn(environ["wsgi.input"], turns)
        with turns:
            return application(environ, start_response)

    return call


class _BodyReadOutOfTurn:
    def __init__(self, stream: Any, turns: threading.Semaphore) -> None:
        self._stream, self._turns = stream, turns

    def read(self, size: int | None = None) -> Any:
        self._turns.release()
        try:
            return self._stream.read(size)
        finally:
            self._turns.acquire()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Worker(ThreadWorker):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._deadlines: dict[socket.socket, float] = {}

    def handle(self, conn: Any) -> Any:
        """One request, in a thread of its own."""
        client = conn.sock
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", CLIENT_SECONDS, 0))
        self._deadlines[client] = time.monotonic() + CLIENT_SECONDS
        try:
            stays_open = super().handle(conn)
        finally:
            del self._deadlines[client]
        if not stays_open:
            # Otherwise the thread that accepts connections would wait for this client to hang up.
            with contextlib.suppress(OSError):
                conn.close(graceful=True)
            conn.close = lambda **_: None
        return stays_open

    def notify(self) -> None:
        """gunicorn calls this at least once a second. A request that has arrived whole is still answered."""
        super().notify()
        now = time.monotonic()
        for client, deadline in self._deadlines.copy().items():
            if deadline < now:
                with contextlib.suppress(OSError):
                    client.shutdown(socket.SHUT_RD)


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: WSGIApplication, settings: dict[str, Any]) -> None:
        self._application, self._settings = application, settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return self._application
