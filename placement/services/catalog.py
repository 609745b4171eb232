"""Reading and changing the names of traits and resource classes."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from placement.db.connection.database import Database
from placement.db.records import catalog
from placement.services import audit


class Names:
    def __init__(self, stored: catalog.Catalog) -> None:
        self._stored = stored
        self.upgrade_hint = stored.upgrade_hint

    def listed(
        self, database: Database, names: Collection[str] | None = None, prefix: str = "", in_use: bool | None = None
    ) -> Sequence[Any]:
        """Rows of a name and when it last changed."""
        return database.read(self._stored.listed, names, prefix, in_use)

    def changed_at(self, database: Database, name: str) -> datetime:
        return database.read(self._stored.changed_at, name)

    def add(self, database: Database, name: str) -> tuple[bool, datetime]:
        """Whether the name is new, and when it last changed."""
        is_new, changed_at = database.write(self._stored.add, name)
        audit.record(self._stored.noun, name, None if is_new else name, name)
        return is_new, changed_at

    def rename(self, database: Database, name: str, new_name: str) -> None:
        database.write(self._stored.rename, name, new_name)
        audit.record(self._stored.noun, name, name, new_name)

    def delete(self, database: Database, name: str) -> None:
        database.write(self._stored.delete, name)
        audit.record(self._stored.noun, name, name, None)


CLASSES, TRAITS = Names(catalog.CLASSES), Names(catalog.TRAITS)
