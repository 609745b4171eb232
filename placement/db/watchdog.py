"""Noticing a database server that has frozen, which TCP cannot: its kernel still acknowledges every packet."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

LOG = logging.getLogger(__name__)
_PATIENCE_SECONDS = 2
_ROUND_SECONDS = 1


class Watchdog:
    """Once work has taken a while, asks whether the server still greets a newcomer, and hangs up if not.

    A plain timeout would have to outlast the longest honest query or wait for a lock.
    """

    def __init__(self, is_frozen: Callable[[], bool], hang_up: Callable[[Any], None]) -> None:
        self._is_frozen, self._hang_up = is_frozen, hang_up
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
            if longest > _PATIENCE_SECONDS and self._is_frozen():
                self._hang_up_on_the_waiting()

    def _hang_up_on_the_waiting(self) -> None:
        with self._lock:
            for connection, since in self._busy_since.items():
                if time.monotonic() - since > _PATIENCE_SECONDS:
                    LOG.warning("The database has stopped answering, so a connection to it is cut.")
                    self._hang_up(connection)
