"""Statements over many keys or rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from more_itertools import chunked
from sqlalchemy.sql.visitors import replacement_traverse

KEYS: sa.BindParameter[Any] = sa.bindparam("keys", expanding=True)
_CHUNK = 2000  # well inside every engine's limit on a statement's parameters


def rows_for(connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any]) -> list[Any]:
    """The rows of a statement that tests `IN KEYS`, however many keys there are."""
    rows: list[Any] = []
    for result in _results(connection, statement, keys, {}):
        rows += result.all()
    return rows


def run_for(connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any], **values: Any) -> int:
    """Returns how many rows the statement matched."""
    return sum(result.rowcount for result in _results(connection, statement, keys, values))


def _results(
    connection: sa.Connection, statement: sa.Executable, keys: Iterable[Any], values: dict[str, Any]
) -> Iterator[sa.CursorResult[Any]]:
    for chunk in chunked(keys, _CHUNK):
        if len(chunk) == 1:
            yield connection.execute(_for_one_key(statement), {"key": chunk[0], **values})
        else:
            yield connection.execute(statement, {"keys": chunk, **values})


@lru_cache(maxsize=256)
def _for_one_key(statement: Any) -> Any:
    """With = for IN. SQLAlchemy rewrites a statement for each list, which adds near a tenth to a claim."""

    def with_equals(element: Any, **_: Any) -> Any:
        tests_keys = isinstance(element, sa.BinaryExpression) and getattr(element.right, "key", None) == KEYS.key
        return element.left == sa.bindparam("key") if tests_keys else None

    return replacement_traverse(statement, {}, with_equals)


def run_each(connection: sa.Connection, statement: sa.Executable, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(statement, rows)
