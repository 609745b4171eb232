"""The one place where transactions begin, end and are tried again, apart from those of import and export."""

import logging
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa

from placement import metrics
from placement.db.connection.engine import Settings, create_engine
from placement.db.connection.flavours import FLAVOURS, LOCK_WAIT_SECONDS, error_code, error_text
from placement.db.connection.watchdog import Watchdog
from placement.objects.errors import BadSetup, Unavailable

LOG = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[sa.Connection, P], T]

RETRY_SECONDS = 2 * LOCK_WAIT_SECONDS
# A constraint that stops a racing writer is seen by that writer's own checks the next time round.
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

    @classmethod
    def from_options(cls, options: Any) -> Self:
        if not options.connection:
            raise BadSetup("No database is configured: set [placement_database] connection in placement.conf.")
        return cls(Settings(**{field.name: options[field.name] for field in fields(Settings)}))

    def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For work of a single statement, which needs no transaction."""
        return self._run((), lambda connection: work(connection, *args, **kwargs))

    def snapshot(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For reads of several statements, which all see one moment."""
        return self._run(self._flavour.begin_snapshot, lambda connection: work(connection, *args, **kwargs))

    def write(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For writes: all or nothing."""
        return self._run(self._flavour.begin_write, lambda connection: work(connection, *args, **kwargs))

    def write_alone(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A write that sees every tree at one moment, as the other writers on this database node wait."""
        return self._run(self._flavour.begin_lone_write, lambda connection: work(connection, *args, **kwargs))

    def close(self) -> None:
        self.engine.dispose()
        if self._watchdog:
            self._watchdog.close()

    def _run(self, begin: Sequence[str], work: Callable[[sa.Connection], T]) -> T:
        deadline = time.monotonic() + RETRY_SECONDS
        causes: list[str] = []
        while True:
            try:
                with self._transaction(begin) as connection:
                    return work(connection)
            except LostRace:
                causes.append("race")
            except sa.exc.DBAPIError as error:
                causes.append(self._cause_to_retry(error, causes))
            except sa.exc.TimeoutError:
                raise Unavailable("Every connection to the database is busy.") from None
            if time.monotonic() > deadline:
                raise Unavailable("The database is too busy to take this write. Nothing was changed.")
            metrics.RETRIES.labels(causes[-1]).inc()
            time.sleep(random.uniform(0, 0.001 * 2 ** min(len(causes), 6)))

    def _cause_to_retry(self, error: sa.exc.DBAPIError, earlier: list[str]) -> str:
        """Name the cause if the work should run again, and raise if it should not."""
        if error_code(error) in self._flavour.lost_race_codes:
            return "deadlock"
        if isinstance(error, sa.exc.IntegrityError) and earlier.count("constraint") < _CONSTRAINT_TRIES:
            return "constraint"
        # A pooled connection may have died unnoticed, but one that cannot be opened is not worth a wait.
        if error.connection_invalidated and error.statement and earlier.count("connection") < 2:
            return "connection"
        if error.connection_invalidated or isinstance(error, _OUTAGES) or error_code(error) == _NO_PRIVILEGE:
            LOG.warning("The database failed: %s", error_text(error))
            raise Unavailable("The database is not available.") from error
        raise error

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            link = connection.connection.dbapi_connection
            with self._watchdog.watching(link) if self._watchdog else nullcontext():
                try:
                    yield connection
                except _OUTAGES as error:
                    # The server may be cut off from its cluster, or read-only after a failover.
                    # A new connection lets a load balancer pick another.
                    if error_code(error) not in self._flavour.lost_race_codes:
                        connection.invalidate()
                    raise

    @contextmanager
    def _transaction(self, begin: Sequence[str]) -> Iterator[sa.Connection]:
        with self._connection() as connection:
            if not begin:
                yield connection
                return
            try:
                for statement in begin:
                    connection.exec_driver_sql(statement)
                yield connection
                self._commit(connection, is_write=begin is not self._flavour.begin_snapshot)
            except BaseException:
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
