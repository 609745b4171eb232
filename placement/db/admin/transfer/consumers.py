"""Upstream's consumers and allocations, as rows of our tables."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from more_itertools import chunked

from placement.db import tables
from placement.db.admin.transfer import bulk, upstream
from placement.db.admin.transfer.bulk import Batch, Values
from placement.db.admin.transfer.fleet import Fleet
from placement.db.admin.transfer.notices import Notice
from placement.db.admin.transfer.tidying import Tidier
from placement.db.bulk import listed, values_in
from placement.objects.claims import Owner


def _holdings() -> sa.Executable:
    """Each consumer with its allocations. If upstream has one UUID in several spellings, their rows are adjacent."""
    allocation, consumer = upstream.allocations.c, upstream.consumers.c
    amounts = listed(*allocation["resource_provider_id", "resource_class_id", "used"])
    held = (
        sa.select(
            allocation.consumer_id, amounts.label("amounts"), sa.func.min(allocation.created_at).label("created_at")
        )
        .group_by(allocation.consumer_id)
        .subquery()
    )
    digits = sa.func.lower(sa.func.trim(held.c.consumer_id))
    for decoration in ("urn:uuid:", "-", "{", "}"):
        digits = sa.func.replace(digits, decoration, "")
    return (
        sa.select(
            digits.label("digits"),
            *held.c["consumer_id", "amounts"],
            *consumer["id", "project_id", "user_id", "consumer_type_id", "generation", "updated_at"],
            sa.func.coalesce(consumer.created_at, held.c.created_at).label("created_at"),
        )
        .outerjoin_from(held, upstream.consumers, consumer.uuid == held.c.consumer_id)
        .order_by("digits")
    )


_IDLE_CONSUMERS = sa.select(upstream.consumers.c.uuid).where(
    ~sa.exists().where(upstream.allocations.c.consumer_id == upstream.consumers.c.uuid)
)


class Consumers:
    """Streams both tables, so memory does not grow with them."""

    def __init__(self, source: sa.Connection, tidier: Tidier, fleet: Fleet, default_owner: Owner) -> None:
        self._source = source
        self._tidier = tidier
        self._fleet = fleet
        self._default_owner = default_owner
        consumer = upstream.consumers.c
        self._projects = self._read_names("project", upstream.projects.c.external_id, consumer.project_id)
        self._users = self._read_names("user", upstream.users.c.external_id, consumer.user_id)
        self._types = self._read_names("consumer type", upstream.consumer_types.c.name, consumer.consumer_type_id)

    def batches(self) -> Iterator[Batch]:
        for (spelling,) in bulk.stream(self._source, _IDLE_CONSUMERS):
            self._tidier.leave_out(tables.consumers, Notice.CONSUMER_WITHOUT_ALLOCATIONS, repr(spelling))
        for chunk in chunked(self._consumers_with_allocations(), bulk.BATCH_ROWS):
            yield tables.consumers, [consumer for consumer, _ in chunk]
            yield tables.allocations, [row for _, allocations in chunk for row in allocations]

    def _read_names(self, kind: str, name: Any, reference: sa.Column[int]) -> dict[int, str]:
        in_use = set(self._source.scalars(sa.select(reference).distinct()))
        rows = self._source.execute(sa.select(name.table.c.id, name)).all()
        # Upstream never deletes a project or user, so an old cloud has thousands unused. They get one notice.
        if unused := [repr(text) for name_id, text in rows if name_id not in in_use]:
            self._tidier.note(Notice.UNUSED_RECORD, f"{kind} {', '.join(unused)}")
        return {name_id: self._tidier.text(kind, text) for name_id, text in rows if name_id in in_use}

    def _consumers_with_allocations(self) -> Iterator[tuple[Values, list[Values]]]:
        for uuid, rows in self._rows_by_consumer():
            records = {row.id: row for row in rows if row.id is not None}
            self._tidier.surplus[tables.consumers] -= len(records)
            if allocations := self._allocations(uuid, rows):
                self._tidier.surplus[tables.consumers] += 1
                # Of two merged spellings, keep the record with the higher generation: a generation must never fall.
                latest = max(records.values(), key=lambda row: (row.generation, row.id), default=rows[0])
                consumer = self._consumer(uuid, latest)
                owner = {"project_id": consumer["project_id"], "user_id": consumer["user_id"]}
                yield consumer, [allocation | owner for allocation in allocations]
            elif records:
                self._tidier.note(Notice.CONSUMER_WITHOUT_ALLOCATIONS, repr(uuid))

    def _rows_by_consumer(self) -> Iterator[tuple[str, list[Any]]]:
        for _, alike in groupby(bulk.stream(self._source, _holdings()), itemgetter(0)):
            by_uuid: dict[str, list[Any]] = {}
            for row in alike:
                by_uuid.setdefault(self._tidier.uuid("consumer", row.consumer_id), []).append(row)
            yield from by_uuid.items()

    def _consumer(self, uuid: str, row: Any) -> Values:
        project, user = self._projects.get(row.project_id), self._users.get(row.user_id)
        if project is None or user is None:
            self._tidier.note(Notice.CONSUMER_WITHOUT_OWNER, uuid)
        return {
            "uuid": uuid,
            "project_id": self._default_owner.project_id if project is None else project,
            "user_id": self._default_owner.user_id if user is None else user,
            "consumer_type": self._types.get(row.consumer_type_id),
            "generation": row.generation or 0,
            **self._tidier.times(row.created_at, row.updated_at),
        }

    def _allocations(self, uuid: str, rows: list[Any]) -> list[Values]:
        held: dict[tuple[int, int], Values] = {}
        numbers = (int(number) for row in rows for number in values_in(row.amounts))
        for provider_id, class_id, amount in chunked(numbers, 3):
            provider = self._fleet.providers.get(provider_id)
            name = self._fleet.class_names.get(class_id)
            earlier = held.get((provider_id, class_id))
            if provider and amount > 0 and not earlier:
                held[provider_id, class_id] = {
                    "consumer_uuid": uuid,
                    "provider_id": provider.id,
                    "resource_class": name,
                    "amount": amount,
                }
                continue
            notice = Notice.EMPTY_ALLOCATION if provider else Notice.DANGLING_ROW
            if earlier and amount > 0:
                earlier["amount"] += amount
                notice = Notice.REPEATED_ALLOCATION
            what = f"{amount} {name or f'of class id {class_id}'}"
            subject = f"{what} for consumer {uuid} on {provider or f'provider id {provider_id}'}"
            self._tidier.leave_out(tables.allocations, notice, subject)
        return list(held.values())
