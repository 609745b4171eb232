"""Noticing a database server that has frozen, which TCP cannot: its kernel still acknowledges every packet."""

import logging
import os
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from placement.db.connection import patience
from placement.db.connection.engine import CONNECT_SECONDS, driver_options

LOG = logging.getLogger(__name__)
# Well above the time for which a statement waits for a lock.
SILENCE_SECONDS = 15
_SUSPICION_SECONDS = 2
_ROUND_SECONDS = 0.5


class Watchdog:
    """Cuts a connection whose statement gets no answer, so that the thread which waits on it gets an error.

    - Soon, if the server does not greet a new connection either.
    - Otherwise after SILENCE_SECONDS: the greeting may come from a proxy, or from the frozen server's successor.
      Commands are spared this, as a migration's statement may rightly take much longer.
    """

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        # For each driver's connection that awaits an answer: since when, and whether it does so for a request.
        self._waiting: dict[Any, tuple[float, bool]] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._closing = threading.Event()
        sa.event.listen(engine, "connect", self._watch_cursors, insert=True)

    def close(self) -> None:
        """Leave no thread behind, so that the process can fork safely."""
        if self._thread:
            self._closing.set()
            self._thread.join()
            self._closing.clear()

    def _watch_cursors(self, link: Any, _record: object) -> None:
        """The driver's cursor sees every statement, even those that set up a new connection."""
        waiting, lock = self._waiting, self._lock

        class Cursor(type(link.cursor())):  # type: ignore[misc]
            def execute(self, *args: Any) -> Any:
                waiting[self.connection] = time.monotonic(), patience.in_request()
                try:
                    return super().execute(*args)
                finally:
                    with lock:
                        del waiting[self.connection]

        setattr(link, "cursor_factory" if self._engine.dialect.name == "postgresql" else "cursorclass", Cursor)
        with lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._watch, name="watchdog", daemon=True)
                self._thread.start()

    def _watch(self) -> None:
        while not self._closing.wait(_ROUND_SECONDS):
            suspect = time.monotonic() - _SUSPICION_SECONDS
            if not any(since < suspect for since, _ in self._waiting.copy().values()):
                continue
            is_frozen = _gives_no_greeting(self._engine)
            with self._lock:
                for link, (since, for_request) in self._waiting.copy().items():
                    waited = time.monotonic() - since
                    if (is_frozen and waited > _SUSPICION_SECONDS) or (for_request and waited > SILENCE_SECONDS):
                        LOG.warning("The database has not answered for %d s, so the connection is cut.", waited)
                        _hang_up(link)


def _gives_no_greeting(engine: sa.Engine) -> bool:
    """Whether the server leaves a new connection unanswered. A refusal is an answer."""
    arguments, options = engine.dialect.create_connect_args(engine.url)
    began = time.monotonic()
    try:
        engine.dialect.connect(*arguments, **{**options, **driver_options(engine.url)["connect_args"]}).close()
    except engine.dialect.loaded_dbapi.Error:
        return time.monotonic() - began > CONNECT_SECONDS - 1  # libpq counts in whole seconds
    return False


def _hang_up(link: Any) -> None:
    with suppress(Exception):  # the driver may have closed it by now
        number = getattr(link, "_sock", link).fileno()  # PyMySQL has no public way to its socket
        with socket.socket(fileno=os.dup(number)) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)
