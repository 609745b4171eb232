"""Listing consumers, with all that they hold, in one statement."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from placement.db.records.listing import Page, meets, one_page
from placement.db.search.predicates import Condition
from placement.db.tables import allocations, changed_at, consumers, now, providers
from placement.objects.names import UNKNOWN_TYPE
from placement.objects.request import Group

_ON_PROVIDER = providers.c.id == allocations.c.provider_id


class ConsumerFilter(Struct, frozen=True, kw_only=True):
    project_id: str | None
    user_id: str | None
    consumer_type: str | None
    workload: str | None
    in_tree: str | None
    older_than: int | None  # seconds
    unchanged_for: int | None


def list_consumers(connection: sa.Connection, wanted: ConsumerFilter, page: Page) -> Sequence[Any]:
    """A row for each allocation, in order of consumer. Each begins: consumer, provider, class, amount."""
    listed = one_page(sa.select(consumers).where(*_conditions(wanted)), consumers.c.uuid, page).subquery()
    statement = (
        sa.select(
            listed.c.uuid,
            providers.c.uuid.label("provider"),
            *allocations.c["resource_class", "amount"],
            *listed.c["project_id", "user_id", "consumer_type", "workload", "generation", "created_at"],
            changed_at(listed),
        )
        .join_from(listed, allocations, allocations.c.consumer_uuid == listed.c.uuid)
        .join(providers, _ON_PROVIDER)
        .order_by(listed.c.uuid)
    )
    return connection.execute(statement).all()


def _conditions(wanted: ConsumerFilter) -> Iterator[Condition]:
    for name in ("project_id", "user_id", "workload"):
        if (value := getattr(wanted, name)) is not None:
            yield consumers.c[name] == value
    if wanted.consumer_type is not None:
        yield sa.func.coalesce(consumers.c.consumer_type, UNKNOWN_TYPE) == wanted.consumer_type
    if wanted.in_tree is not None:
        holders = sa.select(allocations.c.consumer_uuid).join_from(allocations, providers, _ON_PROVIDER)
        yield consumers.c.uuid.in_(holders.where(meets(Group(in_tree=wanted.in_tree))))
    if wanted.older_than is not None:
        yield consumers.c.created_at <= now() - timedelta(seconds=wanted.older_than)
    if wanted.unchanged_for is not None:
        yield changed_at(consumers) <= now() - timedelta(seconds=wanted.unchanged_for)
