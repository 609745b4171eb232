"""Creating the schema, and telling which one a database holds."""

import threading
from functools import cache
from importlib.resources import files

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from placement.db.database import Database
from placement.db.tables import metadata
from placement.objects.errors import BadSetup, Unavailable

_UPSTREAM_TABLE = "placement_aggregates"
_LOCK_KEY = 8778
_ALEMBIC = threading.Lock()  # it keeps its state in module globals


class SchemaBehind(Unavailable):
    pass


def upgrade(database: Database) -> None:
    """Bring the schema up to date. Several processes may do so at once."""
    database.read(_refuse_upstream)
    if database.engine.dialect.name == "sqlite":
        # Stored in the file. It lets searches run while another worker writes.
        database.read(sa.Connection.exec_driver_sql, "PRAGMA journal_mode = WAL")
    with _ALEMBIC:
        database.write(_upgrade)


def stamp(database: Database, revision: str) -> None:
    if revision not in {"base", "head", *_revisions()}:
        raise BadSetup(f"{revision!r} is not a schema version. They are: {', '.join(_revisions())}.")
    database.read(_refuse_upstream)
    database.write(lambda connection: command.stamp(_config(connection), revision))


def version(database: Database) -> str | None:
    return database.read(_version)


def require_current(database: Database) -> None:
    if version(database) != _revisions()[0]:
        raise SchemaBehind("The database's schema is missing or behind: run `placement-manage db sync`.")


def analyze(database: Database) -> None:
    """Refresh the query planner's statistics, as after a bulk load."""
    verb = "ANALYZE TABLE" if database.engine.dialect.name == "mysql" else "ANALYZE"
    for table in metadata.tables:
        database.read(sa.Connection.exec_driver_sql, f"{verb} {table}")


def _config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("placement.migrations")).replace("%", "%%"))
    return config


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def _version(connection: sa.Connection) -> str | None:
    _refuse_upstream(connection)
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in _revisions():
        raise BadSetup(f"The database's schema, {revision}, is from a newer release or another program.")
    return revision


def _refuse_upstream(connection: sa.Connection) -> None:
    if sa.inspect(connection).has_table(_UPSTREAM_TABLE):
        raise BadSetup(
            "This database belongs to OpenStack Placement, and was left as it is. Point "
            "[placement_database] connection at an empty one, and run `placement-manage db import URL`."
        )


def _upgrade(connection: sa.Connection) -> None:
    # SQLite's write transaction is a lock already, and Galera has no named locks.
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_KEY)))
    _version(connection)
    command.upgrade(_config(connection), "head")
