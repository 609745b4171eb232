"""What must hold before a transfer begins, and before it commits."""

from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer import bulk, connections, upstream
from placement.db.admin.transfer.fingerprints import Fingerprint
from placement.objects.errors import BadSetup, PlacementError
from placement.objects.names import CUSTOM_PREFIX

# By provider UUID and class name.
Usages = dict[tuple[str, str], int]

COUNTERPARTS = {
    tables.resource_classes: upstream.resource_classes,
    tables.traits: upstream.traits,
    tables.providers: upstream.providers,
    tables.inventories: upstream.inventories,
    tables.provider_traits: upstream.provider_traits,
    tables.provider_aggregates: upstream.provider_aggregates,
    tables.consumers: upstream.consumers,
    tables.allocations: upstream.allocations,
}
_ADVICE = "Nothing was copied. Stop whatever writes to either database, and try again."


class CopyDiffers(PlacementError):
    pass


def require_empty(target: sa.Connection, records: Iterable[sa.Table], names: Iterable[sa.Table]) -> None:
    """The tables in `names` may hold standard traits or classes, since even a new database has those."""
    counts = {table.name: bulk.count(target, table) for table in records}
    for table in names:
        is_custom = table.c.name.startswith(CUSTOM_PREFIX, autoescape=True)
        counts[f"custom {table.name}"] = bulk.count(target, table, is_custom)
    if held := ", ".join(f"{name}: {rows}" for name, rows in counts.items() if rows):
        raise BadSetup(
            f"The database {connections.describe(target.engine.url)} is not empty ({held}). "
            "Nothing was changed. Create a new one to copy into."
        )


def require_unchanged(source: sa.Engine, as_copied: Fingerprint) -> None:
    """Call it once the snapshot that was copied has ended, since on SQLite a writer may be waiting for that."""
    if changes := as_copied.changes_in(source):
        raise CopyDiffers(f"{connections.describe(source.url)} changed while it was read: {changes}. {_ADVICE}")


def require_counts(target: sa.Connection, expected: Mapping[sa.Table, int]) -> None:
    for table, rows in expected.items():
        if (found := bulk.count(target, table)) != rows:
            raise CopyDiffers(f"The copy has {found} rows in {table.name}, and should have {rows}. {_ADVICE}")


def require_usages(expected: Usages, found: Usages) -> None:
    for key in expected.keys() | found.keys():
        if expected.get(key) != found.get(key):
            provider, name = key
            raise CopyDiffers(
                f"The copy has {found.get(key, 0)} {name} in use on provider {provider}, "
                f"and should have {expected.get(key, 0)}. {_ADVICE}"
            )


def allocated(connection: sa.Connection) -> Usages:
    """The sums of our allocations."""
    key = (tables.allocations.c.provider_id, tables.allocations.c.resource_class)
    sums = sa.select(*key, sa.func.sum(tables.allocations.c.amount).label("used")).group_by(*key)
    return _usages(connection, sums.subquery())


def recorded_as_used(connection: sa.Connection) -> Usages:
    return _usages(connection, tables.inventories)


def _usages(connection: sa.Connection, rows: Any) -> Usages:
    query = (
        sa.select(tables.providers.c.uuid, rows.c.resource_class, rows.c.used)
        .join_from(rows, tables.providers, tables.providers.c.id == rows.c.provider_id)
        .where(rows.c.used > 0)
    )
    return {(uuid, name): int(used) for uuid, name, used in bulk.stream(connection, query)}
