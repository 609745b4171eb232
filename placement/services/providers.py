"""Finding, creating, changing and deleting resource providers."""

from placement.db.connection.database import Database
from placement.db.records import providers
from placement.db.records.providers import ProviderRecord
from placement.objects.errors import BadInput, NotFound
from placement.objects.names import canonical_uuid


def find(database: Database, name_or_uuid: str) -> ProviderRecord:
    """The provider that an operator means by this text. A UUID is tried before a name."""
    if any("\ud800" <= letter <= "\udfff" for letter in name_or_uuid):
        raise BadInput(f"The name {name_or_uuid!r} is not UTF-8.")
    found = database.snapshot(providers.find, canonical_uuid(name_or_uuid), name_or_uuid)
    if not found:
        raise NotFound(f"No resource provider has the name or UUID {name_or_uuid!r}.")
    return found[0]
