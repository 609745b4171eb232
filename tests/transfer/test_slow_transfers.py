"""On a large fleet each end of a transfer waits for the other, for longer than a server would put up with."""

import time

import pytest
import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer import upstream
from tests.transfer.legacy import Heard, Legacy, export_from, import_into, rows_of

_ONE_SECOND_OF_PATIENCE = {
    "postgresql": {"options": "-c idle_in_transaction_session_timeout=1s"},
    "mariadb": {"init_command": "SET wait_timeout = 1, idle_readonly_transaction_timeout = 1"},
}


def pausing_once():
    pauses = [1.5]
    return Heard(on_advance=lambda: pauses and time.sleep(pauses.pop()))


@pytest.mark.engines(*_ONE_SECOND_OF_PATIENCE)
def test_a_transfer_outlasts_the_timeouts_of_both_servers(engine_name, database_url, make_database, monkeypatch):
    def impatient(url):
        return sa.make_url(url).update_query_dict(_ONE_SECOND_OF_PATIENCE[engine_name]).render_as_string()

    source, way_back = Legacy(make_database(engine_name)).with_a_tidy_fleet(), Legacy(make_database(engine_name))
    monkeypatch.setattr("placement.db.connection.engine.ABANDONED_WRITE_SECONDS", 1)

    import_into(impatient(database_url), impatient(source.url), pausing_once())
    export_from(impatient(database_url), impatient(way_back.url), pausing_once())

    assert len(rows_of(database_url, tables.allocations)) == len(rows_of(way_back.url, upstream.allocations)) == 4
