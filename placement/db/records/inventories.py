"""The inventories of a provider."""

from collections.abc import Collection
from functools import cache

import sqlalchemy as sa
from more_itertools import map_reduce, sliced
from msgspec.structs import asdict

from placement.db.bulk import KEYS, run_each, run_for, some_of
from placement.db.records import providers
from placement.db.records.catalog import CLASSES
from placement.db.records.providers import BY_UUID
from placement.db.tables import allocations, changed_at, inventories, looks_up, now
from placement.db.tables import providers as provider_table
from placement.objects.errors import BadInput, InventoryInUse
from placement.objects.inventory import InventorySpec, Stock
from placement.objects.records import Inventories, ProviderRecord, Specs
from placement.objects.tree import Usage

_CLASSES_AT_ONCE = 16
SPEC_COLUMNS = [inventories.c[name] for name in InventorySpec.__struct_fields__]
STOCK_COLUMNS = [inventories.c[name] for name in Stock.__struct_fields__]

_OF_PROVIDER = (
    sa.select(
        provider_table.c.generation,
        inventories.c.resource_class,
        inventories.c.used,
        changed_at(inventories),
        *SPEC_COLUMNS,
    )
    .outerjoin_from(provider_table, inventories, looks_up(provider_table.c.id, inventories.c.provider_id))
    .where(BY_UUID)
)
_OWNED = inventories.c.provider_id == sa.bindparam("owner")
_UPDATE = inventories.update().where(_OWNED, inventories.c.resource_class == sa.bindparam("name"))
_DELETE = inventories.delete().where(_OWNED, inventories.c.resource_class.in_(KEYS))


def read(connection: sa.Connection, uuid: str) -> Inventories:
    rows = providers.rows_of(connection, _OF_PROVIDER, uuid)
    specs, used, times = {}, {}, {}
    for _, name, amount, when, *spec in rows:
        if name is not None:
            specs[name], used[name], times[name] = InventorySpec(*spec), amount, when
    return Inventories(rows[0].generation, specs, used, times)


def replace(connection: sa.Connection, provider: ProviderRecord, old: Inventories, specs: Specs) -> None:
    remove(connection, provider, old, old.specs.keys() - specs.keys())
    store(connection, provider, old, specs)
    providers.advance_generations(connection, [provider.id])


def require_classes(connection: sa.Connection, names: Collection[str]) -> None:
    if unknown := CLASSES.unknown(connection, names):
        raise BadInput(f"Unknown resource class in inventory: {', '.join(unknown)}.{CLASSES.upgrade_hint(unknown)}")


def store(connection: sa.Connection, provider: ProviderRecord, old: Inventories, specs: Specs) -> None:
    added, changed = [], []
    for name, spec in specs.items():
        row = {**asdict(spec), "capacity": spec.capacity}
        if name not in old.specs:
            place = {"provider_id": provider.id, "root_id": provider.root_id, "resource_class": name}
            added.append({**row, **place, "used": 0, "created_at": now()})
        elif spec != old.specs[name]:
            changed.append({**row, "owner": provider.id, "name": name, "updated_at": now()})
    run_each(connection, inventories.insert(), added)
    run_each(connection, _UPDATE, changed)


def remove(connection: sa.Connection, provider: ProviderRecord, old: Inventories, names: Collection[str]) -> None:
    if in_use := sorted(name for name in names if old.used[name]):
        held = allocations.c.provider_id == provider.id, allocations.c.resource_class.in_(in_use)
        raise InventoryInUse(
            f"update conflict: Inventory for '{', '.join(in_use)}' on resource provider '{provider.uuid}' in use. "
            f"It is held by {some_of(connection, allocations.c.consumer_uuid, *held)}."
        )
    run_for(connection, _DELETE, names, owner=provider.id)


def add_to_used(connection: sa.Connection, changes: Usage) -> None:
    """One statement serves all the providers that change alike, as those of a batch do."""
    by_provider: dict[int, list[tuple[str, int]]] = {}
    for (provider, name), amount in changes.items():
        by_provider.setdefault(provider, []).append((name, amount))
    for amounts, alike in map_reduce(by_provider, lambda provider: tuple(by_provider[provider])).items():
        for chunk in sliced(amounts, _CLASSES_AT_ONCE):
            values: dict[str, object] = {f"class_{n}": name for n, (name, _) in enumerate(chunk)}
            values |= {f"amount_{n}": amount for n, (_, amount) in enumerate(chunk)}
            run_for(connection, _adding_to_used(len(chunk)), alike, **values)


@cache
def _adding_to_used(classes: int) -> sa.Executable:
    name = inventories.c.resource_class
    names = [sa.bindparam(f"class_{n}", type_=name.type) for n in range(classes)]
    amount = sa.case(*((one, sa.bindparam(f"amount_{n}")) for n, one in enumerate(names)), value=name)
    chosen = inventories.update().where(inventories.c.provider_id.in_(KEYS), name.in_(names))
    return chosen.values(used=inventories.c.used + amount)
