"""The one place where transactions begin, end and are tried again, apart from those of import and export."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import fields
from threading import Semaphore
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa

from placement import metrics
from placement.db.connection import patience
from placement.db.connection.engine import CONNECT_SECONDS, Settings, close_engine, create_engine
from placement.db.connection.flavours import FLAVOURS, LOCK_WAIT_SECONDS, error_code, error_text
from placement.db.connection.watchdog import Watchdog
from placement.objects.errors import BadSetup, Unavailable

LOG = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[sa.Connection, P], T]

# How many transactions of a process run at once. Reads have their own turns, as writes may wait long for a lock.
READ_TURNS, WRITE_TURNS = 6, 4
_TOO_BUSY = "The database is too busy to take this request. Nothing was changed."
# If two writers create the same thing, a constraint stops one. Run again, its own checks give the proper refusal.
_CONSTRAINT_TRIES = 10
_OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError)
_NO_PRIVILEGE = "42501"  # psycopg2 reports it as a mistake in the SQL, and PyMySQL as an outage


class LostRace(Exception):
    """What a transaction read before it took its locks no longer holds: run it again."""


class Database:
    """Runs a function whose first argument is a connection. The function may run more than once."""

    def __init__(self, settings: Settings) -> None:
        self.engine = create_engine(settings)
        self._flavour = FLAVOURS[self.engine.dialect.name]
        is_server = self.engine.dialect.name != "sqlite"
        self._watchdog = Watchdog(self.engine) if is_server else None
        self._reading = Semaphore(READ_TURNS)
        # Writers leave half of a small pool to readers.
        is_limited = settings.max_pool_size > 0 and settings.max_overflow >= 0
        half = (settings.max_pool_size + settings.max_overflow) // 2 if is_limited else WRITE_TURNS
        self._writing = Semaphore(max(1, min(half, WRITE_TURNS)))

    @classmethod
    def from_options(cls, options: Any) -> Self:
        if not options.connection:
            raise BadSetup("No database is configured: set [placement_database] connection in placement.conf.")
        return cls(Settings(**{field.name: options[field.name] for field in fields(Settings)}))

    def with_own_turns(self, count: int) -> Self:
        """The same database, for work that must not queue behind the rest."""
        twin = copy(self)
        twin._reading = twin._writing = Semaphore(count)
        return twin

    def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For work of a single statement, which needs no transaction."""
        return self._run(self._reading, (), lambda link: work(link, *args, **kwargs))

    def snapshot(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For reads of several statements, which all see one moment."""
        return self._run(self._reading, self._flavour.begin_snapshot, lambda link: work(link, *args, **kwargs))

    def write(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For writes: all or nothing."""
        return self._run(self._writing, self._flavour.begin_write, lambda link: work(link, *args, **kwargs))

    def write_alone(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A write for which all other writers wait, so that nothing changes under it. Other Galera nodes' do not."""
        return self._run(self._writing, self._flavour.begin_lone_write, lambda link: work(link, *args, **kwargs))

    def require_writable(self) -> None:
        """It changes nothing, and waits for no other writer."""
        try:
            self.read(self._write_nothing)
        except Unavailable as error:
            raise Unavailable("The database does not accept writes.") from error.__cause__

    def close(self) -> None:
        close_engine(self.engine)
        if self._watchdog:
            self._watchdog.close()

    def _write_nothing(self, connection: sa.Connection) -> None:
        is_sqlite = connection.dialect.name == "sqlite"
        if is_sqlite:
            connection.exec_driver_sql("PRAGMA busy_timeout = 0")
        try:
            connection.exec_driver_sql("DELETE FROM allocations WHERE 1 = 0")
        except sa.exc.OperationalError as error:
            if error_code(error) not in self._flavour.lost_race_codes:  # a rival is writing, so writes work
                raise
        finally:
            if is_sqlite:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")

    def _run(self, turns: Semaphore, begin: Sequence[str], work: Callable[[sa.Connection], T]) -> T:
        began = time.monotonic()
        must_wait = not turns.acquire(blocking=False)
        if must_wait and not turns.acquire(timeout=patience.seconds_left(began)):
            raise Unavailable(_TOO_BUSY)
        try:
            causes: list[str] = []
            while not (must_wait or causes) or patience.seconds_left(began) > 0:
                if causes:
                    metrics.RETRIES.labels(causes[-1]).inc()
                    time.sleep(random.uniform(0, 0.001 * 2 ** min(len(causes), 6)))
                tried_at = time.monotonic()
                try:
                    return self._attempt(begin, work)
                except LostRace:
                    causes.append("race")
                except sa.exc.DBAPIError as error:
                    causes.append(self._cause_to_retry(error, causes, time.monotonic() - tried_at))
                except sa.exc.TimeoutError:
                    raise Unavailable("Every connection to the database is busy.") from None
            raise Unavailable(_TOO_BUSY)
        finally:
            turns.release()

    def _cause_to_retry(self, error: sa.exc.DBAPIError, earlier: list[str], seconds_taken: float) -> str:
        """Name the cause if the work should run again, and raise if it should not."""
        if error_code(error) in self._flavour.lost_race_codes:
            return "deadlock"
        if isinstance(error, sa.exc.IntegrityError) and earlier.count("constraint") < _CONSTRAINT_TRIES:
            return "constraint"
        # A pooled connection may have died unnoticed, so try another: only once if the failure was slow, as on a frozen
        # server. An error with no statement means that no connection could be opened, and is not retried.
        tries = 1 if seconds_taken > CONNECT_SECONDS else 2
        if error.connection_invalidated and error.statement and earlier.count("connection") < tries:
            return "connection"
        if error.connection_invalidated or isinstance(error, _OUTAGES) or error_code(error) == _NO_PRIVILEGE:
            LOG.warning("The database failed: %s", error_text(error))
            raise Unavailable("The database is not available.") from error
        raise error

    def _attempt(self, begin: Sequence[str], work: Callable[[sa.Connection], T]) -> T:
        with self.engine.connect() as connection:
            try:
                for statement in begin:
                    connection.exec_driver_sql(statement)
                result = work(connection)
                if begin:
                    self._commit(connection, is_write=begin is not self._flavour.begin_snapshot)
                return result
            except BaseException as error:
                if isinstance(error, _OUTAGES) and error_code(error) not in self._flavour.lost_race_codes:
                    # The server may be cut off from its cluster, or read-only after a failover.
                    # A new connection lets a load balancer pick another.
                    connection.invalidate()
                elif begin:
                    _roll_back(connection)
                raise

    def _commit(self, connection: sa.Connection, is_write: bool) -> None:
        try:
            connection.exec_driver_sql("COMMIT")
        except sa.exc.DBAPIError as error:
            if not is_write or error_code(error) in self._flavour.lost_race_codes:
                raise
            connection.invalidate()
            # It may have been stored, so running it again could claim twice.
            LOG.warning("A commit has no known outcome: %s", error_text(error))
            raise Unavailable(
                "The database went away while committing. The write is stored whole or not at all: "
                "read it back before you send it again."
            ) from error


def _roll_back(connection: sa.Connection) -> None:
    try:
        if not connection.invalidated:
            connection.exec_driver_sql("ROLLBACK")
    except sa.exc.DBAPIError:
        connection.invalidate()
