import itertools
import multiprocessing
import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from placement.db.admin import schema, turns
from placement.db.tables import metadata
from tests.stress.node import migrate, opened
from tests.stress.run import IS_LONG


def _sync_until_killed(url, changes):
    made = itertools.count(1)
    with opened(url) as database:

        @sa.event.listens_for(database.engine, "after_cursor_execute")
        def die(_connection, _cursor, statement, *_):
            if statement.lstrip().startswith(("CREATE", "ALTER", "INSERT")) and next(made) == changes:
                os.kill(os.getpid(), signal.SIGKILL)

        schema.upgrade(database)


def _assert_whole(url):
    with opened(url) as database:
        schema.require_current(database)
        assert (
            database.read(lambda connection: compare_metadata(MigrationContext.configure(connection), metadata)) == []
        )


def test_a_sync_that_was_killed_is_finished_by_the_next(database_url, monkeypatch):
    monkeypatch.setattr(turns, "SILENT_POLLS", 0)
    exit_codes = []
    for changes in range(1, 100, 1 if IS_LONG else 4):
        sync = multiprocessing.get_context("fork").Process(target=_sync_until_killed, args=(database_url, changes))
        sync.start()
        sync.join()
        exit_codes.append(sync.exitcode)
        if sync.exitcode != -signal.SIGKILL:
            break
    assert len(exit_codes) > 3 and exit_codes[-1] == 0
    _assert_whole(database_url)


def _sync_in_two_threads(url):
    with ThreadPoolExecutor() as threads:
        list(threads.map(migrate, [url] * 2))


def sync_at_once(urls):
    with ProcessPoolExecutor(len(urls), multiprocessing.get_context("fork")) as workers:
        list(workers.map(_sync_in_two_threads, urls))
    for url in urls:
        _assert_whole(url)


def test_several_workers_can_sync_at_once(database_url):
    sync_at_once([database_url] * 3)


@pytest.mark.engines("mariadb")
def test_a_slow_sync_keeps_its_turn(database_url, monkeypatch):
    monkeypatch.setattr(turns, "SILENT_POLLS", 5)
    monkeypatch.setattr(turns, "_BEAT_SECONDS", 0.05)
    with ThreadPoolExecutor() as threads, opened(database_url) as database:
        with turns.taking_turns(database):
            rival = threads.submit(migrate, database_url)
            time.sleep(2.5)
            assert database.read(lambda connection: sa.inspect(connection).get_table_names()) == ["sync_in_progress"]
        rival.result()
    _assert_whole(database_url)
