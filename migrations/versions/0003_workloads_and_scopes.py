"""Workloads that outlive allocations, server groups, and the scopes and caps of rules."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from placement.db.tables import ExactText

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _add_columns("consumers", *_membership(), sa.Column("moving_to", sa.Integer))
    _add_columns(
        "affinity_rules",
        sa.Column("scope", ExactText(255)),
        sa.Column("max_together", sa.Integer, nullable=False, server_default="1"),
    )
    kept = op.create_table(
        "kept_workloads",
        sa.Column("consumer_uuid", ExactText(36), primary_key=True),
        sa.Column("workload", ExactText(255)),
        *_membership(),
        sa.Column("released_at", sa.DateTime, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "scopes",
        sa.Column("name", ExactText(255), primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "scope_aggregates",
        sa.Column("scope", ExactText(255), sa.ForeignKey("scopes.name"), primary_key=True),
        sa.Column("aggregate", ExactText(36), primary_key=True),
        if_not_exists=True,
    )
    _add_index("kept_workloads", "released_at")
    for column in ("server_group", "moving_to"):
        _add_index("consumers", column, sqlite_where=sa.text(f"{column} IS NOT NULL"))
    _carry_moves_over(kept)


def _membership() -> list[sa.Column[Any]]:
    return [
        sa.Column("from_flavor", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("server_group", ExactText(36)),
    ]


def _add_columns(table: str, *columns: sa.Column[Any]) -> None:
    present = {column["name"] for column in sa.inspect(op.get_bind()).get_columns(table)}
    for column in columns:
        if column.name not in present:
            op.add_column(table, column)


def _add_index(table: str, column: str, **options: Any) -> None:
    if not sa.inspect(op.get_bind()).has_index(table, f"ix_{table}_{column}"):
        op.create_index(f"ix_{table}_{column}", table, [column], **options)


def _carry_moves_over(kept: sa.Table) -> None:
    """Until now, a consumer that had handed its allocations over had its workload only on its stand-in."""
    connection = op.get_bind()
    consumers = sa.table("consumers", *map(sa.column, ("uuid", "project_id", "workload", "stands_in_for")))
    mover = consumers.alias("mover")
    is_stranger = (mover.c.project_id != consumers.c.project_id) | mover.c.workload.is_distinct_from(
        consumers.c.workload
    )
    moves = (
        sa.select(consumers.c.uuid, consumers.c.stands_in_for, consumers.c.workload, mover.c.uuid, is_stranger)
        .outerjoin_from(consumers, mover, mover.c.uuid == consumers.c.stands_in_for)
        .where(consumers.c.stands_in_for.is_not(None))
    )
    waiting = {}
    for stand_in, moving, workload, claimed, is_unrelated in connection.execute(moves).all():
        if not claimed:
            waiting[moving] = workload
        elif is_unrelated:
            op.execute(consumers.update().where(consumers.c.uuid == stand_in).values(stands_in_for=None))
    now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    for uuid in waiting.keys() - set(connection.scalars(sa.select(kept.c.consumer_uuid))):
        op.execute(kept.insert().values(consumer_uuid=uuid, workload=waiting[uuid], released_at=now))
