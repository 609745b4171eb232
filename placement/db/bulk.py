"""Statements over many keys or rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from more_itertools import chunked

KEYS: sa.BindParameter[Any] = sa.bindparam("keys", expanding=True)
CHUNK = 2000  # well inside every engine's limit on a statement's parameters


def rows_for(connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any]) -> list[Any]:
    """The rows of a statement that tests `IN KEYS`, however many keys there are."""
    rows: list[Any] = []
    for chunk in chunked(keys, CHUNK):
        rows += connection.execute(statement, {"keys": chunk}).all()
    return rows


def run_for(connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any], **values: Any) -> None:
    for chunk in chunked(keys, CHUNK):
        connection.execute(statement, {"keys": chunk, **values})


def run_each(connection: sa.Connection, statement: sa.Executable, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(statement, rows)
