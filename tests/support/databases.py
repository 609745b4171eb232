"""Scratch database servers, each in a temporary folder and on a free loopback port.

with PostgreSQL() as server:
    url = server.create_database()
"""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

from tests.support.processes import free_port, kill_with_children
from tests.support.running import Running

_START_SECONDS = 60


def execute(url, statement, **parameters):
    """Run one statement outside any transaction, and return its rows."""
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    return _execute_on(engine, statement, parameters)


def _execute_on(engine, statement, parameters):
    with engine.connect() as connection:
        result = connection.execute(sa.text(statement), parameters)
        return result.all() if result.returns_rows else []


class Engine(Running):
    """What the three engines have in common.

    `durable=True` keeps the stock settings. `durable=False` gives up flushing to disk for speed.
    """

    name = ""

    def __init__(self, durable=False):
        self.durable = durable
        self.folder = Path(tempfile.mkdtemp(prefix=f"placement-{self.name}-"))
        self._numbers = itertools.count(1)

    @classmethod
    def missing(cls):
        """Why this engine cannot run here, or None if it can."""

    def start(self):
        pass

    def stop(self):
        pass

    def kill(self):
        """Stop as a crash would."""

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)


class SQLite(Engine):
    """A folder of database files. Flushing is the service's choice: see `sqlite_synchronous`."""

    name = "sqlite"

    def create_database(self):
        return f"sqlite:///{self.folder}/placement_{next(self._numbers)}.db"

    def drop_database(self, url):
        for path in self.folder.glob(Path(sa.make_url(url).database).name + "*"):
            path.unlink()


class Server(Engine):
    """An engine with a process of its own. `settings` are further server options, by name."""

    fast_settings = ()
    stop_signal = signal.SIGTERM
    admin_database = ""

    def __init__(self, durable=False, settings=None):
        super().__init__(durable)
        self.settings = dict(() if durable else self.fast_settings) | (settings or {})
        self.port = free_port()
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"
        self.process = None
        # Kept open, since connecting costs more than creating a database.
        admin_url = self.url(self.admin_database)
        self._admin = sa.create_engine(admin_url, isolation_level="AUTOCOMMIT", pool_pre_ping=True)

    def create_database(self):
        name = f"placement_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def execute(self, statement, **parameters):
        return _execute_on(self._admin, statement, parameters)

    def start(self):
        if not self.data.exists():
            self.initialise()
        self.process = self._spawn(self.command())
        self.wait_until_ready()

    def initialise(self):
        if self._spawn(self.initial_command()).wait():
            raise RuntimeError(f"{self.name} could not make its data folder:\n{self.log.read_text()}")

    def wait_until_ready(self):
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(sa.exc.OperationalError):
                self.execute("SELECT 1")
                return
            time.sleep(0.05)
        raise RuntimeError(f"{self.name} did not start:\n{self.log.read_text()}")

    def stop(self):
        self._admin.dispose()
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()

    def kill(self):
        self._admin.dispose()
        if self.process:
            kill_with_children(self.process)

    def _spawn(self, command, **options):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )


class PostgreSQL(Server):
    name = "postgresql"
    admin_database = "postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    fast_settings = (("fsync", "off"), ("full_page_writes", "off"), ("synchronous_commit", "off"))

    @staticmethod
    def program(name):
        # Debian keeps the server's programs off the PATH, in a folder per version.
        folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        return shutil.which(name, path=os.pathsep.join([*folders, *os.get_exec_path()]))

    @classmethod
    def missing(cls):
        return None if cls.program("initdb") else "PostgreSQL is not installed: initdb was not found"

    def url(self, database):
        return f"postgresql+psycopg2://postgres@127.0.0.1:{self.port}/{database}"

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {sa.make_url(url).database} WITH (FORCE)")

    def initial_command(self):
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        return [self.program("initdb"), "-D", self.data, *options]

    def command(self):
        address = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        options = [f"--{name}={value}" for name, value in (address | self.settings).items()]
        return [self.program("postgres"), "-D", self.data, *options]

    def close(self):
        self.stop()  # a killed server leaves its shared memory behind
        super().close()

    def _spawn(self, command):
        if os.geteuid() != 0:
            return super()._spawn(command)
        shutil.chown(self.folder, "nobody")  # PostgreSQL refuses to run as root
        return super()._spawn(command, user="nobody")


class MariaDB(Server):
    name = "mariadb"
    admin_database = "mysql"
    fast_settings = (
        ("innodb-flush-log-at-trx-commit", 0),
        ("innodb-flush-method", "nosync"),
        ("innodb-doublewrite", 0),
        ("innodb-file-per-table", 0),
        ("innodb-stats-persistent", 0),
        ("debug-no-sync", 1),
    )

    @staticmethod
    def program(name):
        return shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

    @classmethod
    def missing(cls):
        return None if cls.program("mariadbd") else "MariaDB is not installed: mariadbd was not found"

    def url(self, database):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{database}"

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {sa.make_url(url).database}")

    def initial_command(self):
        options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--debug-no-sync"]
        return [self.program("mariadb-install-db"), *self._base_options(), *options]

    def command(self):
        address = {
            "bind-address": "127.0.0.1",
            "port": self.port,
            "socket": self.folder / "server.sock",
            "pid-file": self.folder / "server.pid",
        }
        options = [f"--{name}={value}" for name, value in (address | self.settings).items()]
        return [self.program("mariadbd"), *self._base_options(), *options]

    def _base_options(self):
        # A starting server deletes the temporary tables that it finds, so no two may share a tmpdir.
        options = ["--no-defaults", f"--datadir={self.data}", f"--tmpdir={self.folder}"]
        return [*options, "--user=root"] if os.geteuid() == 0 else options


ENGINES = {engine.name: engine for engine in (SQLite, PostgreSQL, MariaDB)}
