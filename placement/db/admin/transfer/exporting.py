"""Copying our database into an empty upstream one: the way back."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import count
from typing import Any

import sqlalchemy as sa

from placement.db import tables
from placement.db.admin import schema
from placement.db.admin.transfer import bulk, checks, connections, fingerprints, upstream
from placement.db.admin.transfer.bulk import Batch, Values
from placement.db.admin.transfer.connections import DatabaseFailed
from placement.db.admin.transfer.fingerprints import Fingerprint
from placement.db.admin.transfer.notices import Notice, Outcome, Report
from placement.db.admin.transfer.providers import parents_first
from placement.db.bulk import insert
from placement.db.connection.database import Database
from placement.db.records import scopes
from placement.objects.inventory import InventorySpec
from placement.objects.names import CUSTOM_PREFIX, STANDARD_CLASSES

_SCHEMA_ADVICE = "Create them with OpenStack Placement's own `placement-manage db sync`."
_FILLED = [table for table in upstream.metadata.sorted_tables if table is not upstream.version]
_RECORDS = (upstream.providers, upstream.inventories, upstream.consumers, upstream.allocations)
_CATALOGS = (upstream.resource_classes, upstream.traits)
_LOOKUPS = (upstream.aggregates, upstream.projects, upstream.users, upstream.consumer_types)
# Upstream's MySQL tables ignore letter case and may be Latin-1, so they can refuse these texts.
_FREE_TEXT = {upstream.providers: "name", upstream.projects: "external_id", upstream.users: "external_id"}


def export_database(database: Database, url: str, report: Report) -> Outcome:
    target_engine = connections.upstream_engine(url, "rw")
    schema.require_current(database)
    with connections.all_or_nothing(target_engine) as target:
        upstream.require_schema(target, _SCHEMA_ADVICE)
        checks.require_empty(target, _RECORDS, _CATALOGS)
        with connections.snapshot(database.engine) as source:
            fingerprint = Fingerprint.take(source, fingerprints.OURS)
            counts = {ours: fingerprint.rows(ours) for ours in checks.COUNTERPARTS}
            _copy(source, target, counts, report)
        copy = Fingerprint.take(target, fingerprints.UPSTREAMS)
        checks.require_unchanged(database.engine, fingerprint)
    return Outcome({table.name: rows for table, rows in counts.items()}, str(fingerprint), str(copy))


def _copy(source: sa.Connection, target: sa.Connection, counts: dict[sa.Table, int], report: Report) -> None:
    report.start(sum(counts.values()))
    rows = _UpstreamRows(source)
    with bulk.loading(target, _FILLED), closing(rows.batches()) as batches:
        for table in (*_CATALOGS, *_LOOKUPS):  # the target has no providers, so nothing refers to these rows
            target.execute(table.delete())
        for table, batch in batches:
            _insert(target, table, batch)
            report.advance(0 if table in _LOOKUPS else len(batch))
    checks.require_counts(target, {checks.COUNTERPARTS[ours]: rows for ours, rows in counts.items()})
    checks.require_usages(checks.recorded_as_used(source), _usages(target))
    _note_what_has_no_place(source, report)
    _note_rounded_ratios(source, target, rows.class_ids, report)


class _UpstreamRows:
    """Our rows in upstream's form. Providers keep their ids, and what we refer to by name is given a number."""

    def __init__(self, source: sa.Connection) -> None:
        self._source = source
        self._now = tables.now()
        classes = sa.select(tables.resource_classes.c.name).order_by(tables.resource_classes.c.id)
        self.class_ids = _class_ids(source.scalars(classes))
        self._trait_ids = self._number(tables.traits.c.name)
        self._aggregate_ids = self._number(tables.provider_aggregates.c.aggregate)
        self._project_ids = self._number(tables.consumers.c.project_id)
        self._user_ids = self._number(tables.consumers.c.user_id)
        self._type_ids = self._number(tables.consumers.c.consumer_type)

    def batches(self) -> Generator[Batch, None, None]:
        contents = {
            upstream.resource_classes: self._catalog(tables.resource_classes, self.class_ids),
            upstream.traits: self._catalog(tables.traits, self._trait_ids),
            upstream.aggregates: self._lookup("uuid", self._aggregate_ids),
            upstream.projects: self._lookup("external_id", self._project_ids),
            upstream.users: self._lookup("external_id", self._user_ids),
            upstream.consumer_types: self._lookup("name", self._type_ids),
            upstream.providers: self._providers(),
            upstream.inventories: self._inventories(),
            upstream.provider_traits: self._memberships(tables.provider_traits.c.trait, "trait_id", self._trait_ids),
            upstream.provider_aggregates: self._memberships(
                tables.provider_aggregates.c.aggregate, "aggregate_id", self._aggregate_ids
            ),
            upstream.consumers: self._consumers(),
            upstream.allocations: self._allocations(),
        }
        for table, rows in contents.items():
            yield from bulk.batches(table, rows)

    def _number(self, column: sa.Column[str]) -> dict[str, int]:
        names = sa.select(column).where(column.is_not(None)).distinct().order_by(column)
        return dict(zip(self._source.scalars(names), count(1)))

    def _catalog(self, table: sa.Table, ids: dict[str, int]) -> Iterator[Values]:
        for row in bulk.stream(self._source, sa.select(table)):
            yield {"id": ids[row.name], "name": row.name, **_times(row)}

    def _lookup(self, column: str, ids: dict[str, int]) -> Iterator[Values]:
        return ({"id": number, column: name, "created_at": self._now} for name, number in ids.items())

    def _providers(self) -> Iterator[Values]:
        everyone = sa.select(tables.providers).order_by(tables.providers.c.id)
        rows = {row.id: row for row in self._source.execute(everyone)}
        for provider_id in parents_first({row.id: row.parent_id for row in rows.values()}):
            row = rows[provider_id]
            yield {
                "id": row.id,
                "uuid": row.uuid,
                "name": row.name,
                "generation": row.generation,
                "parent_provider_id": row.parent_id,
                "root_provider_id": row.root_id,
                **_times(row),
            }

    def _inventories(self) -> Iterator[Values]:
        for row in bulk.stream(self._source, sa.select(tables.inventories)):
            yield {
                "resource_provider_id": row.provider_id,
                "resource_class_id": self.class_ids[row.resource_class],
                **{field: getattr(row, field) for field in InventorySpec.__struct_fields__},
                **_times(row),
            }

    def _memberships(self, name: Any, link: str, ids: dict[str, int]) -> Iterator[Values]:
        for provider_id, held in bulk.stream(self._source, sa.select(name.table.c.provider_id, name)):
            yield {"resource_provider_id": provider_id, link: ids[held], "created_at": self._now}

    def _consumers(self) -> Iterator[Values]:
        for row in bulk.stream(self._source, sa.select(tables.consumers)):
            yield {
                "uuid": row.uuid,
                "project_id": self._project_ids[row.project_id],
                "user_id": self._user_ids[row.user_id],
                "consumer_type_id": self._type_ids.get(row.consumer_type),
                "generation": row.generation,
                **_times(row),
            }

    def _allocations(self) -> Iterator[Values]:
        # Every write replaces all of a consumer's allocations, so they are as old as its last change.
        query = sa.select(tables.allocations, tables.changed_at(tables.consumers)).join(tables.consumers)
        for row in bulk.stream(self._source, query):
            yield {
                "consumer_id": row.consumer_uuid,
                "resource_provider_id": row.provider_id,
                "resource_class_id": self.class_ids[row.resource_class],
                "used": row.amount,
                "created_at": row.changed_at,
            }


def _times(row: Any) -> Values:
    return {"created_at": row.created_at, "updated_at": row.updated_at}


def _class_ids(names: Iterable[str]) -> dict[str, int]:
    ids = {name: number for number, name in enumerate(STANDARD_CLASSES)}
    newer_standard, custom = count(len(ids)), count(upstream.FIRST_CUSTOM_CLASS_ID)
    for name in names:
        if name not in ids:
            ids[name] = next(custom if name.startswith(CUSTOM_PREFIX) else newer_standard)
    return ids


def _insert(target: sa.Connection, table: sa.Table, rows: list[Values]) -> None:
    if target.dialect.name != "mysql" or table not in _FREE_TEXT:
        insert(target, table, rows)
        return
    # If the batch fails, its rows are tried one at a time, to name the one that is at fault.
    target.exec_driver_sql("SAVEPOINT batch")
    try:
        insert(target, table, rows)
    except DatabaseFailed:
        target.exec_driver_sql("ROLLBACK TO SAVEPOINT batch")
        for row in rows:
            try:
                insert(target, table, [row])
            except DatabaseFailed as failure:
                raise DatabaseFailed(
                    f"Nothing was copied, because upstream's {table.name} cannot hold "
                    f"{row[_FREE_TEXT[table]]!r}. It may differ from another only in case, accents or "
                    f"trailing spaces, or lie outside that table's character set: change it and try again. "
                    f"{failure}"
                ) from None


def _usages(target: sa.Connection) -> checks.Usages:
    uuids = {row.id: row.uuid for row in target.execute(sa.select(upstream.providers))}
    names = {row.id: row.name for row in target.execute(sa.select(upstream.resource_classes))}
    return {(uuids[provider], names[name]): used for (provider, name), used in upstream.usages(target).items()}


def _note_what_has_no_place(source: sa.Connection, report: Report) -> None:
    for rule in source.execute(sa.select(tables.affinity_rules).order_by(tables.affinity_rules.c.name)):
        between = f"{rule.first_workload!r} and {rule.second_workload!r}"
        limits = f", in scope {rule.scope!r}" if rule.scope else ""
        limits += f", at most {rule.max_together} together" if rule.max_together > 1 else ""
        report.note(Notice.AFFINITY_RULE, f"{rule.name!r}: {rule.policy} of {between}, weight {rule.weight}{limits}")
    for name, aggregates in scopes.read_all(source).items():
        report.note(Notice.SCOPE, f"{name!r}: {', '.join(aggregates)}")
    for uuid_column in (tables.consumers.c.uuid, tables.kept_workloads.c.consumer_uuid):
        label = uuid_column.table.c.workload
        for uuid, workload in bulk.stream(source, sa.select(uuid_column, label).where(label.is_not(None))):
            report.note(Notice.WORKLOAD, f"{workload!r} of consumer {uuid}")


def _note_rounded_ratios(
    source: sa.Connection, target: sa.Connection, class_ids: dict[str, int], report: Report
) -> None:
    theirs = sa.select(*upstream.inventories.c["resource_provider_id", "resource_class_id", "allocation_ratio"])
    stored = {(provider, class_id): ratio for provider, class_id, ratio in bulk.stream(target, theirs)}
    ours = sa.select(
        *tables.inventories.c["provider_id", "resource_class", "allocation_ratio"], tables.providers.c.name
    ).join(tables.providers)
    for provider_id, resource_class, ratio, name in bulk.stream(source, ours):
        if (rounded := stored[provider_id, class_ids[resource_class]]) != ratio:
            report.note(Notice.ROUNDED_RATIO, f"{resource_class} on provider {name!r}: {ratio} is {rounded}")
