"""Writes a fleet straight into upstream's tables, since its API would take hours."""

from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from itertools import count

import msgspec

from benchmarks.fleets import PROJECTS, project
from placement.db.admin.transfer import bulk, connections, upstream
from placement.db.bulk import insert
from placement.objects.names import STANDARD_CLASSES, STANDARD_TRAITS

_CREATED_AT = datetime(2026, 1, 1)
_HOSTS_PER_BATCH = 250
_PLAIN_INDEXES = """SELECT quote_ident(indexname), indexdef FROM pg_indexes
WHERE schemaname = 'public' AND indexname NOT IN (SELECT conname FROM pg_constraint)"""
# In an order that their foreign keys allow.
_TABLES = (
    upstream.resource_classes,
    upstream.traits,
    upstream.aggregates,
    upstream.projects,
    upstream.users,
    upstream.consumer_types,
    upstream.providers,
    upstream.inventories,
    upstream.provider_traits,
    upstream.provider_aggregates,
    upstream.consumers,
    upstream.allocations,
)


def fill_upstream(url, fleet):
    """The database must have upstream's tables, and no rows."""
    with (
        connections.all_or_nothing(connections.upstream_engine(url, "rw")) as connection,
        bulk.loading(connection, _TABLES),
        _indexes_built_last(connection),
    ):
        rows = _Rows()
        for pool in fleet.pools():
            rows.add_provider(pool, root=pool)
        for number in range(fleet.size):
            rows.add_host(fleet.host(number))
            if number % _HOSTS_PER_BATCH == 0:
                rows.flush(connection)
        rows.flush(connection)


@contextmanager
def _indexes_built_last(connection):
    """PostgreSQL builds an index over all rows several times faster than it keeps one up to date."""
    indexes = connection.exec_driver_sql(_PLAIN_INDEXES).all() if connection.dialect.name == "postgresql" else []
    for name, _ in indexes:
        connection.exec_driver_sql(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        connection.exec_driver_sql(definition)


class _Rows:
    def __init__(self):
        self._pending = defaultdict(list)
        self._ids = defaultdict(dict)
        self._next_ids = defaultdict(lambda: count(1), {upstream.resource_classes: count(0)})
        for name in STANDARD_CLASSES:
            self._class_id(name)
        self._next_ids[upstream.resource_classes] = count(upstream.FIRST_CUSTOM_CLASS_ID)
        for name in STANDARD_TRAITS:
            self._id(upstream.traits, "name", name)
        self._id(upstream.consumer_types, "name", "INSTANCE")
        for number in range(PROJECTS):
            self._id(upstream.projects, "external_id", project(number))
            self._id(upstream.users, "external_id", f"user-{number}")

    def flush(self, connection):
        for table in _TABLES:
            if rows := self._pending.pop(table, None):
                insert(connection, table, rows)

    def add_host(self, host):
        for provider in host.providers:
            self.add_provider(provider, host.root)
        for consumer in host.consumers:
            owner = {"project_id": consumer.project + 1, "user_id": consumer.project + 1}
            self._add(upstream.consumers, uuid=consumer.uuid, generation=1, consumer_type_id=1, **owner)
            for provider, amounts in consumer.amounts.items():
                for name, amount in amounts.items():
                    self._add(
                        upstream.allocations,
                        consumer_id=consumer.uuid,
                        resource_provider_id=self._ids[upstream.providers][provider],
                        resource_class_id=self._class_id(name),
                        used=amount,
                    )

    def add_provider(self, provider, root):
        ids = self._ids[upstream.providers]
        own_id = ids[provider.uuid] = len(ids) + 1
        self._add(
            upstream.providers,
            id=own_id,
            uuid=provider.uuid,
            name=provider.name,
            generation=3,
            root_provider_id=ids[root.uuid],
            parent_provider_id=provider.parent and ids[provider.parent.uuid],
        )
        for name, spec in provider.inventories.items():
            fields = msgspec.structs.asdict(spec) | {"resource_class_id": self._class_id(name)}
            self._add(upstream.inventories, resource_provider_id=own_id, **fields)
        for name in provider.traits:
            trait_id = self._id(upstream.traits, "name", name)
            self._add(upstream.provider_traits, resource_provider_id=own_id, trait_id=trait_id)
        for aggregate in provider.aggregates:
            aggregate_id = self._id(upstream.aggregates, "uuid", aggregate)
            self._add(upstream.provider_aggregates, resource_provider_id=own_id, aggregate_id=aggregate_id)

    def _class_id(self, name):
        return self._id(upstream.resource_classes, "name", name)

    def _id(self, table, column, name):
        """The id of a name, whose row is added at its first use."""
        ids = self._ids[table]
        if name not in ids:
            ids[name] = next(self._next_ids[table])
            self._add(table, id=ids[name], **{column: name})
        return ids[name]

    def _add(self, table, **values):
        self._pending[table].append({"created_at": _CREATED_AT, **values})
