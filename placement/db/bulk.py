"""Statements over many keys or rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from operator import itemgetter
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sa
from more_itertools import chunked
from sqlalchemy.sql.visitors import iterate, replacement_traverse

from placement.objects.arrays import Ints

KEYS: sa.BindParameter[Any] = sa.bindparam("keys", expanding=True)
# For a statement that cannot be split. They are written into its text, as engines limit its parameters.
IDS: sa.BindParameter[Any] = sa.bindparam("ids", type_=sa.Integer, expanding=True, literal_execute=True)
_THE_KEY: Any = sa.bindparam("key")
# In a subquery, so that PostgreSQL does not look up every key in its statistics before it plans.
_ANY_KEY: Any = sa.any_(sa.func.coalesce(sa.select(sa.bindparam("key")).scalar_subquery()))
_CHUNK = 2000  # well inside every engine's limit on a statement's parameters
# MariaDB costs a list of 200 or more from a column's average, and so scans the table if the column is mostly null.
_CHUNK_FOR_NULLABLE = 199
_NAMED_IN_MESSAGES = 5
_ROOTS_IN_A_TEXT = 512
_COMMA: Any = sa.literal_column("','", sa.String)  # given as a value, it would be written in anew for each run


def rows_for(connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any], **values: Any) -> list[Any]:
    """The rows of a statement that tests `IN KEYS`, however many keys there are. Build the statement once."""
    rows: list[Any] = []
    for result in _results(connection, statement, keys, values):
        rows += result.all()
    return rows


def run_for(connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any], **values: Any) -> int:
    """Returns how many rows the statement matched."""
    return sum(result.rowcount for result in _results(connection, statement, keys, values))


def run_each(connection: sa.Connection, statement: sa.Executable, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(statement, rows)


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """The rows must have the same columns."""
    if not rows:
        return
    columns = ", ".join(rows[0])
    into = f"INSERT INTO {table.name} ({columns})"
    if connection.dialect.name == "postgresql":
        # One JSON value goes in several times faster than psycopg2 can quote the rows.
        statement = f"{into} SELECT {columns} FROM json_populate_recordset(NULL::{table.name}, %s)"
        for chunk in chunked(rows, _CHUNK):  # no other thread runs while one is encoded
            connection.exec_driver_sql(statement, (msgspec.json.encode(chunk).decode(),))
    elif connection.dialect.name == "mysql":
        # PyMySQL takes plain values as they are, so SQLAlchemy need not go over each row first.
        statement = f"{into} VALUES ({', '.join(['%s'] * len(rows[0]))})"
        connection.exec_driver_sql(statement, list(map(itemgetter(*rows[0]), rows)))
    else:
        connection.execute(table.insert(), rows)


def listed(*columns: Any) -> sa.ColumnElement[str]:
    """Many rows as one text, with commas between the values. It is several times quicker to fetch.

    MariaDB cuts the text at its max_allowed_packet, which is 16 MB by default.
    """
    texts = [sa.cast(column, sa.String) if isinstance(column.type, sa.Integer) else column for column in columns]
    return sa.func.aggregate_strings(reduce(lambda row, text: row + _COMMA + text, texts), _COMMA)


def part_of_fleet(root: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    """Group by this to keep each `listed` text short, however large the fleet."""
    return root // _ROOTS_IN_A_TEXT


def values_in(text: str | None) -> list[str]:
    """What a `listed` text holds."""
    return text.split(",") if text else []


def some_of(connection: sa.Connection, column: sa.ColumnElement[str], *conditions: sa.ColumnElement[bool]) -> str:
    """For a message: a column's first few values in quotes, and how many more there are. Empty if it has none."""
    values = sa.select(column).where(*conditions).distinct()
    first = connection.scalars(values.order_by(column).limit(_NAMED_IN_MESSAGES)).all()
    count = sa.select(sa.func.count()).select_from(values.subquery())
    more = connection.execute(count).scalar_one() - len(first) if len(first) == _NAMED_IN_MESSAGES else 0
    return ", ".join(map(repr, first)) + (f" and {more} more" if more > 0 else "")


def numbers_in(texts: Iterable[str | None], width: int) -> Ints:
    """What `listed` texts of `width` whole numbers a row hold, as an array for each of those columns."""
    return np.fromstring(",".join(filter(None, texts)), np.int64, sep=",").reshape(-1, width).T


def _results(
    connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any], values: dict[str, Any]
) -> Iterator[sa.CursorResult[Any]]:
    is_misjudged = connection.dialect.name == "mysql" and _tests_nullable_column(statement)
    for chunk in chunked(keys, _CHUNK_FOR_NULLABLE if is_misjudged else _CHUNK):
        if len(chunk) == 1:
            yield connection.execute(_testing(statement, _THE_KEY), {"key": chunk[0], **values})
        elif connection.dialect.name == "postgresql":
            yield connection.execute(_testing(statement, _ANY_KEY), {"key": chunk, **values})
        else:
            yield connection.execute(statement, {"keys": chunk, **values})


@lru_cache(maxsize=512)
def _testing(statement: Any, key: Any) -> Any:
    """With `= key` for `IN KEYS`. SQLAlchemy rewrites a statement for each list, which adds near a tenth to a claim."""

    def with_equals(element: Any, **_: Any) -> Any:
        return element.left == key if _tests_keys(element) else None

    return replacement_traverse(statement, {}, with_equals)


@lru_cache(maxsize=256)
def _tests_nullable_column(statement: Any) -> bool:
    parts: Iterable[Any] = iterate(statement)
    return any(_tests_keys(part) and getattr(part.left, "nullable", False) for part in parts)


def _tests_keys(element: Any) -> bool:
    return isinstance(element, sa.BinaryExpression) and getattr(element.right, "key", None) == KEYS.key
