"""The first schema.

MariaDB commits each statement of a migration by itself, so every step can be run again after an interruption.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

from placement.db.tables import ExactText

revision = "0001"
down_revision = None


def _required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def _key(name: str, kind: Any, *more: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, primary_key=True, autoincrement=False)


def _times() -> list[sa.Column[Any]]:
    return [_required("created_at", sa.DateTime), sa.Column("updated_at", sa.DateTime)]


def _provider_and_root() -> list[Any]:
    return [
        _key("provider_id", sa.Integer),
        _required("root_id", sa.Integer),
        sa.ForeignKeyConstraint(["provider_id", "root_id"], ["providers.id", "providers.root_id"], onupdate="CASCADE"),
    ]


def _create(table: str, *parts: Any, indexes: tuple[tuple[str, ...], ...] = ()) -> None:
    op.create_table(table, *parts, if_not_exists=True)
    for columns in indexes:
        _index(table, *columns)


def _index(table: str, *columns: str, **options: Any) -> None:
    name = "_".join(["ix", table, *columns])
    if not sa.inspect(op.get_bind()).has_index(table, name):
        op.create_index(name, table, list(columns), **options)


def upgrade() -> None:
    _create(
        "resource_classes",
        sa.Column("id", sa.Integer, primary_key=True),
        _required("name", ExactText(255), unique=True),
        *_times(),
    )
    _create("traits", _key("name", ExactText(255)), *_times())
    _create(
        "providers",
        sa.Column("id", sa.Integer, primary_key=True),
        _required("uuid", ExactText(36), unique=True),
        _required("name", ExactText(200), unique=True),
        _required("generation", sa.BigInteger),
        sa.Column("parent_id", sa.Integer, sa.ForeignKey("providers.id")),
        _required("root_id", sa.Integer),
        *_times(),
        sa.UniqueConstraint("id", "root_id"),
        indexes=(("parent_id",), ("root_id",)),
    )
    _create("trees", _key("root_id", sa.Integer, sa.ForeignKey("providers.id")), _required("revision", sa.BigInteger))
    _create(
        "inventories",
        *_provider_and_root(),
        _key("resource_class", ExactText(255), sa.ForeignKey("resource_classes.name", onupdate="CASCADE")),
        *[_required(name, sa.Integer) for name in ("total", "reserved", "min_unit", "max_unit", "step_size")],
        _required("allocation_ratio", sa.Double),
        _required("capacity", sa.BigInteger),
        _required("used", sa.BigInteger),
        *_times(),
        sa.CheckConstraint("used >= 0 AND capacity >= 0", name="amounts"),
        sa.CheckConstraint("min_unit >= 1 AND max_unit >= 1 AND step_size >= 1", name="units"),
        indexes=(("resource_class", "root_id"),),
    )
    _create(
        "provider_traits",
        *_provider_and_root(),
        _key("trait", ExactText(255), sa.ForeignKey("traits.name")),
        indexes=(("trait", "root_id", "provider_id"),),
    )
    _create(
        "provider_aggregates",
        *_provider_and_root(),
        _key("aggregate", ExactText(36)),
        indexes=(("aggregate", "root_id", "provider_id"), ("root_id", "aggregate")),
    )
    _create(
        "consumers",
        _key("uuid", ExactText(36)),
        _required("project_id", ExactText(255)),
        _required("user_id", ExactText(255)),
        sa.Column("consumer_type", ExactText(255)),
        sa.Column("workload", ExactText(255)),
        sa.Column("stands_in_for", ExactText(36)),
        _required("generation", sa.BigInteger),
        *_times(),
    )
    for column in ("workload", "stands_in_for"):
        _index("consumers", column, sqlite_where=sa.text(f"{column} IS NOT NULL"))
    _index("consumers", "project_id", "user_id")
    _create(
        "allocations",
        _key("consumer_uuid", ExactText(36), sa.ForeignKey("consumers.uuid")),
        _key("provider_id", sa.Integer),
        _key("resource_class", ExactText(255)),
        _required("amount", sa.Integer),
        _required("project_id", ExactText(255)),
        _required("user_id", ExactText(255)),
        sa.ForeignKeyConstraint(
            ["provider_id", "resource_class"],
            ["inventories.provider_id", "inventories.resource_class"],
            onupdate="CASCADE",
        ),
        sa.CheckConstraint("amount >= 1", name="amount"),
        indexes=(("provider_id", "resource_class"),),
    )
    _index("allocations", "project_id", "user_id", "amount", postgresql_include=["resource_class"])
    _create(
        "affinity_rules",
        _key("name", ExactText(255)),
        _required("first_workload", ExactText(255)),
        _required("second_workload", ExactText(255)),
        _required("policy", ExactText(32)),
        _required("weight", sa.Double),
        _required("revision", sa.BigInteger),
        *_times(),
        indexes=(("first_workload",), ("second_workload",)),
    )
