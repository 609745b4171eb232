"""Listing consumers, and changing a workload by itself."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from placement.db.connection.database import LostRace
from placement.db.records.claims import Holdings, read_holdings, read_with_kept
from placement.db.records.listing import meets, one_page
from placement.db.records.locks import confirm_locked, lock_trees
from placement.db.search.predicates import Condition
from placement.db.tables import allocations, changed_at, consumers, kept_workloads, now, providers
from placement.objects.claims import Membership
from placement.objects.consumers import ConsumerFilter, membership_in
from placement.objects.errors import NotFound
from placement.objects.names import UNKNOWN_TYPE
from placement.objects.records import Page
from placement.objects.request import Group

_ON_PROVIDER = providers.c.id == allocations.c.provider_id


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


def membership_of(connection: sa.Connection, uuid: str) -> Membership:
    found, kept = read_with_kept(connection, [uuid])
    if (membership := membership_in(uuid, found.consumers, kept)) is None:
        raise _not_found(uuid)
    return membership


def set_workload(connection: sa.Connection, uuid: str, workload: str | None) -> None:
    """Set it by hand, on the consumer and on any stand-in, so that it counts on both hosts of a move."""
    locked = lock_trees(connection, _roots(read_holdings(connection, [uuid])), only_use_changes=True)
    found, kept = read_with_kept(connection, [uuid])
    confirm_locked(_roots(found), locked)
    label = {"workload": workload, "from_flavor": False}
    if uuid in found.consumers:
        change = consumers.update().where(consumers.c.uuid == uuid).values(stands_in_for=None)
    elif uuid in kept:
        change = kept_workloads.update().where(kept_workloads.c.consumer_uuid == uuid).values(released_at=now())
    else:
        raise _not_found(uuid)
    if not connection.execute(change, label).rowcount:
        raise LostRace  # it has claimed meanwhile
    connection.execute(consumers.update().where(consumers.c.stands_in_for == uuid), label)


def _not_found(uuid: str) -> NotFound:
    return NotFound(f"No such consumer {uuid}: it holds no allocations, and no workload is kept for it.")


def _roots(found: Holdings) -> set[int]:
    return {address.root_id for address in found.addresses.values()}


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
