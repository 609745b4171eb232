"""Creating the schema, and telling which one a database holds."""

import threading
from contextlib import nullcontext
from functools import cache
from importlib.resources import files

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from placement.db.admin.turns import taking_turns
from placement.db.connection.database import Database
from placement.db.connection.engine import is_missing_file
from placement.db.records.catalog import add_standard_names
from placement.db.tables import metadata
from placement.objects.errors import BadSetup, Unavailable

_UPSTREAM_TABLE = "placement_aggregates"
_LOCK_KEY = 8778
_ALEMBIC = threading.Lock()  # Alembic keeps its state in module globals, so threads must take turns


class SchemaBehind(Unavailable):
    pass


def upgrade(database: Database) -> None:
    """Bring the schema and the standard names up to date. Several processes may do so at once."""
    upgrade_tables(database)
    database.write(add_standard_names)


def upgrade_tables(database: Database) -> None:
    database.read(_refuse_upstream)
    if database.engine.dialect.name == "sqlite":
        # This mode lets searches run while another worker writes. The file remembers it.
        database.read(sa.Connection.exec_driver_sql, "PRAGMA journal_mode = WAL")
    with _ALEMBIC:
        if version(database) != _revisions()[0]:
            with taking_turns(database) if database.engine.dialect.name == "mysql" else nullcontext():
                database.write(_upgrade)
    require_current(database)


def stamp(database: Database, revision: str) -> None:
    if revision not in {"base", "head", *_revisions()}:
        raise BadSetup(f"{revision!r} is not a schema version. They are: {', '.join(_revisions())}.")
    _require_file(database)
    database.read(_refuse_upstream)
    database.write(lambda connection: command.stamp(_config(connection), revision))


def version(database: Database) -> str | None:
    return None if is_missing_file(database.engine) else database.read(_version)


def require_current(database: Database) -> None:
    _require_file(database)
    if version(database) != _revisions()[0]:
        raise SchemaBehind("The database's schema is missing or behind: run `placement-manage db sync`.")
    present = database.read(lambda connection: sa.inspect(connection).get_table_names())
    if missing := sorted(metadata.tables.keys() - present):
        raise SchemaBehind(
            f"The database lacks tables: {', '.join(missing)}. Restore a backup or, if it never had them, "
            "run `placement-manage db stamp base` and then `db sync`."
        )


def require_upgradable(connection: sa.Connection) -> None:
    """Refuse a PostgreSQL user who could not migrate the schema. It writes nothing, so a dry run can ask too."""
    may_create = sa.select(sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE"))
    is_postgresql = connection.dialect.name == "postgresql"
    if is_postgresql and _version(connection) != _revisions()[0] and not connection.scalar(may_create):
        raise BadSetup(
            "The database user may not create tables. Make it the database's owner, or grant it CREATE on the schema."
        )


def analyze(database: Database) -> None:
    """Refresh the query planner's statistics, as after a bulk load."""
    verb = "ANALYZE TABLE" if database.engine.dialect.name == "mysql" else "ANALYZE"
    for table in metadata.tables:
        database.read(sa.Connection.exec_driver_sql, f"{verb} {table}")


def _require_file(database: Database) -> None:
    if is_missing_file(database.engine):
        raise SchemaBehind(
            "The SQLite file that [placement_database] connection names does not exist: "
            "correct the path, or run `placement-manage db sync`."
        )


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
    _require_utf8(connection)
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


def _require_utf8(connection: sa.Connection) -> None:
    # SQL_ASCII stores any text, but counts its length in bytes, and so refuses names that the API allows.
    if connection.dialect.name == "postgresql":
        encoding = connection.scalar(sa.text("SHOW server_encoding"))
        if encoding != "UTF8":
            raise BadSetup(
                f"The database's encoding is {encoding}, and must be UTF8. "
                "Create one with `createdb --encoding UTF8 --template template0`."
            )


def _upgrade(connection: sa.Connection) -> None:
    # Rivals wait here on PostgreSQL. SQLite's write transaction is a lock already, and MariaDB has taken turns.
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_KEY)))
    _version(connection)
    require_upgradable(connection)
    command.upgrade(_config(connection), "head")
