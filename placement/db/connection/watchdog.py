"""Noticing a database server that has frozen, which TCP cannot: its kernel still acknowledges every packet."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from placement.db.connection.engine import CONNECT_SECONDS, driver_options

LOG = logging.getLogger(__name__)
_PATIENCE_SECONDS = 2
_ROUND_SECONDS = 1


class Watchdog:
    """Once work has taken a while, asks whether the server still greets a newcomer, and hangs up if not.

    A plain timeout would have to outlast the longest honest query or wait for a lock.
    """

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._busy_since: dict[Any, float] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wake = threading.Event()

    @contextmanager
    def watching(self, connection: Any) -> Iterator[None]:
        with self._lock:
            self._busy_since[connection] = time.monotonic()
            if self._thread is None or not self._thread.is_alive():  # no thread survives a fork
                self._thread = threading.Thread(target=self._watch, name="watchdog", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                del self._busy_since[connection]

    def close(self) -> None:
        """Leave no thread behind, so that the process can fork safely."""
        if (thread := self._thread) and not self._busy_since:
            self._wake.set()
            thread.join()

    def _watch(self) -> None:
        while True:
            self._wake.wait(_ROUND_SECONDS)
            self._wake.clear()
            with self._lock:
                if not self._busy_since:
                    self._thread = None
                    return
                longest = time.monotonic() - min(self._busy_since.values())
            if longest > _PATIENCE_SECONDS and _is_frozen(self._engine):
                self._hang_up_on_the_waiting()

    def _hang_up_on_the_waiting(self) -> None:
        with self._lock:
            for connection, since in self._busy_since.items():
                if time.monotonic() - since > _PATIENCE_SECONDS:
                    LOG.warning("The database has stopped answering, so a connection to it is cut.")
                    _hang_up(connection)


def _is_frozen(engine: sa.Engine) -> bool:
    """Whether the server leaves a new connection unanswered. A refusal is an answer."""
    arguments, options = engine.dialect.create_connect_args(engine.url)
    began = time.monotonic()
    try:
        engine.dialect.connect(*arguments, **{**options, **driver_options(engine.url)["connect_args"]}).close()
    except engine.dialect.loaded_dbapi.Error:
        return time.monotonic() - began > CONNECT_SECONDS - 1  # libpq counts in whole seconds
    return False


def _hang_up(connection: Any) -> None:
    """Make the thread that waits on this driver's connection find it lost."""
    with suppress(Exception):  # that thread may have closed it by now
        number = getattr(connection, "_sock", connection).fileno()
        with socket.socket(fileno=os.dup(number)) as link:
            link.shutdown(socket.SHUT_RDWR)
