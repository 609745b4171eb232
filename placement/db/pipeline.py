"""Sending several writes to the server together. Waiting for each in turn is most of a small claim's time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

_HELD_BACK = "placement.held_back"


def install(engine: sa.Engine) -> None:
    """For a driver that can write parameters into a statement, and send several statements as one."""

    @sa.event.listens_for(engine, "do_executemany")
    def hold_back_each(cursor: Any, statement: str, rows: Any, context: Any) -> bool:
        held_back = context.root_connection.info.get(_HELD_BACK)
        if held_back is not None:
            held_back += (cursor.mogrify(statement, row) for row in rows)
        return held_back is not None

    @sa.event.listens_for(engine, "do_execute")
    def hold_back(cursor: Any, statement: str, row: Any, context: Any) -> bool:
        return hold_back_each(cursor, statement, [row], context)

    @sa.event.listens_for(engine, "do_execute_no_params")
    def send(cursor: Any, statement: str, context: Any) -> bool:
        cursor.execute(statement)
        # PyMySQL reports a later statement's error only when its result is read.
        while context.dialect.name == "mysql" and cursor.nextset():
            pass
        return True


@contextmanager
def in_one_round_trip(connection: sa.Connection) -> Iterator[None]:
    """For a few statements whose results are not read. They run, and may fail, when the block ends."""
    held_back: list[str | bytes] = []
    notes = connection.info
    notes[_HELD_BACK] = held_back
    try:
        yield
    finally:
        del notes[_HELD_BACK]
    if held_back:
        script = ";".join(one if isinstance(one, str) else one.decode() for one in held_back)
        connection.exec_driver_sql(script, execution_options={"no_parameters": True})
