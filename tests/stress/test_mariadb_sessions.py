"""What a MariaDB session is told, and the plans that it must find without being told more."""

import re
import socket

import pytest
import sqlalchemy as sa

from placement.db.bulk import KEYS, rows_for
from placement.db.tables import consumers
from tests.stress.node import migrate, opened
from tests.stress.relay import Relay

pytestmark = pytest.mark.engines("mariadb")
# Of those that ProxySQL tracks, the ones that the service has a use for.
TRACKED = {"sql_mode", "group_concat_max_len", "innodb_lock_wait_timeout", "wsrep_sync_wait", "autocommit"}


def variables_set(url):
    query = "SELECT variable_name, session_value, global_value FROM information_schema.system_variables"
    with opened(url) as database:
        rows = database.read(lambda link: link.exec_driver_sql(f"{query} WHERE variable_scope = 'SESSION'").all())
    # These come from the handshake and from SET TRANSACTION, which ProxySQL follows too.
    implied = re.compile("character_set|collation|tx_isolation|transaction_isolation")
    return {name.lower() for name, own, usual in rows if own != usual and not implied.match(name.lower())}


def test_behind_proxysql_only_variables_that_it_tracks_are_set(database_url):
    assert variables_set(database_url) - TRACKED == {"idle_write_transaction_timeout"}
    with Relay(database_url) as relay:
        question = b"select @@version_comment limit 1"
        relay.rewrites = {question: b"select '(ProxySQL)'".ljust(len(question))}
        assert {"group_concat_max_len"} <= variables_set(relay.url) <= TRACKED


def test_a_long_list_of_keys_uses_the_index_of_a_column_that_is_mostly_null(database_url):
    def plans_of(connection):
        connection.exec_driver_sql(
            "INSERT INTO consumers (uuid, project_id, user_id, generation, created_at, workload) "
            "SELECT seq, 'p', 'u', 1, now(), if(seq < 10, seq, NULL) FROM seq_1_to_20000"
        )
        connection.exec_driver_sql("ANALYZE TABLE consumers").all()
        sent = []
        sa.event.listen(connection, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
        found = rows_for(connection, sa.select(consumers).where(consumers.c.workload.in_(KEYS)), map(str, range(900)))
        assert len(found) == 9
        return {connection.exec_driver_sql(f"EXPLAIN {text}", values).one().key for text, values in sent[:]}

    with opened(migrate(database_url)) as database:
        assert database.read(plans_of) == {"ix_consumers_workload"}


def test_pymysql_still_keeps_its_socket_where_the_service_reaches_for_it(database_url):
    with opened(database_url) as database:
        link = database.read(lambda connection: connection.connection.dbapi_connection)
        assert link._sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 10_000
