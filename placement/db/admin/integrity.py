"""`db check`: finding faults that the schema's constraints cannot prevent, and mending derived values."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from placement.db.connection.database import Database
from placement.db.records.inventories import SPEC_COLUMNS
from placement.db.records.locks import lock_trees, new_tree, revise_sections
from placement.db.tables import (
    SECTIONS,
    allocations,
    consumers,
    inventories,
    metadata,
    new_revision,
    provider_aggregates,
    provider_traits,
    providers,
    sections,
    trees,
)
from placement.objects.inventory import InventorySpec

_ROOT_COPIES = (inventories, provider_traits, provider_aggregates)
_ALLOCATED = (
    sa.select(sa.func.coalesce(sa.func.sum(allocations.c.amount), 0))
    .where(allocations.c.provider_id == inventories.c.provider_id)
    .where(allocations.c.resource_class == inventories.c.resource_class)
    .scalar_subquery()
)
_HOLDS_NOTHING = ~sa.exists().where(allocations.c.consumer_uuid == consumers.c.uuid)


class Fault(NamedTuple):
    subject: str
    problem: str
    remedy: sa.Executable | None = None  # None if the right value cannot be worked out from other rows


def check(database: Database) -> list[Fault]:
    """The faults in one snapshot of the database. It takes no locks, so the service can keep running."""
    return database.snapshot(_faults)


def repair(database: Database) -> list[Fault]:
    """Mend the faults that have a remedy, and return them. It also makes every worker drop its cached trees."""
    return database.write(_repair, {fault.subject for fault in check(database) if fault.remedy is not None})


def _repair(connection: sa.Connection, subjects: set[str]) -> list[Fault]:
    mended = [fault for fault in _missing_sections(connection) if fault.subject in subjects]
    for fault in mended:  # first, as no tree can be locked without its section
        connection.execute(fault.remedy)  # type: ignore[arg-type]
    revise_sections(connection, range(SECTIONS))
    lock_trees(connection, connection.scalars(sa.select(trees.c.root_id)).all())
    # A host that is being created right now is not locked, and could look faulty when read across several
    # statements. So only the faults that the earlier snapshot also found, `subjects`, are mended.
    for fault in _faults(connection) if subjects else ():
        if fault.remedy is not None and fault.subject in subjects:
            connection.execute(fault.remedy)
            mended.append(fault)
    return mended


def _faults(connection: sa.Connection) -> list[Fault]:
    """In the order in which they can be mended."""
    return [
        *_missing_sections(connection),
        *_trees_in_wrong_sections(connection),
        *_dangling_rows(connection),
        *_misplaced_providers(connection),
        *_stale_folded_names(connection),
        *_stray_root_copies(connection),
        *_wrong_amounts(connection),
        *_stray_owner_copies(connection),
        *_empty_consumers(connection),
    ]


def _missing_sections(connection: sa.Connection) -> Iterator[Fault]:
    for number in sorted(set(range(SECTIONS)).difference(connection.scalars(sa.select(sections.c.id)))):
        yield Fault(f"section {number}", "it is missing", sections.insert().values(id=number, revision=new_revision()))


def _trees_in_wrong_sections(connection: sa.Connection) -> Iterator[Fault]:
    right = trees.c.root_id % SECTIONS
    strays = sa.select(*providers.c["id", "uuid"]).join_from(trees, providers).where(trees.c.section != right)
    for key, uuid in connection.execute(strays).all():
        remedy = trees.update().where(trees.c.root_id == key).values(section=right)
        yield Fault(f"section of provider {uuid}", "it is not the one that follows from its id", remedy)


def _dangling_rows(connection: sa.Connection) -> Iterator[Fault]:
    """A restore or an edit that had foreign keys switched off can leave these."""
    for table in metadata.sorted_tables:
        for key in sorted(table.foreign_key_constraints, key=lambda key: list(key.column_keys)):
            target = key.referred_table.alias()
            links = [link for link in key.elements if link.column is not providers.c.root_id]
            is_met = sa.exists().where(*(target.c[link.column.name] == link.parent for link in links))
            columns = [link.parent for link in links]
            dangling = sa.select(*columns).where(columns[0].is_not(None), ~is_met).distinct()
            for row in connection.execute(dangling):
                named = ", ".join(f"{column.name} {value}" for column, value in zip(columns, row, strict=True))
                yield Fault(f"{table.name} with {named}", f"{key.referred_table.name} has no such row")


def _misplaced_providers(connection: sa.Connection) -> Iterator[Fault]:
    columns = providers.c["id", "uuid", "parent_id", "root_id"]
    rows: Any = connection.execute(
        sa.select(*columns, trees.c.state_revision).outerjoin_from(providers, trees).order_by(providers.c.id)
    ).all()
    parents, uuids = {row.id: row.parent_id for row in rows}, {row.id: row.uuid for row in rows}
    for key, uuid, parent, stored_root, revision in rows:
        root = _root_above(key, parents)
        if root is None:
            yield Fault(f"provider {uuid}", "its parents lead to no root")
        elif root != stored_root:
            rerooting = providers.update().where(providers.c.id == key).values(root_id=root)
            yield Fault(f"root of provider {uuid}", f"its parents lead to another, {uuids[root]}", rerooting)
        if parent is None and revision is None:
            adding = trees.insert().values(new_tree(key))
            yield Fault(f"tree of provider {uuid}", "it is missing, though the provider is a root", adding)
        elif parent is not None and revision is not None:
            removing = trees.delete().where(trees.c.root_id == key)
            yield Fault(f"tree of provider {uuid}", "it exists, though the provider has a parent", removing)


def _root_above(provider: int, parents: Mapping[int, int | None]) -> int | None:
    seen = set()
    while provider in parents and provider not in seen:
        seen.add(provider)
        if (parent := parents[provider]) is None:
            return provider
        provider = parent
    return None


def _stale_folded_names(connection: sa.Connection) -> Iterator[Fault]:
    rows: Any = connection.execute(sa.select(*providers.c["id", "uuid", "name", "folded_name"])).all()
    for key, uuid, name, folded in rows:
        if folded != name.casefold():
            # The edited name may differ from another only in case. Setting `twin` lets both be stored.
            remedy = providers.update().where(providers.c.id == key).values(folded_name=name.casefold(), twin=key)
            yield Fault(f"name of provider {uuid}", "it was edited, and cannot be looked up", remedy)


def _stray_root_copies(connection: sa.Connection) -> Iterator[Fault]:
    for table in _ROOT_COPIES:
        owned = table.c.provider_id == providers.c.id
        strays = sa.select(*providers.c["id", "uuid"]).where(owned, table.c.root_id != providers.c.root_id)
        copying = table.update().values(root_id=sa.select(providers.c.root_id).where(owned).scalar_subquery())
        for key, uuid in connection.execute(strays.distinct()).all():
            remedy = copying.where(table.c.provider_id == key)
            yield Fault(f"{table.name} of provider {uuid}", "they name another root than it does", remedy)


def _wrong_amounts(connection: sa.Connection) -> Iterator[Fault]:
    stored = inventories.c["provider_id", "resource_class", "capacity", "used"]
    statement = sa.select(providers.c.uuid, *stored, _ALLOCATED, *SPEC_COLUMNS).join_from(
        inventories, providers, providers.c.id == inventories.c.provider_id
    )
    rows: Any = connection.execute(statement).all()
    for uuid, key, name, capacity, used, allocated, *spec in rows:
        wrong = {}
        if used != allocated:
            wrong["used"] = used, int(allocated), "its allocations add up to"
        if capacity != (derived := InventorySpec(*spec).capacity):
            wrong["capacity"] = capacity, derived, "its inventory gives"
        for column, (found, right, source) in wrong.items():
            this_one = (inventories.c.provider_id == key) & (inventories.c.resource_class == name)
            remedy = inventories.update().where(this_one).values({column: right}) if right >= 0 else None
            yield Fault(f"{column} {name} of provider {uuid}", f"it is {found}, and {source} {right}", remedy)


def _stray_owner_copies(connection: sa.Connection) -> Iterator[Fault]:
    held = allocations.c.consumer_uuid == consumers.c.uuid
    owner = consumers.c["project_id", "user_id"]
    differs = sa.or_(*(allocations.c[column.name] != column for column in owner))
    copying = allocations.update().values({c.name: sa.select(c).where(held).scalar_subquery() for c in owner})
    for uuid in connection.scalars(sa.select(consumers.c.uuid).where(held, differs).distinct()).all():
        remedy = copying.where(allocations.c.consumer_uuid == uuid)
        yield Fault(f"allocations of consumer {uuid}", "they name another project or user than it does", remedy)


def _empty_consumers(connection: sa.Connection) -> Iterator[Fault]:
    for uuid in connection.scalars(sa.select(consumers.c.uuid).where(_HOLDS_NOTHING)).all():
        forgetting = consumers.delete().where(consumers.c.uuid == uuid, _HOLDS_NOTHING)
        yield Fault(f"consumer {uuid}", "it holds nothing", forgetting)
