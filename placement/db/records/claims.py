"""The one path by which allocations are written."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from placement.db.bulk import KEYS, rows_for, run_each, run_for
from placement.db.records import affinity, inventories, providers
from placement.db.records.catalog import CLASSES
from placement.db.records.holdings import FROM_CONSUMERS
from placement.db.records.locks import confirm_locked, lock_trees
from placement.db.tables import allocations, consumers, looks_up, now
from placement.db.tables import inventories as inventory_table
from placement.db.tables import providers as provider_table
from placement.objects.claims import Claim, Consumer, Owner, Place, changes_in_use, check_generation, consumers_after
from placement.objects.errors import BadInput, NotFound, ProviderUnknown
from placement.objects.inventory import Stock

_HELD = sa.select(
    *consumers.c["uuid", "generation", "project_id", "user_id", "consumer_type", "workload", "stands_in_for"],
    provider_table.c.uuid.label("provider"),
    *provider_table.c["id", "root_id"],
    *allocations.c["resource_class", "amount"],
).select_from(FROM_CONSUMERS)
_HELD_BY = _HELD.where(consumers.c.uuid.in_(KEYS))
_HELD_BY_OR_FOR = sa.union_all(_HELD_BY, _HELD.where(consumers.c.stands_in_for.in_(KEYS)))
_ROOTS_HELD = (
    sa.select(provider_table.c.root_id)
    .join_from(allocations, provider_table, looks_up(allocations.c.provider_id, provider_table.c.id))
    .where(allocations.c.consumer_uuid.in_(KEYS))
)
_CONSUMER = sa.bindparam("consumer", type_=consumers.c.uuid.type)
_IS_KNOWN = sa.exists().where((consumers.c.uuid == _CONSUMER) | (consumers.c.stands_in_for == _CONSUMER))
_STOCKS = (
    sa.select(*provider_table.c["uuid", "id", "root_id"], inventory_table.c.resource_class, *inventories.STOCK_COLUMNS)
    .add_columns(_IS_KNOWN)
    .outerjoin_from(provider_table, inventory_table, looks_up(provider_table.c.id, inventory_table.c.provider_id))
    .where(provider_table.c.uuid.in_(KEYS))
)
_RELEASE = allocations.delete().where(allocations.c.consumer_uuid.in_(KEYS))
_FORGET = consumers.delete().where(consumers.c.uuid.in_(KEYS))
_REWRITE = consumers.update().where(consumers.c.uuid == _CONSUMER)
_NEW_CONSUMER, _NEW_ALLOCATION = consumers.insert(), allocations.insert()


class Address(NamedTuple):
    """A provider as the tables know it."""

    id: int
    root_id: int


class Holdings(NamedTuple):
    consumers: dict[str, Consumer]
    addresses: dict[str, Address]  # by provider UUID


def read_holdings(connection: sa.Connection, uuids: Collection[str]) -> Holdings:
    """These consumers, and any that stand in for them."""
    found = Holdings({}, {})
    for row in rows_for(connection, _HELD_BY_OR_FOR, uuids):
        uuid, generation, project, user, kind, workload, stands_in_for, provider, key, root, name, amount = row
        if uuid not in found.consumers:
            owner = Owner(project, user)
            found.consumers[uuid] = Consumer(uuid, generation, owner, kind, workload, stands_in_for, {})
        found.consumers[uuid].amounts[provider, name] = amount
        found.addresses[provider] = Address(key, root)
    return found


def write(connection: sa.Connection, claims: Sequence[Claim], advance_released: bool = True) -> list[Consumer]:
    """Replace what these consumers hold, all or nothing. Returns them as they were."""
    return _write_locked(connection, claims, _lock(connection, claims), advance_released)


def release(connection: sa.Connection, consumer: str) -> None:
    if not write(connection, [Claim(consumer, {}, Owner("", ""))], advance_released=False):
        raise NotFound(f"No allocations for consumer {consumer}.")


def reshape(
    connection: sa.Connection, shapes: Mapping[str, tuple[int, inventories.Specs]], claims: Sequence[Claim]
) -> None:
    """Replace inventories, each given with its provider's generation, together with allocations."""
    locked = _lock(connection, claims, also=shapes)
    found = providers.read_locked(connection, list(shapes), locked)
    for uuid, (generation, _) in shapes.items():
        if uuid not in found:
            raise ProviderUnknown(f"inventories: no resource provider with uuid {uuid} found.")
        providers.check_generation(found[uuid], generation)
    new_units = set()
    for uuid, (_, specs) in shapes.items():
        inventories.require_classes(connection, specs)
        old = inventories.read(connection, uuid)
        inventories.store(connection, found[uuid], old, specs)
        new_units |= {(uuid, name) for name, spec in specs.items() if spec.units != old.specs.get(name, spec).units}
    _write_locked(connection, claims, locked, advance_released=True, new_units=new_units)
    for uuid, (_, specs) in shapes.items():
        interim = inventories.read(connection, uuid)
        inventories.remove(connection, found[uuid], interim, interim.specs.keys() - specs.keys())
        providers.advance_generations(connection, [found[uuid].id], steps=2 if specs else 1)


def _named(claims: Sequence[Claim]) -> set[str]:
    return {provider for claim in claims for provider, _ in claim.amounts}


def _lock(connection: sa.Connection, claims: Sequence[Claim], also: Collection[str] = ()) -> frozenset[int]:
    """Two writes for one consumer meet on a tree that it holds or, if it is new, on its primary key."""
    may_exist = [claim.consumer for claim in claims if claim.generation is not None]
    held = [root for (root,) in rows_for(connection, _ROOTS_HELD, may_exist)]
    named = providers.roots_of(connection, [*_named(claims), *also])
    return lock_trees(connection, [*held, *named], only_use_changes=not also)


def _write_locked(
    connection: sa.Connection,
    claims: Sequence[Claim],
    locked: frozenset[int],
    advance_released: bool,
    new_units: Collection[Place] = (),
) -> list[Consumer]:
    named, stocks, is_one_new_consumer = _read_stocks(connection, claims)
    known, addresses = read_holdings(connection, [] if is_one_new_consumer else [claim.consumer for claim in claims])
    for claim in claims:
        check_generation(claim, known.get(claim.consumer))
    before = [known[claim.consumer] for claim in claims if claim.consumer in known]
    _require_places(connection, claims, named, stocks)
    addresses |= named
    touched = {*named, *(provider for consumer in before for provider, _ in consumer.amounts)}
    confirm_locked((addresses[provider].root_id for provider in touched), locked)

    after = consumers_after(claims, known)
    taken = (item for consumer in after for item in consumer.amounts.items())
    released = (item for consumer in before for item in consumer.amounts.items())
    changes = changes_in_use(taken, released, stocks, new_units)
    affinity.check_claims(connection, [consumer.uuid for consumer in before], known, after)

    _store_consumers(connection, before, after, addresses)
    inventories.add_to_used(connection, {(addresses[uuid].id, name): n for (uuid, name), n in changes.items()})
    emptied = (known.get(claim.consumer) for claim in claims if advance_released and not claim.amounts)
    advanced = {*named, *(provider for gone in emptied if gone for provider, _ in gone.amounts)}
    providers.advance_generations(connection, [addresses[provider].id for provider in advanced])
    return before


def _read_stocks(
    connection: sa.Connection, claims: Sequence[Claim]
) -> tuple[dict[str, Address], dict[Place, Stock], bool]:
    """Also whether the write is for one new consumer. Most are, and then there are no holdings to read."""
    alone = claims[0].consumer if len(claims) == 1 else None
    addresses, stocks = {}, {}
    is_known = True  # a release names no provider, so no row would say
    for row in rows_for(connection, _STOCKS, _named(claims), consumer=alone):
        uuid, key, root, name, *stock, is_known = row
        addresses[uuid] = Address(key, root)
        if name is not None:
            stocks[uuid, name] = Stock(*stock)
    return addresses, stocks, bool(alone) and not is_known


def _require_places(
    connection: sa.Connection, claims: Sequence[Claim], found: Collection[str], stocked: Collection[Place]
) -> None:
    if unknown := sorted(_named(claims).difference(found)):
        raise BadInput(f"allocations: resource provider {unknown[0]} does not exist.")
    unstocked = {name for claim in claims for uuid, name in claim.amounts if (uuid, name) not in stocked}
    CLASSES.require(connection, unstocked)


def _store_consumers(
    connection: sa.Connection, before: list[Consumer], after: list[Consumer], addresses: Mapping[str, Address]
) -> None:
    existing = {consumer.uuid for consumer in before}
    run_for(connection, _RELEASE, existing)
    run_for(connection, _FORGET, existing.difference(consumer.uuid for consumer in after))
    added: list[dict[str, Any]] = []
    changed: list[dict[str, Any]] = []
    when = now()
    for consumer in sorted(after, key=lambda consumer: consumer.uuid):  # in order, so rivals cannot deadlock
        row = {
            "project_id": consumer.owner.project_id,
            "user_id": consumer.owner.user_id,
            "consumer_type": consumer.consumer_type,
            "workload": consumer.workload,
            "stands_in_for": consumer.stands_in_for,
            "generation": consumer.generation,
        }
        if consumer.uuid in existing:
            changed.append({**row, "consumer": consumer.uuid, "updated_at": when})
        else:
            added.append({**row, "uuid": consumer.uuid, "created_at": when})
    run_each(connection, _NEW_CONSUMER, added)
    run_each(connection, _REWRITE, changed)
    rows = [
        {
            "consumer_uuid": consumer.uuid,
            "provider_id": addresses[uuid].id,
            "resource_class": name,
            "amount": amount,
            "project_id": consumer.owner.project_id,
            "user_id": consumer.owner.user_id,
        }
        for consumer in after
        for (uuid, name), amount in consumer.amounts.items()
    ]
    run_each(connection, _NEW_ALLOCATION, rows)
