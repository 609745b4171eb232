"""Reading and changing a provider's traits and aggregates."""

from collections.abc import Collection

from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import providers
from placement.db.records.catalog import TRAITS
from placement.db.records.labels import AGGREGATE, TRAIT, LabelKind
from placement.db.tables import now
from placement.objects.records import Labels, ProviderRecord
from placement.services import audit


def traits(database: Database, uuid: str) -> Labels:
    return database.read(TRAIT.read, uuid)


def aggregates(database: Database, uuid: str) -> Labels:
    return database.read(AGGREGATE.read, uuid)


def set_traits(database: Database, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    """The provider's generation advances only if its traits change."""
    return _replace(database, TRAIT, uuid, names, generation)


def set_aggregates(database: Database, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    """The provider's generation advances only if one is given, and then even if nothing changes."""
    return _replace(database, AGGREGATE, uuid, names, generation)


def _replace(database: Database, kind: LabelKind, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    new = set(names)

    def work(connection: Connection) -> tuple[ProviderRecord, set[str], bool]:
        provider = providers.lock(connection, uuid, generation)
        if kind is TRAIT:
            TRAITS.require(connection, new)
        old = kind.replace(connection, provider, new)
        advances = old != new if kind is TRAIT else generation is not None
        if advances:
            providers.advance_generations(connection, [provider.id])
        return provider, old, advances

    provider, old, advanced = database.write(work)
    audit.record(f"{kind.name}s of", provider.name, old, new, uuid=uuid, added=new - old, removed=old - new)
    return Labels(provider.generation + advanced, list(dict.fromkeys(names)), now())
