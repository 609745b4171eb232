"""The one path by which allocations are written."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import sqlalchemy as sa
from msgspec.structs import asdict

from placement.db.bulk import KEYS, insert, rows_for, run_each, run_for
from placement.db.records import inventories, kept, providers, residents
from placement.db.records.catalog import CLASSES
from placement.db.records.enforcing import enforce
from placement.db.records.holdings import FROM_CONSUMERS
from placement.db.records.locks import confirm_locked, lock_trees, revise_sections
from placement.db.tables import allocations, consumers, kept_workloads, looks_up, now
from placement.db.tables import inventories as inventory_table
from placement.db.tables import providers as provider_table
from placement.objects.claims import Claim, Consumer, InventoryKey, Membership, Owner, changes_in_use, check_generation
from placement.objects.consumers import outcome_of
from placement.objects.errors import BadInput, NotFound, ProviderUnknown
from placement.objects.inventory import Stock
from placement.objects.records import ProviderRecord, Specs

_MEMBERSHIP = Membership.__struct_fields__
_HELD = sa.select(
    *consumers.c["uuid", *_MEMBERSHIP],
    *consumers.c["generation", "project_id", "user_id", "consumer_type", "stands_in_for", "moving_to"],
    provider_table.c.uuid.label("provider"),
    *provider_table.c["id", "root_id"],
    *allocations.c["resource_class", "amount"],
).select_from(FROM_CONSUMERS)
_NOTHING_HELD = [sa.null().label(c.name) for c in list(_HELD.selected_columns)[len(_MEMBERSHIP) + 1 :]]
_HELD_OR_KEPT = sa.union_all(
    _HELD.where(consumers.c.uuid.in_(KEYS)),
    _HELD.where(consumers.c.stands_in_for.in_(KEYS)),
    kept.BY_CONSUMER.add_columns(*_NOTHING_HELD),
)
_ROOTS_HELD = (
    sa.select(provider_table.c.root_id)
    .join_from(allocations, provider_table, looks_up(allocations.c.provider_id, provider_table.c.id))
    .where(allocations.c.consumer_uuid.in_(KEYS))
)
_CONSUMER = sa.bindparam("consumer", type_=consumers.c.uuid.type)
_IS_KNOWN = sa.exists().where(consumers.c.uuid == _CONSUMER) | sa.exists().where(
    kept_workloads.c.consumer_uuid == _CONSUMER
)
_KNOWN = sa.union(*(sa.select(key).where(key.in_(KEYS)) for key in (consumers.c.uuid, kept_workloads.c.consumer_uuid)))
_STOCKS = (
    sa.select(*provider_table.c["uuid", "id", "root_id"], inventory_table.c.resource_class, *inventories.STOCK_COLUMNS)
    .add_columns(_IS_KNOWN)
    .outerjoin_from(provider_table, inventory_table, looks_up(provider_table.c.id, inventory_table.c.provider_id))
    .where(provider_table.c.uuid.in_(KEYS))
)
_RELEASE = allocations.delete().where(allocations.c.consumer_uuid.in_(KEYS))
_FORGET = consumers.delete().where(consumers.c.uuid.in_(KEYS))
_REWRITE = consumers.update().where(consumers.c.uuid == _CONSUMER)


class Address(NamedTuple):
    """A provider as the tables know it."""

    id: int
    root_id: int


class Holdings(NamedTuple):
    consumers: dict[str, Consumer]
    addresses: dict[str, Address]  # by provider UUID


class _Offer(NamedTuple):
    """The providers that a write names."""

    addresses: dict[str, Address]
    stocks: dict[InventoryKey, Stock]
    # Most writes are for one new consumer. The same statement says so, which saves reading its holdings.
    is_for_one_new_consumer: bool


def read_holdings(connection: sa.Connection, uuids: Collection[str]) -> Holdings:
    """These consumers, and any that stand in for them."""
    return read_with_kept(connection, uuids)[0]


def read_with_kept(connection: sa.Connection, uuids: Collection[str]) -> tuple[Holdings, dict[str, Membership]]:
    """Also what is kept of those that hold nothing."""
    found, were_kept = Holdings({}, {}), {}
    for row in rows_for(connection, _HELD_OR_KEPT, uuids):
        uuid, workload, from_flavor, group, generation, project, user, kind, stands_in_for, moving_to, *held = row
        provider, key, root, name, amount = held
        if provider is None:
            were_kept[uuid] = Membership(workload, from_flavor, group)
            continue
        if uuid not in found.consumers:
            owner, membership = Owner(project, user), Membership(workload, from_flavor, group)
            found.consumers[uuid] = Consumer(uuid, generation, owner, kind, {}, membership, stands_in_for, moving_to)
        found.consumers[uuid].amounts[provider, name] = amount
        found.addresses[provider] = Address(key, root)
    return found, were_kept


def write(connection: sa.Connection, claims: Sequence[Claim], advance_released: bool = True) -> list[Consumer]:
    """Replace what these consumers hold, all or nothing. Returns them as they were."""
    return _write_locked(connection, claims, _lock(connection, claims), advance_released)


def release(connection: sa.Connection, consumer: str) -> None:
    if not write(connection, [Claim(consumer, {}, Owner("", ""))], advance_released=False):
        raise NotFound(f"No allocations for consumer '{consumer}'.")


def reshape(
    connection: sa.Connection, shapes: Mapping[str, tuple[int, Specs]], claims: Sequence[Claim]
) -> list[tuple[ProviderRecord, Specs]]:
    """Replace inventories, each given with its provider's generation, together with allocations.

    Returns the inventories as they were.
    """
    locked = _lock(connection, claims, also=shapes)
    found = providers.read_locked(connection, list(shapes), locked)
    for uuid, (generation, _) in shapes.items():
        if uuid not in found:
            raise ProviderUnknown(f"inventories: no resource provider with uuid {uuid} found.")
        providers.check_generation(found[uuid], generation)
    new_units, were = set(), []
    for uuid, (_, specs) in shapes.items():
        inventories.require_classes(connection, specs)
        old = inventories.read(connection, uuid)
        were.append((found[uuid], old.specs))
        inventories.store(connection, found[uuid], old, specs)
        new_units |= {(uuid, name) for name, spec in specs.items() if spec.units != old.specs.get(name, spec).units}
    _write_locked(connection, claims, locked, advance_released=True, new_units=new_units)
    for uuid, (_, specs) in shapes.items():
        interim = inventories.read(connection, uuid)
        inventories.remove(connection, found[uuid], interim, interim.specs.keys() - specs.keys())
        providers.advance_generations(connection, [found[uuid].id], steps=2 if specs else 1)
    return were


def _named(claims: Sequence[Claim]) -> set[str]:
    return {provider for claim in claims for provider, _ in claim.amounts}


def _lock(connection: sa.Connection, claims: Sequence[Claim], also: Collection[str] = ()) -> frozenset[int]:
    """Two writes for one consumer meet on a tree that it holds or, if it is new, on its primary key."""
    may_exist = [claim.consumer for claim in claims if claim.generation is not None]
    held = [root for (root,) in rows_for(connection, _ROOTS_HELD, may_exist)]
    named = providers.roots_of(connection, [*_named(claims), *also])
    if together := [UUID(claim.group.name).int for claim in claims if claim.group and not claim.group.repels]:
        # Rivals in such a group may name different hosts, and the group has no row. They meet on a section instead.
        revise_sections(connection, [*held, *named, *together])
    return lock_trees(connection, [*held, *named], only_use_changes=not also)


def _write_locked(
    connection: sa.Connection,
    claims: Sequence[Claim],
    locked: frozenset[int],
    advance_released: bool,
    new_units: Collection[InventoryKey] = (),
) -> list[Consumer]:
    named, stocks, is_for_one_new_consumer = _read_offer(connection, claims)
    written = [claim.consumer for claim in claims]
    to_read = [] if is_for_one_new_consumer else written
    if len(claims) > 1 and all(claim.generation is None for claim in claims):
        # They should all be new, and finding that they are is much quicker than reading them.
        to_read = [uuid for (uuid,) in rows_for(connection, _KNOWN, written)]
    (known, addresses), were_kept = read_with_kept(connection, to_read)
    for claim in claims:
        check_generation(claim, known.get(claim.consumer))
    before = [known[uuid] for uuid in written if uuid in known]
    _require_inventories(connection, claims, named, stocks)
    addresses |= named
    touched = {*named, *(provider for consumer in before for provider, _ in consumer.amounts)}
    confirm_locked((addresses[provider].root_id for provider in touched), locked)

    follows_hosts = bool(named) and not all(_is_plain(claim, known, were_kept, addresses) for claim in claims)
    host_of = residents.hosts_of(connection, touched) if follows_hosts else {}
    after, are_kept = outcome_of(claims, known, were_kept, host_of)
    taken = (item for consumer in after for item in consumer.amounts.items())
    released = (item for consumer in before for item in consumer.amounts.items())
    changes = changes_in_use(taken, released, stocks, new_units)

    _store_consumers(connection, before, after, addresses)
    kept.replace(connection, were_kept, are_kept)
    inventories.add_to_used(connection, {(addresses[uuid].id, name): n for (uuid, name), n in changes.items()})
    emptied = (known.get(claim.consumer) for claim in claims if advance_released and not claim.amounts)
    advanced = {*named, *(provider for gone in emptied if gone for provider, _ in gone.amounts)}
    providers.advance_generations(connection, [addresses[provider].id for provider in advanced])
    if follows_hosts:
        enforce(connection, claims, known, after, host_of)
    return before


def _is_plain(
    claim: Claim, known: Mapping[str, Consumer], were_kept: Mapping[str, Membership], addresses: Mapping[str, Address]
) -> bool:
    """Whether the claim has nothing to do with workloads or moves, so that no more need be read."""
    if claim.names_a_membership or were_kept.get(claim.consumer):
        return False
    if not (old := known.get(claim.consumer)):
        return True
    were, are = ({addresses[provider].root_id for provider, _ in some} for some in (old.amounts, claim.amounts))
    return not (old.membership or old.stands_in_for or old.moving_to or were < are)


def _read_offer(connection: sa.Connection, claims: Sequence[Claim]) -> _Offer:
    alone = claims[0].consumer if len(claims) == 1 else None
    rows = rows_for(connection, _STOCKS, _named(claims), consumer=alone)
    addresses = {uuid: Address(key, root) for uuid, key, root, *_ in rows}
    stocks = {(uuid, name): Stock(*stock) for uuid, _, _, name, *stock, _ in rows if name is not None}
    return _Offer(addresses, stocks, bool(alone and rows) and not rows[0][-1])


def _require_inventories(
    connection: sa.Connection, claims: Sequence[Claim], found: Collection[str], stocked: Collection[InventoryKey]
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
            "stands_in_for": consumer.stands_in_for,
            "moving_to": consumer.moving_to,
            **asdict(consumer.membership),
            "generation": consumer.generation,
        }
        if consumer.uuid in existing:
            changed.append({**row, "consumer": consumer.uuid, "updated_at": when})
        else:
            added.append({**row, "uuid": consumer.uuid, "created_at": when})
    insert(connection, consumers, added)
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
    insert(connection, allocations, rows)
