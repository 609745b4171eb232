"""Finding, creating, changing and deleting resource providers."""

from msgspec import UnsetType
from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import overview, providers
from placement.objects.errors import BadInput, NotFound
from placement.objects.names import canonical_uuid
from placement.objects.records import PARTS, Parts, ProviderRecord
from placement.services import audit


def find(database: Database, name_or_uuid: str) -> ProviderRecord:
    """The provider that an operator means by this text. It is tried as a UUID, then as a name in any letter case."""
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in name_or_uuid):
        raise BadInput(f"The name {name_or_uuid!r} is not UTF-8 text.")
    found = database.snapshot(providers.find, canonical_uuid(name_or_uuid), name_or_uuid)
    if not found:
        raise NotFound(f"No resource provider has the name or UUID {name_or_uuid!r}.")
    if len(found) > 1:
        twins = ", ".join(sorted(repr(provider.name) for provider in found))
        raise BadInput(f"The name {name_or_uuid!r} could mean {twins}. Give one in its own letter case.")
    return found[0]


def get(database: Database, uuid: str) -> ProviderRecord:
    return database.read(providers.get, uuid)


def create(database: Database, uuid: str, name: str, parent_uuid: str | None) -> ProviderRecord:
    provider = database.write(providers.create, uuid, name, parent_uuid)
    audit.record("provider", name, None, _identity(provider), uuid=uuid)
    return provider


def update(
    database: Database, uuid: str, name: str, parent_uuid: str | UnsetType | None, may_reparent: bool
) -> ProviderRecord:
    old, new = database.write(providers.update, uuid, name, parent_uuid, may_reparent)
    audit.record("provider", name, _identity(old), _identity(new), uuid=uuid)
    return new


def delete(database: Database, uuid: str) -> None:
    """Delete one provider, which must have no children and no allocations."""

    def work(connection: Connection) -> tuple[ProviderRecord, Parts]:
        provider = providers.lock(connection, uuid)
        providers.require_unused(connection, provider)
        parts = overview.parts_of(connection, [provider.id], PARTS)
        providers.delete(connection, [provider.id])
        return provider, parts

    log_deletion(*database.write(work))


def log_deletion(provider: ProviderRecord, parts: Parts) -> None:
    """The audit line, which has all that it would take to create the provider again."""
    old = _identity(provider) | {name: values[provider.id] for name, values in parts.items()}
    audit.record("provider", provider.name, old, None, uuid=provider.uuid)


def _identity(provider: ProviderRecord) -> dict[str, object]:
    return {"name": provider.name, "parent": provider.parent_uuid}
