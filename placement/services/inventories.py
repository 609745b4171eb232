"""Reading and changing a provider's inventories. Each write returns the provider's new generation."""

from collections.abc import Callable

from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import inventories, providers
from placement.db.records.catalog import CLASSES
from placement.objects.errors import BadInput, NotFound, StaleGeneration
from placement.objects.inventory import InventorySpec
from placement.objects.records import Inventories, ProviderRecord, Specs
from placement.services import audit


def read(database: Database, uuid: str) -> Inventories:
    return database.read(inventories.read, uuid)


def replace_all(database: Database, uuid: str, specs: Specs, generation: int | None) -> int:
    def replacing(connection: Connection, _old: Specs) -> Specs:
        inventories.require_classes(connection, specs)
        return specs

    return _write(database, uuid, generation, replacing)


def add(database: Database, uuid: str, name: str, spec: InventorySpec) -> int:
    def adding(connection: Connection, old: Specs) -> Specs:
        inventories.require_classes(connection, [name])
        if name in old:
            raise StaleGeneration(f"Update conflict: resource provider {uuid} already has an inventory of {name}.")
        return {**old, name: spec}

    return _write(database, uuid, None, adding)


def change(database: Database, uuid: str, name: str, spec: InventorySpec, generation: int) -> int:
    def changing(connection: Connection, old: Specs) -> Specs:
        if name not in old:
            CLASSES.changed_at(connection, name)  # an unknown class is not found, rather than bad input
            raise BadInput(f"No inventory of class {name} for {uuid} to update: create it first.")
        return {**old, name: spec}

    return _write(database, uuid, generation, changing)


def delete(database: Database, uuid: str, name: str) -> int:
    def deleting(_connection: Connection, old: Specs) -> Specs:
        if name not in old:
            raise NotFound(f"No inventory of class {name} found for delete on resource provider {uuid}.")
        return {kept: spec for kept, spec in old.items() if kept != name}

    return _write(database, uuid, None, deleting)


def log_change(provider: ProviderRecord, old: Specs, new: Specs) -> None:
    """The audit line, with only the classes that differ."""
    differing = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    before, after = ({name: specs.get(name) for name in differing} for specs in (old, new))
    audit.record("inventories of", provider.name, before, after, uuid=provider.uuid)


def _write(database: Database, uuid: str, generation: int | None, edit: Callable[[Connection, Specs], Specs]) -> int:
    """`edit` is given the inventories that the provider has, and returns those that it is to have."""

    def work(connection: Connection) -> tuple[ProviderRecord, Specs, Specs]:
        provider = providers.lock(connection, uuid, generation)
        old = inventories.read(connection, uuid)
        new = edit(connection, old.specs)
        inventories.replace(connection, provider, old, new)
        return provider, old.specs, new

    provider, old, new = database.write(work)
    log_change(provider, old, new)
    return provider.generation + 1
