"""Reads of who holds what."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from placement.db.records.providers import BY_UUID, rows_of
from placement.db.tables import allocations, changed_at, consumers, looks_up, providers

FROM_CONSUMERS = consumers.join(allocations).join(providers, looks_up(allocations.c.provider_id, providers.c.id))

_OF_CONSUMER = (
    sa.select(
        providers.c.uuid,
        providers.c.generation,
        *allocations.c["resource_class", "amount"],
        *consumers.c["project_id", "user_id", "consumer_type", "workload"],
        consumers.c.generation.label("consumer_generation"),
        changed_at(consumers),
    )
    .select_from(FROM_CONSUMERS)
    .where(consumers.c.uuid == sa.bindparam("consumer"))
)
_ON_PROVIDER = (
    sa.select(providers.c.generation, *allocations.c["consumer_uuid", "resource_class", "amount"])
    .outerjoin_from(providers, allocations, looks_up(providers.c.id, allocations.c.provider_id))
    .where(BY_UUID)
)
_ON_PROVIDER_WITH_CONSUMERS = _ON_PROVIDER.add_columns(consumers.c.generation, changed_at(consumers)).outerjoin(
    consumers, consumers.c.uuid == allocations.c.consumer_uuid
)


def of_consumer(connection: sa.Connection, uuid: str) -> Sequence[Any]:
    """Rows that begin: provider, its generation, class, amount."""
    return connection.execute(_OF_CONSUMER, {"consumer": uuid}).all()


def on_provider(connection: sa.Connection, uuid: str, with_consumers: bool) -> tuple[int, Sequence[Any]]:
    """The provider's generation, and rows of that, consumer, class and amount.

    `with_consumers` adds each consumer's generation and time of change, which doubles the cost.
    """
    rows = rows_of(connection, _ON_PROVIDER_WITH_CONSUMERS if with_consumers else _ON_PROVIDER, uuid)
    generation, consumer, *_ = rows[0]
    return generation, rows if consumer else []


@cache
def _usages(by_user: bool, by_type: bool) -> sa.Executable:
    owner = (consumers if by_type else allocations).c
    owned = [owner.project_id == sa.bindparam("project"), *([owner.user_id == sa.bindparam("user")] if by_user else [])]
    kind, name = consumers.c.consumer_type, allocations.c.resource_class
    total = sa.cast(sa.func.sum(allocations.c.amount), sa.BigInteger)
    if not by_type:
        return sa.select(sa.null(), name, total).where(*owned).group_by(name)
    totals = sa.select(kind, name, total).join_from(consumers, allocations).where(*owned).group_by(kind, name)
    return sa.union_all(totals, sa.select(kind, sa.null(), sa.func.count()).where(*owned).group_by(kind))


def usages(connection: sa.Connection, project: str, user: str | None, by_type: bool) -> Sequence[Any]:
    """Rows of consumer type, class and total amount. `by_type` adds rows with no class, which count consumers."""
    return connection.execute(_usages(user is not None, by_type), {"project": project, "user": user}).all()
