"""How each database engine begins a transaction, and reports a failure."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

# After this a write begins again, if its request still has time. It is short so that a request can give up on time.
LOCK_WAIT_SECONDS = 5
# After this, the server undoes the write of a worker that has gone silent, and frees its trees.
ABANDONED_WRITE_SECONDS = 45


@dataclass(frozen=True)
class Flavour:
    driver: str
    begin_snapshot: tuple[str, ...]
    begin_write: tuple[str, ...]
    begin_lone_write: tuple[str, ...]
    # Error codes of a transaction that lost to a rival, was undone, and may run again.
    lost_race_codes: frozenset[object]


# The service's queries are so short that compiling them, or starting parallel workers, only slows them down.
_POSTGRESQL_SHORT_QUERIES = "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0"
_POSTGRESQL_WRITE = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_WRITE_SECONDS}s'"
)
_MYSQL_REPEATABLE_READ = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"  # for the next transaction only
# Writes use READ COMMITTED, so that after waiting for a lock they see what its last holder wrote.
# PostgreSQL's settings last for one transaction, as PgBouncer gives the next one another connection.
FLAVOURS = {
    # SQLite's codes are BUSY, LOCKED, BUSY_RECOVERY and BUSY_SNAPSHOT.
    "sqlite": Flavour("pysqlite", ("BEGIN",), ("BEGIN IMMEDIATE",), ("BEGIN IMMEDIATE",), frozenset({5, 6, 261, 517})),
    "postgresql": Flavour(
        "psycopg2",
        (f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_POSTGRESQL_SHORT_QUERIES}",),
        (_POSTGRESQL_WRITE,),
        (f"{_POSTGRESQL_WRITE}; {_POSTGRESQL_SHORT_QUERIES}; LOCK TABLE sections IN EXCLUSIVE MODE",),
        frozenset({"40001", "40P01", "55P03"}),  # serialisation failure, deadlock, lock timeout
    ),
    "mysql": Flavour(
        "pymysql",
        (_MYSQL_REPEATABLE_READ, "START TRANSACTION READ ONLY"),
        ("START TRANSACTION",),
        (_MYSQL_REPEATABLE_READ, "START TRANSACTION", "SELECT count(*) FROM sections FOR UPDATE"),
        # 1020, 1205 and 1213: a changed row, a lock timeout and a deadlock.
        # 1050 and 1061: a rival `db sync` made it first. 1761 and 1762: a rival took a class's new name.
        frozenset({1020, 1050, 1061, 1205, 1213, 1761, 1762}),
    ),
}


def error_code(error: sa.exc.DBAPIError) -> object:
    cause: Any = error.orig
    own_code = getattr(cause, "pgcode", None) or getattr(cause, "sqlite_errorcode", None)
    return own_code or next(iter(cause.args), None)


def error_text(error: sa.exc.DBAPIError) -> str:
    """The driver's own message, on one line."""
    return " ".join(str(error.orig).split())
