"""Reading and writing whole tables, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from more_itertools import chunked

from placement.db.bulk import insert

Values = dict[str, Any]
Batch = tuple[sa.Table, list[Values]]

BATCH_ROWS = 5_000
_SQLITE_CACHE_KIB = 65_536

_FOREIGN_KEYS = sa.text(
    "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint "
    "WHERE contype = 'f' AND conrelid = ANY(CAST(:tables AS regclass[]))"
)


def stream(connection: sa.Connection, query: sa.Executable) -> Iterator[Any]:
    """The query's rows. On MySQL the connection can do nothing else until they are all read."""
    with connection.execute(query, execution_options={"yield_per": BATCH_ROWS}) as result:
        for rows in result.partitions():
            yield from rows


def batches(table: sa.Table, rows: Iterable[Values]) -> Iterator[Batch]:
    return ((table, chunk) for chunk in chunked(rows, BATCH_ROWS))


def count(connection: sa.Connection, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table).where(*conditions)).scalar_one()


def insert_while_reading(connection: sa.Connection, remaining: Iterator[Batch]) -> None:
    """The database stores each batch while the next is read."""
    with ThreadPoolExecutor(max_workers=1) as writer:
        batch = next(remaining, None)
        while batch:
            storing = writer.submit(insert, connection, *batch)
            batch = next(remaining, None)
            storing.result()


@contextmanager
def loading(connection: sa.Connection, tables: Sequence[sa.Table]) -> Iterator[None]:
    """Set a transaction up to insert many rows whose ids are given, and not generated."""
    if connection.dialect.name == "postgresql":
        with _foreign_keys_checked_last(connection, tables):
            yield
        _advance_sequences(connection, tables)
        return
    if connection.dialect.name == "mysql":
        # Upstream's VCPU has the id 0, which would otherwise ask for the next free one.
        connection.exec_driver_sql("SET sql_mode = 'TRADITIONAL,NO_AUTO_VALUE_ON_ZERO'")
    else:
        connection.exec_driver_sql(f"PRAGMA cache_size = -{_SQLITE_CACHE_KIB}")
    yield


@contextmanager
def _foreign_keys_checked_last(connection: sa.Connection, tables: Sequence[sa.Table]) -> Iterator[None]:
    """Drop the foreign keys, and add them again after the load. A rollback restores them too.

    PostgreSQL checks a newly added key in one join, which is much faster than checking each row as it is inserted.
    """
    keys = connection.execute(_FOREIGN_KEYS, {"tables": [table.name for table in tables]}).all()
    for table, name, _ in keys:
        connection.exec_driver_sql(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    for table, name, definition in keys:
        connection.exec_driver_sql(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _advance_sequences(connection: sa.Connection, tables: Sequence[sa.Table]) -> None:
    for table in tables:
        if "id" in table.c:
            sequence = sa.func.pg_get_serial_sequence(table.name, "id")
            next_id = sa.func.coalesce(sa.func.max(table.c.id), 0) + 1
            connection.execute(sa.select(sa.func.setval(sequence, next_id, False)))
