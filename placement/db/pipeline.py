"""Sending several writes to the server together. Waiting for each in turn is most of a small claim's time."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import sqlalchemy as sa

_held_back: ContextVar[list[str | bytes] | None] = ContextVar("held_back", default=None)


def install(engine: sa.Engine) -> None:
    """For a driver that can write parameters into a statement, and send several statements as one."""
    sa.event.listen(engine, "do_execute", _hold_back)
    sa.event.listen(engine, "do_executemany", _hold_back_each)


@contextmanager
def in_one_round_trip(connection: sa.Connection) -> Iterator[None]:
    """For a few statements on this connection whose results are not read. They run when the block ends."""
    statements: list[str | bytes] = []
    token = _held_back.set(statements)
    try:
        yield
    finally:
        _held_back.reset(token)
    if statements:
        script = ";".join(one if isinstance(one, str) else one.decode() for one in statements)
        connection.exec_driver_sql(script, execution_options={"is_script": True})


def _hold_back(cursor: Any, statement: str, row: Any, context: Any) -> bool:
    """True tells SQLAlchemy that the statement has been dealt with."""
    if not context.execution_options.get("is_script"):
        return _hold_back_each(cursor, statement, [row], context)
    cursor.execute(statement)
    # PyMySQL reports a later statement's error only when its result is read.
    while context.dialect.name == "mysql" and cursor.nextset():
        pass
    return True


def _hold_back_each(cursor: Any, statement: str, rows: Any, _context: Any) -> bool:
    statements = _held_back.get()
    if statements is not None:
        statements += (cursor.mogrify(statement, row) for row in rows)
    return statements is not None
