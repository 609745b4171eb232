from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from placement.db import tables
from placement.db.admin import schema
from placement.db.connection.database import Database
from placement.db.connection.engine import Settings
from placement.objects.errors import BadSetup


@pytest.fixture
def open_database(make_database, engine_name):
    opened = []

    def make():
        opened.append(Database(Settings(make_database(engine_name))))
        return opened[-1]

    yield make
    for database in opened:
        database.close()


def describe(connection):
    """What Alembic's comparison leaves out: primary keys, what indexes include, checks and collations."""
    inspector = sa.inspect(connection)
    return {
        table: (
            inspector.get_pk_constraint(table),
            {
                index["name"]: {name: str(value) for name, value in index.get("dialect_options", {}).items()}
                for index in inspector.get_indexes(table)
            },
            sorted((check["name"], check["sqltext"]) for check in inspector.get_check_constraints(table)),
            {column["name"]: getattr(column["type"], "collation", None) for column in inspector.get_columns(table)},
        )
        for table in tables.metadata.tables
    }


def test_the_migrations_build_the_declared_tables(open_database):
    migrated, declared = open_database(), open_database()
    schema.upgrade(migrated)
    declared.write(tables.metadata.create_all)

    assert migrated.read(lambda c: compare_metadata(MigrationContext.configure(c), tables.metadata)) == []
    assert migrated.read(describe) == declared.read(describe)


def test_a_database_is_behind_until_it_is_upgraded_and_upgrading_twice_is_harmless(open_database):
    database = open_database()
    with pytest.raises(schema.SchemaBehind, match="db sync"):
        schema.require_current(database)

    schema.upgrade(database)
    schema.upgrade(database)

    assert schema.version(database) == max(path.name[:4] for path in Path("migrations/versions").glob("0*.py"))


def test_a_schema_from_a_newer_release_is_left_alone(open_database):
    database = open_database()
    schema.upgrade(database)
    database.write(sa.Connection.exec_driver_sql, "UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(BadSetup, match="9999, is from a newer release"):
        schema.upgrade(database)
