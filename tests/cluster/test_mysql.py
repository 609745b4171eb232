"""Oracle's MySQL in place of MariaDB. PLACEMENT_MYSQLD names its server program, as `tox -e mysql` arranges."""

import os

import pytest

from tests.stress.test_interrupted_sync import (  # noqa: F401
    test_a_sync_that_was_killed_is_finished_by_the_next,
    test_several_workers_can_sync_at_once,
)
from tests.support.databases import MariaDB
from tests.test_gabbits import test_gabbit  # noqa: F401
from tests.test_upgrade import test_every_read_is_the_same_and_moves_carry_on  # noqa: F401
from tests.transfer import test_migration_page

MYSQLD = os.environ.get("PLACEMENT_MYSQLD")
pytestmark = pytest.mark.skipif(not MYSQLD, reason="PLACEMENT_MYSQLD is not set: run `tox -e mysql`")


class MySQL(MariaDB):
    name = "mysql"
    fast_settings = (("innodb-flush-log-at-trx-commit", 0), ("innodb-flush-method", "nosync"), ("sync-binlog", 0))

    def initial_command(self):
        return [MYSQLD, *self._base_options(), "--initialize-insecure"]

    def command(self):
        return [MYSQLD, *super().command()[1:], "--mysqlx=OFF"]


@pytest.fixture(scope="module")
def server():
    with MySQL() as running:
        yield running


@pytest.fixture
def database_url(server):
    """The tests that are imported above get this database, in place of one on each usual engine."""
    return server.create_database()


def test_a_cloud_moves_in_and_back_out(server):
    test_migration_page.test_a_cloud_moves_in_and_back_out(server.name, lambda _engine: server.create_database())
