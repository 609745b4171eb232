"""Upstream's classes, traits, providers, aggregates and inventories, as rows of our tables."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer import bulk, upstream
from placement.db.admin.transfer.bulk import Batch, Values
from placement.db.admin.transfer.notices import Notice
from placement.db.admin.transfer.providers import Provider, read_providers
from placement.db.admin.transfer.tidying import Tidier
from placement.db.bulk import listed, values_in
from placement.db.records.locks import new_tree
from placement.objects.inventory import MAX_AMOUNT, InventorySpec
from placement.objects.names import STANDARD_CLASSES


class Fleet:
    """Keeps names, providers and usages in memory, by upstream's ids. The long tables are streamed."""

    def __init__(self, source: sa.Connection, tidier: Tidier) -> None:
        self._source = source
        self._tidier = tidier
        self.providers = read_providers(source, tidier)
        self.usages = {key: used for key, used in upstream.usages(source).items() if key[0] in self.providers}
        self._traits = self._read_names(upstream.traits)
        self._classes = self._read_names(upstream.resource_classes)
        self._name_classes_in_use()
        self.class_names = {class_id: row["name"] for class_id, row in self._classes.items()}

    def batches(self) -> Iterator[Batch]:
        classes = (
            {"id": number, **self._classes[class_id]} for number, class_id in enumerate(sorted(self._classes), start=1)
        )
        roots = (provider for provider in self.providers.values() if provider.parent_id is None)
        yield from bulk.batches(tables.resource_classes, classes)
        yield from bulk.batches(tables.traits, self._traits.values())
        yield from bulk.batches(tables.providers, map(msgspec.structs.asdict, self.providers.values()))
        yield from bulk.batches(tables.trees, (new_tree(root.id) for root in roots))
        yield from bulk.batches(tables.inventories, self._inventories())
        yield from bulk.batches(tables.provider_traits, self._provider_traits())
        yield from bulk.batches(tables.provider_aggregates, self._provider_aggregates())

    def _read_names(self, table: sa.Table) -> dict[int, Values]:
        return {
            row.id: {"name": row.name, **self._tidier.times(row.created_at, row.updated_at)}
            for row in self._source.execute(sa.select(table))
        }

    def _name_classes_in_use(self) -> None:
        stocked = self._source.scalars(sa.select(upstream.inventories.c.resource_class_id).distinct())
        in_use = {*stocked, *(class_id for _, class_id in self.usages)}
        taken = {row["name"] for row in self._classes.values()}
        # Upstream stores the standard classes only once its service has started.
        standard = {class_id: name for class_id, name in enumerate(STANDARD_CLASSES) if name not in taken}
        for class_id in sorted(in_use - self._classes.keys()):
            name = standard.get(class_id, f"CUSTOM_UNNAMED_{abs(class_id)}")
            self._classes[class_id] = {"name": name, **self._tidier.times()}
            self._tidier.surplus[tables.resource_classes] += 1
            if class_id not in standard:
                self._tidier.note(Notice.UNNAMED_CLASS, f"class id {class_id} is {name}")

    def _inventories(self) -> Iterator[Values]:
        unmatched = dict(self.usages)
        query = sa.select(upstream.inventories).order_by(upstream.inventories.c.resource_provider_id)
        for row in bulk.stream(self._source, query):
            name = self.class_names[row.resource_class_id]
            provider = self.providers.get(row.resource_provider_id)
            if provider is None:
                subject = f"inventory of {name} on provider id {row.resource_provider_id}"
                self._tidier.leave_out(tables.inventories, Notice.DANGLING_ROW, subject)
                continue
            spec = self._spec_in_range(row, f"{name} on {provider}")
            used = unmatched.pop((row.resource_provider_id, row.resource_class_id), 0)
            if used > spec.capacity:
                self._tidier.note(Notice.OVER_COMMITTED, f"{name} on {provider}: {used} of {spec.capacity}")
            yield _inventory(provider, name, spec, used) | self._tidier.times(row.created_at, row.updated_at)
        for (provider_id, class_id), used in unmatched.items():
            provider, name = self.providers[provider_id], self.class_names[class_id]
            subject = f"{used} {name} on {provider}"
            self._tidier.add(tables.inventories, Notice.ALLOCATED_WITHOUT_INVENTORY, subject)
            spec = InventorySpec(total=min(used, MAX_AMOUNT), reserved=min(used, MAX_AMOUNT))
            yield _inventory(provider, name, spec, used) | self._tidier.times()

    def _spec_in_range(self, row: Any, subject: str) -> InventorySpec:
        stated = {field: getattr(row, field) for field in InventorySpec.__struct_fields__}
        mended = stated | {field: max(stated[field], 1) for field in ("min_unit", "max_unit", "step_size")}
        if not 0 <= row.allocation_ratio < math.inf:
            mended["allocation_ratio"] = 0.0
        if InventorySpec(**mended).capacity < 0:
            mended["reserved"] = row.total
        if changes := [f"{key} {old} is {mended[key]}" for key, old in stated.items() if old != mended[key]]:
            self._tidier.note(Notice.MENDED_INVENTORY, f"{subject}: {', '.join(changes)}")
        return InventorySpec(**mended)

    def _provider_traits(self) -> Iterator[Values]:
        names = {trait_id: row["name"] for trait_id, row in self._traits.items()}
        return self._memberships(upstream.provider_traits.c.trait_id, names, tables.provider_traits.c.trait)

    def _provider_aggregates(self) -> Iterator[Values]:
        link = upstream.provider_aggregates.c.aggregate_id
        in_use = set(self._source.scalars(sa.select(link).distinct()))
        uuids = {}
        for row in self._source.execute(sa.select(upstream.aggregates)):
            if row.id not in in_use:
                self._tidier.note(Notice.UNUSED_RECORD, f"aggregate {row.uuid!r}")
            elif row.uuid is not None:
                uuids[row.id] = self._tidier.uuid("aggregate", row.uuid)
        return self._memberships(link, uuids, tables.provider_aggregates.c.aggregate)

    def _memberships(self, link: Any, names: dict[int, str], column: Any) -> Iterator[Values]:
        """Rows for our `column`, from upstream's table that pairs a provider with the id in `link`."""
        member = link.table.c.resource_provider_id
        query = sa.select(member, listed(link)).group_by(member).order_by(member)
        for provider_id, linked_ids in bulk.stream(self._source, query):
            provider = self.providers.get(provider_id)
            held = []
            for linked_id in map(int, values_in(linked_ids)):
                if provider and linked_id in names:
                    held.append(names[linked_id])
                else:
                    owner = provider or f"provider id {provider_id}"
                    subject = f"{column.name} {names.get(linked_id, f'id {linked_id}')} of {owner}"
                    self._tidier.leave_out(column.table, Notice.DANGLING_ROW, subject)
            distinct = sorted(set(held))  # an aggregate may be there in two spellings
            self._tidier.surplus[column.table] -= len(held) - len(distinct)
            if provider:
                for name in distinct:
                    yield {"provider_id": provider.id, "root_id": provider.root_id, column.key: name}


def _inventory(provider: Provider, resource_class: str, spec: InventorySpec, used: int) -> Values:
    return {
        "provider_id": provider.id,
        "root_id": provider.root_id,
        "resource_class": resource_class,
        **msgspec.structs.asdict(spec),
        "capacity": spec.capacity,
        "used": used,
    }
