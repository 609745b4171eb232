"""Telling whether a database has been written to, from checksums that it works out itself."""

import hashlib
import operator
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Self

import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer import connections, upstream

# `trees` and `sections` are left out. They hold only random revisions, which change even when no value does.
OURS = [table for table in tables.metadata.sorted_tables if table not in (tables.trees, tables.sections)]
UPSTREAMS = upstream.metadata.sorted_tables


class _Contents(NamedTuple):
    rows: int
    checksum: int


@dataclass(frozen=True)
class Fingerprint:
    contents: dict[sa.Table, _Contents]

    @classmethod
    def take(cls, connection: sa.Connection, of: Iterable[sa.Table]) -> Self:
        if connection.dialect.name == "sqlite":
            link: Any = connection.connection.dbapi_connection
            link.create_function("crc32", 1, zlib.crc32)
        return cls({table: _contents(connection, table) for table in of})

    @classmethod
    def take_afresh(cls, engine: sa.Engine, of: Iterable[sa.Table]) -> Self:
        with connections.snapshot(engine) as connection:
            return cls.take(connection, of)

    def rows(self, table: sa.Table) -> int:
        return self.contents[table].rows

    def changes_in(self, engine: sa.Engine) -> str:
        """The tables that no longer hold what they did, in words. It is empty if there are none."""
        later = self.take_afresh(engine, self.contents)
        return ", ".join(
            f"{table.name} ({was.rows:,} rows, now {now.rows:,})" if was.rows != now.rows else f"{table.name} (edited)"
            for table, was in self.contents.items()
            if (now := later.contents[table]) != was
        )

    def __str__(self) -> str:
        listing = sorted((table.name, *contents) for table, contents in self.contents.items() if contents.rows)
        return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]


def _contents(connection: sa.Connection, table: sa.Table) -> _Contents:
    """The checksum is a sum over the rows, so their order does not matter."""
    line = reduce(operator.add, (sa.func.coalesce(sa.cast(column, sa.Text), "?") + "|" for column in table.c))
    is_postgresql = connection.dialect.name == "postgresql"
    checksum = sa.func.hashtext(line) if is_postgresql else sa.func.crc32(sa.cast(line, sa.LargeBinary))
    rows, total = connection.execute(sa.select(sa.func.count(), sa.func.sum(checksum)).select_from(table)).one()
    return _Contents(rows, int(total or 0))
