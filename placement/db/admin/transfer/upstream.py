"""The tables that OpenStack Placement's `db sync` creates, as far as reading and filling them needs."""

from typing import Any

import sqlalchemy as sa

from placement.objects.errors import BadSetup

REVISION = "a082b8bb98d0"
# A standard class's id is its place in os-resource-classes, from 0.
FIRST_CUSTOM_CLASS_ID = 10_000

metadata = sa.MetaData()


def _table(name: str, *columns: sa.Column[Any], has_id: bool = True) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        *([sa.Column("id", sa.Integer, primary_key=True)] if has_id else []),
        *columns,
        sa.Column("created_at", sa.DateTime),
        sa.Column("updated_at", sa.DateTime),
    )


def _integers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer) for name in names]


resource_classes = _table("resource_classes", sa.Column("name", sa.String(255), unique=True))
traits = _table("traits", sa.Column("name", sa.String(255), unique=True))
aggregates = _table("placement_aggregates", sa.Column("uuid", sa.String(36), unique=True))
projects = _table("projects", sa.Column("external_id", sa.String(255), unique=True))
users = _table("users", sa.Column("external_id", sa.String(255), unique=True))
consumer_types = _table("consumer_types", sa.Column("name", sa.String(255), unique=True))

providers = _table(
    "resource_providers",
    sa.Column("uuid", sa.String(36), unique=True),
    sa.Column("name", sa.String(200), unique=True),
    *_integers("generation", "root_provider_id", "parent_provider_id"),
)
provider_traits = _table("resource_provider_traits", *_integers("resource_provider_id", "trait_id"), has_id=False)
provider_aggregates = _table(
    "resource_provider_aggregates", *_integers("resource_provider_id", "aggregate_id"), has_id=False
)
inventories = _table(
    "inventories",
    *_integers("resource_provider_id", "resource_class_id"),
    *_integers("total", "reserved", "min_unit", "max_unit", "step_size"),
    # Single precision on MySQL, which sends six digits: the same ones that upstream's API shows.
    sa.Column("allocation_ratio", sa.Float),
)
consumers = _table(
    "consumers",
    sa.Column("uuid", sa.String(36), unique=True),
    *_integers("project_id", "user_id", "generation", "consumer_type_id"),
)
allocations = _table(
    "allocations",
    sa.Column("consumer_id", sa.String(36), index=True),
    *_integers("resource_provider_id", "resource_class_id", "used"),
)

version = sa.Table("alembic_version", metadata, sa.Column("version_num", sa.String(32), primary_key=True))


def require_schema(connection: sa.Connection, advice: str) -> None:
    missing = sorted(set(metadata.tables) - set(sa.inspect(connection).get_table_names()))
    if missing:
        lack = f"the table {missing[0]}" if providers.name not in missing else "its tables"
        raise BadSetup(f"That is not a current OpenStack Placement database: it lacks {lack}. {advice}")


def usages(connection: sa.Connection) -> dict[tuple[int, int], int]:
    """How much is allocated, by provider id and class id."""
    key = (allocations.c.resource_provider_id, allocations.c.resource_class_id)
    sums = sa.select(*key, sa.func.sum(allocations.c.used)).where(allocations.c.used > 0).group_by(*key)
    return {(provider, class_id): int(used) for provider, class_id, used in connection.execute(sums)}
