"""The schema. Classes, traits and aggregates are stored by name, so no worker keeps a map of their ids."""

import secrets
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

# A tree's id, and its revision as text.
TreeVersion = tuple[int, str]

# A prime, so that hosts whose ids are evenly spaced still fall into all of them.
SECTIONS = 1021

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


class ExactText(sa.TypeDecorator[str]):
    """Text that compares byte for byte on every engine, letter case and trailing spaces included."""

    impl = sa.String
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[Any]:
        if dialect.name == "mysql":
            collation = "utf8mb4_nopad_bin" if getattr(dialect, "is_mariadb", False) else "utf8mb4_0900_bin"
            return mysql.VARCHAR(self.length, charset="utf8mb4", collation=collation)
        return sa.String(self.length, collation="C" if dialect.name == "postgresql" else None)


def now() -> datetime:
    """The present as the tables store it: UTC, in whole seconds."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def new_revision() -> int:
    """A token for a tree's state. It is random, so a restored backup or a reused id cannot repeat one."""
    return secrets.randbits(63)


def changed_at(table: sa.FromClause) -> sa.Label[datetime]:
    return sa.func.coalesce(table.c.updated_at, table.c.created_at).label("changed_at")


def looks_up(key: sa.ColumnElement[int], target: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    """Joins from a few rows. On bare columns PostgreSQL would first probe both indexes, to cost a merge join."""
    return target == key + sa.literal_column("0")


def _times() -> list[sa.Column[datetime]]:
    return [sa.Column("created_at", sa.DateTime, nullable=False), sa.Column("updated_at", sa.DateTime)]


def _provider_and_root() -> list[sa.schema.SchemaItem]:
    """A row's provider, with a copy of its root that follows it when it is re-parented."""
    return [
        sa.Column("provider_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("root_id", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(["provider_id", "root_id"], ["providers.id", "providers.root_id"], onupdate="CASCADE"),
    ]


def _membership() -> list[sa.Column[Any]]:
    return [
        sa.Column("workload", ExactText(255)),
        sa.Column("from_flavor", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("server_group", ExactText(36)),
    ]


resource_classes = sa.Table(
    "resource_classes",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),  # only gives the order of listing
    sa.Column("name", ExactText(255), nullable=False, unique=True),
    *_times(),
)

traits = sa.Table("traits", metadata, sa.Column("name", ExactText(255), primary_key=True), *_times())

providers = sa.Table(
    "providers",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("uuid", ExactText(36), nullable=False, unique=True),
    sa.Column("name", ExactText(200), nullable=False, unique=True),
    sa.Column("generation", sa.BigInteger, nullable=False),
    sa.Column("parent_id", sa.Integer, sa.ForeignKey("providers.id"), index=True),
    # A root names itself. There is no foreign key, as MariaDB could then neither insert nor delete a root.
    sa.Column("root_id", sa.Integer, nullable=False, index=True),
    *_times(),
    # The name after Python's casefold(), which can make it three times as long.
    sa.Column("folded_name", ExactText(600), nullable=False, server_default=""),
    # 0, so that the index refuses a new name that differs from another only in letter case. Where such twins were
    # imported, or stored before that rule, each but the first has its id here.
    sa.Column("twin", sa.Integer, nullable=False, server_default="0"),
    sa.Index(None, "folded_name", "twin", unique=True),
    sa.UniqueConstraint("id", "root_id"),
)

# One row per root. Workers keep what they have read of a tree for as long as its revisions stand.
trees = sa.Table(
    "trees",
    metadata,
    sa.Column("root_id", sa.Integer, sa.ForeignKey("providers.id"), primary_key=True, autoincrement=False),
    # Any write to the tree replaces the first. All but writes of allocations replace the second too.
    sa.Column("state_revision", sa.BigInteger, nullable=False),
    sa.Column("setup_revision", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("section", sa.Integer, nullable=False, server_default="0", index=True),  # root_id % SECTIONS
)

# A write to a tree also revises its section, so these few rows tell a worker where to look for changes.
sections = sa.Table(
    "sections",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
)

inventories = sa.Table(
    "inventories",
    metadata,
    *_provider_and_root(),
    sa.Column(
        "resource_class", ExactText(255), sa.ForeignKey("resource_classes.name", onupdate="CASCADE"), primary_key=True
    ),
    sa.Column("total", sa.Integer, nullable=False),
    sa.Column("reserved", sa.Integer, nullable=False),
    sa.Column("min_unit", sa.Integer, nullable=False),
    sa.Column("max_unit", sa.Integer, nullable=False),
    sa.Column("step_size", sa.Integer, nullable=False),
    sa.Column("allocation_ratio", sa.Double, nullable=False),
    # Both are derived, so that no search does arithmetic on ratios or sums allocations.
    sa.Column("capacity", sa.BigInteger, nullable=False),
    sa.Column("used", sa.BigInteger, nullable=False),
    *_times(),
    sa.CheckConstraint("used >= 0 AND capacity >= 0", name="amounts"),
    sa.CheckConstraint("min_unit >= 1 AND max_unit >= 1 AND step_size >= 1", name="units"),
    sa.Index(None, "resource_class", "root_id"),
)

provider_traits = sa.Table(
    "provider_traits",
    metadata,
    *_provider_and_root(),
    sa.Column("trait", ExactText(255), sa.ForeignKey("traits.name"), primary_key=True),
    sa.Index(None, "trait", "root_id", "provider_id"),
)

provider_aggregates = sa.Table(
    "provider_aggregates",
    metadata,
    *_provider_and_root(),
    sa.Column("aggregate", ExactText(36), primary_key=True),
    sa.Index(None, "aggregate", "root_id", "provider_id"),
    sa.Index(None, "root_id", "aggregate"),
)

# A consumer exists exactly as long as it holds an allocation.
consumers = sa.Table(
    "consumers",
    metadata,
    sa.Column("uuid", ExactText(36), primary_key=True),
    sa.Column("project_id", ExactText(255), nullable=False),
    sa.Column("user_id", ExactText(255), nullable=False),
    sa.Column("consumer_type", ExactText(255)),
    *_membership(),
    # The consumer whose allocations and workload this one took over, as in nova's moves.
    sa.Column("stands_in_for", ExactText(36)),
    # The root that it has taken while it still holds its old one, as in an evacuation.
    sa.Column("moving_to", sa.Integer),
    sa.Column("generation", sa.BigInteger, nullable=False),
    *_times(),
    # Most are null, and SQLite would take an index that held them for useless.
    *(
        sa.Index(None, column, sqlite_where=sa.text(f"{column} IS NOT NULL"))
        for column in ("workload", "server_group", "stands_in_for", "moving_to")
    ),
    sa.Index(None, "project_id", "user_id"),
)

# What a consumer that holds nothing gets back when it claims again.
kept_workloads = sa.Table(
    "kept_workloads",
    metadata,
    sa.Column("consumer_uuid", ExactText(36), primary_key=True),
    *_membership(),
    sa.Column("released_at", sa.DateTime, nullable=False, index=True),
)

allocations = sa.Table(
    "allocations",
    metadata,
    sa.Column("consumer_uuid", ExactText(36), sa.ForeignKey("consumers.uuid"), primary_key=True),
    sa.Column("provider_id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("resource_class", ExactText(255), primary_key=True),
    sa.Column("amount", sa.Integer, nullable=False),
    # Copies of the consumer's, so that a project's usages are one stretch of one index.
    sa.Column("project_id", ExactText(255), nullable=False),
    sa.Column("user_id", ExactText(255), nullable=False),
    sa.ForeignKeyConstraint(
        ["provider_id", "resource_class"], ["inventories.provider_id", "inventories.resource_class"], onupdate="CASCADE"
    ),
    sa.CheckConstraint("amount >= 1", name="amount"),
    sa.Index(None, "provider_id", "resource_class"),
    sa.Index(None, "project_id", "user_id", "amount", postgresql_include=["resource_class"]),
)

affinity_rules = sa.Table(
    "affinity_rules",
    metadata,
    sa.Column("name", ExactText(255), primary_key=True),
    sa.Column("first_workload", ExactText(255), nullable=False, index=True),
    sa.Column("second_workload", ExactText(255), nullable=False, index=True),
    sa.Column("policy", ExactText(32), nullable=False),
    sa.Column("weight", sa.Double, nullable=False),
    sa.Column("scope", ExactText(255)),
    sa.Column("max_together", sa.Integer, nullable=False, server_default="1"),
    # Claims under a hard rule that looks beyond their own host queue on this, since they may share no tree.
    sa.Column("revision", sa.BigInteger, nullable=False),
    *_times(),
)

scopes = sa.Table(
    "scopes",
    metadata,
    sa.Column("name", ExactText(255), primary_key=True),
    # Replaced by any write of the scope, or of a rule that uses it. Workers keep its aggregates while it stands.
    sa.Column("revision", sa.BigInteger, nullable=False),
)

scope_aggregates = sa.Table(
    "scope_aggregates",
    metadata,
    sa.Column("scope", ExactText(255), sa.ForeignKey("scopes.name"), primary_key=True),
    sa.Column("aggregate", ExactText(36), primary_key=True),
)
