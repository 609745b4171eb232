"""Connections for an import or export. Unlike a request's, their transactions stream rows and are never retried."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from placement.db.connection.engine import Settings, create_engine, parse_url
from placement.db.connection.flavours import FLAVOURS, error_text
from placement.objects.errors import BadSetup, PlacementError

_PATIENCE_SECONDS = 86_400
_MYSQL_TIMEOUTS = ("wait_timeout", "net_write_timeout")
_MARIADB_TIMEOUTS = (
    "max_statement_time",
    "idle_transaction_timeout",
    "idle_readonly_transaction_timeout",
    "idle_write_transaction_timeout",
)


class DatabaseFailed(PlacementError):
    pass


def describe(url: sa.URL) -> str:
    """The URL without its password, which may also be in the query."""
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def upstream_engine(text: str, mode: Literal["ro", "rw"]) -> sa.Engine:
    """An engine for a database that must exist already."""
    url = parse_url(text)
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").absolute()
        if not path.is_file():
            raise BadSetup(f"There is no SQLite database at {path}.")
        url = url.set(database=path.as_uri(), query={"uri": "true", "mode": mode})
    return create_engine(Settings(url.render_as_string(hide_password=False)))


@contextmanager
def snapshot(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A read-only view of one moment."""
    with _connect(engine) as connection:
        _begin(connection, read_only=True)
        yield connection


@contextmanager
def all_or_nothing(engine: sa.Engine) -> Iterator[sa.Connection]:
    with _connect(engine) as connection:
        _begin(connection, read_only=False)
        yield connection
        connection.commit()


def _begin(connection: sa.Connection, read_only: bool) -> None:
    if connection.dialect.name == "postgresql":
        # psycopg2 streams only inside a transaction that it began itself.
        isolation = "REPEATABLE READ" if read_only else "READ COMMITTED"
        connection.execution_options(isolation_level=isolation, postgresql_readonly=read_only)
    else:
        flavour = FLAVOURS[connection.dialect.name]
        for statement in flavour.begin_snapshot if read_only else flavour.begin_write:
            connection.exec_driver_sql(statement)
    _lift_timeouts(connection)


def _lift_timeouts(connection: sa.Connection) -> None:
    """On a large fleet, one database sits idle for minutes while the other works, and must not hang up."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
    elif connection.dialect.name == "mysql":
        names = [*_MYSQL_TIMEOUTS, *(_MARIADB_TIMEOUTS if getattr(connection.dialect, "is_mariadb", False) else ())]
        connection.exec_driver_sql("SET " + ", ".join(f"{name} = {_PATIENCE_SECONDS}" for name in names))


@contextmanager
def _connect(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A connection whose errors say which database failed. Closing it undoes what is not committed."""

    def name_the_database(context: sa.engine.ExceptionContext) -> None:
        if isinstance(context.sqlalchemy_exception, sa.exc.DBAPIError):
            raise DatabaseFailed(
                f"The database {describe(engine.url)} failed: {error_text(context.sqlalchemy_exception)}"
            )

    sa.event.listen(engine, "handle_error", name_the_database)
    try:
        with engine.connect() as connection:
            yield connection
    finally:
        sa.event.remove(engine, "handle_error", name_the_database)
        engine.dispose()
