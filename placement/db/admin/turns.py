"""Letting one `db sync` at a time change a MariaDB or MySQL schema.

A transaction cannot be the lock, because each change of schema commits by itself. A named lock cannot either, because
Galera's nodes do not share it. So the lock is a small table that exists only during a migration. Its holder adds a
numbered row each second, and a rival takes over once the rows have stopped coming.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from sqlalchemy.schema import DropTable

from placement.db.connection.database import Database, LostRace
from placement.db.connection.flavours import error_code
from placement.objects.errors import Unavailable

_BEAT_SECONDS = 1
_POLL_SECONDS = 0.2
# Polls are counted, and not seconds, because Galera holds up the holder and its rivals alike during a long ALTER.
SILENT_POLLS = 50
_NO_SUCH_TABLE = 1146

_beats = sa.Table(
    "sync_in_progress", sa.MetaData(), sa.Column("beat", sa.Integer, primary_key=True, autoincrement=False)
)


@contextmanager
def taking_turns(database: Database) -> Iterator[None]:
    _wait_for_turn(database)
    done = threading.Event()
    heart = threading.Thread(target=_beat_until, args=(database, done), daemon=True)
    heart.start()
    try:
        yield
    finally:
        done.set()
        heart.join()
        with suppress(Unavailable):  # the next sync will take over
            database.write(lambda connection: connection.execute(DropTable(_beats, if_exists=True)))


def _wait_for_turn(database: Database) -> None:
    last, silent = 0, 0
    while (beat := database.write(_take, last if silent >= SILENT_POLLS else 0)) is not None:
        last, silent = beat, silent + 1 if beat == last else 0
        time.sleep(_POLL_SECONDS)


def _take(connection: sa.Connection, abandoned_at: int) -> int | None:
    """Take the turn if it is free or was abandoned at that beat. Otherwise, return its holder's last beat."""
    try:
        _beats.create(connection, checkfirst=True)
        last = _last_beat(connection)
        if last not in (0, abandoned_at):
            return last
        connection.execute(_beats.insert(), {"beat": last + 1})  # the primary key lets only one rival do this
    except sa.exc.ProgrammingError as error:
        if error_code(error) == _NO_SUCH_TABLE:  # the holder has just finished
            raise LostRace from None
        raise
    return None


def _beat_until(database: Database, done: threading.Event) -> None:
    while not done.wait(_BEAT_SECONDS):
        with suppress(Unavailable):
            database.write(lambda connection: connection.execute(_beats.insert(), {"beat": _last_beat(connection) + 1}))


def _last_beat(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(_beats.c.beat))) or 0
