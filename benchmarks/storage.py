"""A database server that holds each fleet twice: in upstream's tables, and imported into ours."""

import hashlib
import time
from contextlib import closing, contextmanager

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from benchmarks import filling
from placement.db import tables
from placement.db.admin.transfer import upstream
from tests.support.databases import ENGINES, execute
from tests.support.service import Service
from tests.support.upstream import upstream_venv

# These speed up loading, and leave no trace in the files.
_BUILDING_SETTINGS = {
    "postgresql": {
        "shared_buffers": "3GB",
        "maintenance_work_mem": "1GB",
        "work_mem": "256MB",
        "max_wal_size": "16GB",
        "fsync": "off",
        "full_page_writes": "off",
        "autovacuum": "off",
        "wal_level": "minimal",
        "max_wal_senders": 0,
    },
    "mariadb": {"innodb-buffer-pool-size": "3G", "innodb-doublewrite": 0, "innodb-flush-log-at-trx-commit": 0},
}


@contextmanager
def database_server(engine, keep=None, only_building=False):
    """With stock, durable settings, unless nothing will be timed. Under `keep` its files outlast the run."""
    server = ENGINES[engine](durable=True)
    if only_building and engine in _BUILDING_SETTINGS:
        server.settings |= _BUILDING_SETTINGS[engine]
    if keep is None:
        with server:
            yield server
        return
    server.folder.rmdir()
    server.folder = keep.absolute() / engine
    server.data, server.log = server.folder / "data", server.folder / "server.log"
    server.folder.mkdir(parents=True, exist_ok=True)
    try:
        server.start()
        yield server
    finally:
        server.stop()


class Databases:
    """The two copies of one fleet. Each is built unless the server has it already."""

    def __init__(self, server, fleet):
        self._server = server
        self._fleet = fleet
        self.import_seconds = None
        self.upstream = self._ensure("upstream", self._fill, is_usable=lambda url: True)
        self.ours = self._ensure("ours", self._import, is_usable=_upgrade)

    def _ensure(self, side, build, is_usable):
        name = f"{side}_{self._fleet.name}_{self._fleet.size}_{self._fleet.seed}"
        is_file = self._server.name == "sqlite"
        url = f"sqlite:///{self._server.folder}/{name}.db" if is_file else self._server.url(name)
        record = self._server.folder / f"{name}.built"
        digest = _digest(self._fleet)
        if not (record.exists() and record.read_text() == digest and is_usable(url)):
            record.unlink(missing_ok=True)
            if is_file:
                self._server.drop_database(url)
            else:
                self._server.execute(f"DROP DATABASE IF EXISTS {name}")
                self._server.execute(f"CREATE DATABASE {name}")
            build(url)
            if self._server.name == "postgresql":
                # What the server would soon do by itself, in the middle of the timings.
                execute(url, "VACUUM ANALYZE")
                execute(url, "CHECKPOINT")
            record.write_text(digest)
        return url

    def _fill(self, url):
        with closing(Service(url, venv=upstream_venv())) as service:
            service.manage("db", "sync")
        filling.fill_upstream(url, self._fleet)
        if self._server.name == "mariadb":
            execute(url, f"ANALYZE TABLE {', '.join(upstream.metadata.tables)}")
        elif self._server.name == "sqlite":
            execute(url, "ANALYZE")
            execute(url, "PRAGMA journal_mode = WAL")

    def _import(self, url):
        with closing(Service(url)) as service:
            start = time.perf_counter()
            service.manage("db", "import", self.upstream)
            self.import_seconds = time.perf_counter() - start


def _digest(fleet):
    """Of a sample of the hosts, so that a kept fleet is built again only when its own recipe changes."""
    hosts = map(fleet.host, range(0, fleet.size, max(fleet.size // 100, 1)))
    return hashlib.sha256(repr([(host.providers, host.consumers) for host in hosts]).encode()).hexdigest()


def _upgrade(url):
    """Bring a kept database up to date. That fails if a migration has been edited since it ran."""
    with closing(Service(url)) as service:
        service.manage("db", "sync")
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        return not compare_metadata(MigrationContext.configure(connection), tables.metadata)
