"""Engines for SQLite, PostgreSQL and MariaDB/MySQL, from a URL and its options."""

import fcntl
import os
import re
import socket
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from placement.db.connection.flavours import ABANDONED_WRITE_SECONDS, FLAVOURS, LOCK_WAIT_SECONDS
from placement.objects.errors import BadSetup

CONNECT_SECONDS = 3
# A peer that has vanished is noticed within about ten seconds.
_KEEPALIVE_IDLE_SECONDS, _KEEPALIVE_INTERVAL_SECONDS, _UNACKNOWLEDGED_MILLISECONDS = 5, 2, 10_000
_MOST_CHARACTERS_KEPT = 1_000_000  # of compiled statements. A character stands for about 45 bytes of memory.
_SECOND_AT_SIGN = re.compile(r"://[^:/]*:[^@]*@.*@")


@dataclass(frozen=True)
class Settings:
    """The [placement_database] options that shape an engine."""

    connection: str
    connection_parameters: str = ""
    max_pool_size: int = 5
    max_overflow: int = 50
    pool_timeout: int = 30
    connection_recycle_time: int = 3600
    mysql_sql_mode: str = "TRADITIONAL"
    sqlite_synchronous: bool = True


def parse_url(text: str, parameters: str = "") -> sa.URL:
    """The URL, with the driver that the service is tested with in place of any that it names."""
    if _SECOND_AT_SIGN.search(text):
        # The rest of the password would be taken for the host, and shown in the driver's error.
        raise BadSetup("The database URL has an @ in its password or its query. Write it as %40.")
    try:
        url = sa.make_url(text.strip()).update_query_string(parameters, append=True)
    except (sa.exc.ArgumentError, ValueError):
        raise BadSetup("The database URL is not of the form engine://user:password@host/name.") from None
    backend = url.get_backend_name().replace("mariadb", "mysql")
    if backend not in FLAVOURS:
        raise BadSetup(f"The database engine {backend!r} is not one of sqlite, postgresql and mysql.")
    if backend == "sqlite" and url.database in (None, "", ":memory:"):
        raise BadSetup("An SQLite database must be a file, as in sqlite:////var/lib/placement/placement.db.")
    if backend == "mysql":
        url = url.update_query_dict({"charset": "utf8mb4"})  # MySQL's "utf8" lacks most of Unicode
    elif backend == "postgresql":
        url = url.update_query_dict({"client_encoding": "utf8"})
    # devstack names a statistics plug-in that it installs only in its own environment.
    installed = entry_points(group="sqlalchemy.plugins").names
    plugins = [name for name in url.normalized_query.get("plugin", ()) if name in installed]
    url = url.difference_update_query(["plugin"]).update_query_pairs([("plugin", name) for name in plugins])
    return url.set(drivername=f"{backend}+{FLAVOURS[backend].driver}")


class _CompiledStatements(dict[Any, Any]):
    """In place of SQLAlchemy's cache, which keeps 500 however large they are. When it is full it starts afresh."""

    _size = 0

    def __setitem__(self, key: Any, compiled: Any) -> None:
        # A statement also holds on to the lists of values that it was built with.
        lists = [bind.value for bind in compiled.binds.values() if bind.expanding and bind.value]
        size = len(compiled.string) + sum(map(len, lists))
        if self._size + size > _MOST_CHARACTERS_KEPT:
            self.clear()
            self._size = 0
        self._size += size
        super().__setitem__(key, compiled)


def create_engine(settings: Settings) -> sa.Engine:
    """An engine in autocommit, so that a single read costs one round trip. Transactions send their own BEGIN."""
    url = parse_url(settings.connection, settings.connection_parameters)
    backend = url.get_backend_name()
    try:
        engine = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
            hide_parameters=True,
            execution_options={"compiled_cache": _CompiledStatements()},
            pool_size=settings.max_pool_size,
            max_overflow=settings.max_overflow,
            pool_timeout=settings.pool_timeout,
            pool_recycle=settings.connection_recycle_time,
            pool_use_lifo=True,
            **driver_options(url),
        )
    except ModuleNotFoundError as error:
        raise BadSetup(f"{error.name} is missing: install butterfly-placement's `mysql` extra.") from None
    except (TypeError, ValueError, sa.exc.ArgumentError) as error:
        raise _bad_parameter(error) from None

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, _: object, arguments: Any, options: Any) -> Any:
        try:
            return dialect.connect(*arguments, **options)
        except (TypeError, ValueError, OSError, dialect.loaded_dbapi.ProgrammingError) as error:
            raise _bad_parameter(error) from None

    @sa.event.listens_for(engine, "connect")
    def prepare_session(connection: Any, _: object) -> None:
        if backend == "sqlite":
            _prepare_sqlite(connection.cursor(), settings)
        elif backend == "mysql":
            _prepare_mysql(connection.cursor(), settings)
            _prepare_pymysql_socket(connection)

    return engine


def _bad_parameter(error: Exception) -> BadSetup:
    return BadSetup(f"The database URL has a parameter that its driver cannot use: {str(error).strip()}")


def is_missing_file(engine: sa.Engine) -> bool:
    """Whether connecting would create an SQLite database."""
    url = engine.url
    return engine.dialect.name == "sqlite" and "uri" not in url.query and not Path(url.database or "").exists()


def close_engine(engine: sa.Engine) -> None:
    """Close its connections. Once every process has done so, an SQLite database is one whole file."""
    engine.dispose()
    if engine.dialect.name != "sqlite" or is_missing_file(engine):
        return
    # SQLite empties and removes its -wal file when the last connection closes. Of two that close at the
    # same moment, neither is the last, so processes take turns to open and close one more.
    with suppress(OSError, sa.exc.DBAPIError), ExitStack() as stack:
        folder = os.open(Path(engine.url.database or "").parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        stack.callback(engine.dispose)
        stack.enter_context(engine.connect()).exec_driver_sql("PRAGMA wal_checkpoint").close()


def driver_options(url: sa.URL) -> dict[str, Any]:
    if url.get_backend_name() == "sqlite":
        return {"connect_args": {"timeout": LOCK_WAIT_SECONDS}}
    options: dict[str, Any] = {}
    defaults = {"connect_timeout": CONNECT_SECONDS}
    if url.get_backend_name() == "postgresql":
        defaults["keepalives_idle"] = _KEEPALIVE_IDLE_SECONDS
        defaults["keepalives_interval"] = _KEEPALIVE_INTERVAL_SECONDS
        defaults["tcp_user_timeout"] = _UNACKNOWLEDGED_MILLISECONDS
        options["executemany_mode"] = "values_plus_batch"
        # psycopg2 lets no other thread run while it fills in a statement, so small requests would wait on a long one.
        options["insertmanyvalues_page_size"] = 200
    else:
        defaults["read_timeout"] = CONNECT_SECONDS  # PyMySQL's connect_timeout leaves out the greeting
    return options | {"connect_args": {k: v for k, v in defaults.items() if k not in url.query}}


def _prepare_sqlite(cursor: Any, settings: Settings) -> None:
    cursor.execute("PRAGMA foreign_keys = ON")
    cursor.execute(f"PRAGMA synchronous = {'FULL' if settings.sqlite_synchronous else 'OFF'}")


def _prepare_mysql(cursor: Any, settings: Settings) -> None:
    """ProxySQL ties a client to one server connection, and logs a warning, if it sets a variable it does not track."""
    cursor.execute("select @@version_comment limit 1")  # ProxySQL answers exactly this text itself
    is_proxysql = "ProxySQL" in cursor.fetchone()[0]
    cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
    cursor.execute(
        "SET sql_mode = %s, group_concat_max_len = 1073741824, innodb_lock_wait_timeout = %s",
        (settings.mysql_sql_mode, LOCK_WAIT_SECONDS),
    )
    cursor.execute("SHOW VARIABLES WHERE Variable_name IN ('wsrep_on', 'idle_write_transaction_timeout')")
    variables = dict(cursor.fetchall())
    if "idle_write_transaction_timeout" in variables and not is_proxysql:  # MySQL has none; ProxySQL has its own
        cursor.execute("SET idle_write_transaction_timeout = %s", (ABANDONED_WRITE_SECONDS,))
    if variables.get("wsrep_on") == "ON":
        # Galera: see every write that any node has acknowledged.
        cursor.execute("SET wsrep_sync_wait = 7")


def _prepare_pymysql_socket(connection: Any) -> None:
    """Set the timeouts that libpq takes as options. PyMySQL has no such options, so this uses private attributes."""
    connection._read_timeout = None  # the greeting is over, and a query may take long
    if connection._sock.family != socket.AF_UNIX and hasattr(socket, "TCP_USER_TIMEOUT"):
        for option, value in (
            (socket.TCP_KEEPIDLE, _KEEPALIVE_IDLE_SECONDS),
            (socket.TCP_KEEPINTVL, _KEEPALIVE_INTERVAL_SECONDS),
            (socket.TCP_USER_TIMEOUT, _UNACKNOWLEDGED_MILLISECONDS),
        ):
            connection._sock.setsockopt(socket.IPPROTO_TCP, option, value)
