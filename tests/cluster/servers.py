"""A Galera cluster and PgBouncer, from Debian's packages, on loopback."""

import contextlib
import os
import re
import shutil
import signal
from pathlib import Path

import pymysql

from tests.support.databases import MariaDB, PostgreSQL
from tests.support.processes import free_port, wait_until

_GALERA = Path("/usr/lib/galera/libgalera_smm.so")


class _Unprivileged:
    """Neither PgBouncer nor the rsync server of a Galera node works as root."""

    def _spawn(self, command, **options):
        if os.geteuid() == 0:
            for path in (self.folder, *self.folder.rglob("*")):
                shutil.chown(path, "nobody")
            options["user"] = "nobody"
        return super()._spawn(command, **options)


class GaleraNode(_Unprivileged, MariaDB):
    def __init__(self):
        super().__init__(durable=True)
        self.group_address = f"127.0.0.1:{free_port()}"
        provider = f"gmcast.listen_addr=tcp://{self.group_address};ist.recv_addr=127.0.0.1:{free_port()}"
        self.settings = {
            "binlog-format": "ROW",
            "innodb-autoinc-lock-mode": 2,
            "innodb-log-file-size": "16M",
            "wsrep-on": "ON",
            "wsrep-provider": _GALERA,
            "wsrep-provider-options": f"{provider};gcache.size=64M",
            "wsrep-node-address": self.group_address,
            "wsrep-sst-receive-address": f"127.0.0.1:{free_port()}",
            "wsrep-slave-threads": 4,
        }

    @classmethod
    def missing(cls):
        is_there = _GALERA.exists() and shutil.which("rsync")
        return super().missing() or (None if is_there else "galera-4 and rsync are not both installed")

    def _base_options(self):
        return [option for option in super()._base_options() if option != "--user=root"]

    def join(self, others):
        """With no others, it founds the cluster."""
        self.settings["wsrep-cluster-address"] = "gcomm://" + ",".join(node.group_address for node in others)
        self.start()
        wait_until(lambda: self.status("wsrep_local_state_comment") == "Synced", "the node is in step")

    def rejoin(self, others):
        """After a crash, it first finds how far it had got, as Debian's start-up script does."""
        self._spawn([*self.command(), "--wsrep-recover"]).wait()
        self.settings["wsrep-start-position"] = re.findall(r"Recovered position: (\S+)", self.log.read_text())[-1]
        self.join(others)

    def status(self, name):
        return self._ask(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1]

    def set_isolated(self, is_isolated):
        self._ask(f"SET GLOBAL wsrep_provider_options = 'gmcast.isolate={is_isolated:d}'")

    def _ask(self, statement):
        """Through the bare driver, since a node that is cut off refuses even SQLAlchemy's ROLLBACK."""
        with pymysql.connect(host="127.0.0.1", port=self.port, user="root") as link, link.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall()


@contextlib.contextmanager
def galera_cluster(size=3):
    with contextlib.ExitStack() as stack:
        nodes = []
        for _ in range(size):
            node = stack.enter_context(contextlib.closing(GaleraNode()))
            node.join(nodes)
            nodes.append(node)
        yield nodes


class PgBouncer(PostgreSQL):
    """In transaction mode, with fewer connections to the server than the service has to it."""

    name = "pgbouncer"
    stop_signal = signal.SIGKILL  # it keeps no data, and ignores SIGQUIT if a background job started it

    def __init__(self, server):
        super().__init__()
        (self.folder / "users.txt").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users.txt\n"
            "pool_mode = transaction\ndefault_pool_size = 10\nmax_client_conn = 500\n"
            "server_login_retry = 1\nquery_wait_timeout = 10\nquery_timeout = 60\n"
        )

    @classmethod
    def missing(cls):
        return super().missing() or (None if MariaDB.program("pgbouncer") else "PgBouncer is not installed")

    def initialise(self):
        pass

    def command(self):
        return [MariaDB.program("pgbouncer"), "pgbouncer.ini"]
