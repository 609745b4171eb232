"""A database server that holds each fleet twice: in upstream's tables, and imported into ours."""

import hashlib
import time
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from benchmarks import filling, fleets
from placement.db.admin.transfer import upstream
from tests.support.databases import ENGINES, execute
from tests.support.service import Service
from tests.support.upstream import upstream_venv


@contextmanager
def database_server(engine, keep=None):
    """With stock, durable settings. Under `keep` its files outlast the run."""
    server = ENGINES[engine](durable=True)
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
    """The two copies of one fleet. Each is built unless the server has it from the same code."""

    def __init__(self, server, fleet):
        self._server = server
        self._fleet = fleet
        self.import_seconds = None
        recipe = [Path(fleets.__file__), Path(filling.__file__)]
        self.upstream = self._ensure("upstream", recipe, self._fill)
        migrations = sorted(Path(str(files("placement.migrations.versions"))).glob("*.py"))
        self.ours = self._ensure("ours", recipe + migrations, self._import)

    def _ensure(self, side, recipe, build):
        name = f"{side}_{self._fleet.name}_{self._fleet.size}_{self._fleet.seed}"
        is_file = self._server.name == "sqlite"
        url = f"sqlite:///{self._server.folder}/{name}.db" if is_file else self._server.url(name)
        record = self._server.folder / f"{name}.built"
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in recipe)).hexdigest()
        if not (record.exists() and record.read_text() == digest):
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
