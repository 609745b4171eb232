"""The names of resource classes and traits."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

import sqlalchemy as sa

from placement.db import tables
from placement.db.bulk import KEYS, rows_for, run_each, some_of
from placement.db.records.locks import lock_trees_of
from placement.db.tables import changed_at, inventories, now, provider_traits
from placement.objects.errors import BadInput, Conflict, NotFound
from placement.objects.names import CUSTOM_PREFIX, STANDARD_CLASSES, STANDARD_TRAITS

_LOOKS_STANDARD = re.compile(f"(?!{CUSTOM_PREFIX})[A-Z][A-Z0-9_]*")
_version_of = cache(version)


class Catalog:
    """One kind of name: the standard ones, and custom ones that can go once nothing uses them."""

    def __init__(
        self, noun: str, table: sa.Table, used_in: sa.Column[str], standard: Sequence[str], library: str
    ) -> None:
        self.noun = noun
        self._library = library  # which lists the standard names
        self._table = table
        self._used_in = used_in
        self._standard = dict.fromkeys(standard)
        self._all = sa.select(table.c.name, changed_at(table)).order_by(*table.primary_key)
        self._named = self._all.where(table.c.name.in_(KEYS))

    def listed(
        self,
        connection: sa.Connection,
        names: Collection[str] | None = None,
        prefix: str = "",
        in_use: bool | None = None,
    ) -> Sequence[Any]:
        name = self._table.c.name
        statement = self._all
        if names is not None:
            statement = statement.where(name.in_(names))
        if prefix:  # not with LIKE, which ignores letter case on SQLite
            statement = statement.where(sa.func.substr(name, 1, len(prefix)) == prefix)
        if in_use is not None:
            # Compared with a value, because MariaDB runs a bare EXISTS by reading every use of every name.
            statement = statement.where(sa.exists().where(self._used_in == name) == sa.literal(in_use))
        return connection.execute(statement).all()

    def changed_at(self, connection: sa.Connection, name: str) -> datetime:
        if (when := self._find(connection, name)) is None:
            raise self._not_found(name)
        return when

    def unknown(self, connection: sa.Connection, names: Collection[str]) -> list[str]:
        custom = {name for name in names if name not in self._standard}
        return sorted(custom.difference(name for name, _ in rows_for(connection, self._named, custom)))

    def require(self, connection: sa.Connection, names: Collection[str]) -> None:
        if unknown := self.unknown(connection, names):
            raise BadInput(f"No such {self.noun} {', '.join(unknown)}.{self.upgrade_hint(unknown)}")

    def upgrade_hint(self, names: Collection[str]) -> str:
        """A sentence to follow a refusal, if one of the names could be a standard one that is newer than ours."""
        if not any(_LOOKS_STANDARD.fullmatch(name) and name not in self._standard for name in names):
            return ""
        library, installed = self._library, _version_of(self._library)
        return f" If it is a standard {self.noun} that {library} {installed} lacks, upgrade {library} and restart."

    def add(self, connection: sa.Connection, name: str) -> tuple[bool, datetime]:
        """Whether the name is new, and when it last changed."""
        if when := self._find(connection, name):
            return False, when
        connection.execute(self._table.insert(), {"name": name, "created_at": now()})
        return True, now()

    def delete(self, connection: sa.Connection, name: str) -> None:
        self._require_custom(connection, name, "delete")
        users = sa.select(self._used_in.table.c.provider_id).where(self._used_in == name)
        if names := some_of(connection, tables.providers.c.name, tables.providers.c.id.in_(users)):
            raise Conflict(f"The {self.noun} {name} is in use by a resource provider: {names}.")
        if not connection.execute(self._table.delete().where(self._table.c.name == name)).rowcount:
            raise self._not_found(name)

    def rename(self, connection: sa.Connection, name: str, new_name: str) -> None:
        self._require_custom(connection, name, "update")
        if new_name != name and not self.unknown(connection, [new_name]):
            raise Conflict(f"The {self.noun} {new_name} already exists.")
        holders = sa.select(self._used_in.table.c.root_id).where(self._used_in.in_([name, new_name]))
        lock_trees_of(connection, lambda: connection.scalars(holders).all())
        renaming = self._table.update().where(self._table.c.name == name)
        if not connection.execute(renaming.values(name=new_name, updated_at=now())).rowcount:
            raise self._not_found(name)
        # Another writer may have given the name to a further tree between the first lock and the update.
        lock_trees_of(connection, lambda: connection.scalars(holders).all())

    def add_standard(self, connection: sa.Connection) -> None:
        present = set(connection.scalars(sa.select(self._table.c.name)))
        missing = [{"name": name, "created_at": now()} for name in self._standard if name not in present]
        run_each(connection, self._table.insert(), missing)

    def _find(self, connection: sa.Connection, name: str) -> datetime | None:
        """When the name last changed, if it exists."""
        return next((when for _, when in rows_for(connection, self._named, [name])), None)

    def _not_found(self, name: str) -> NotFound:
        return NotFound(f"No such {self.noun} {name}.{self.upgrade_hint([name])}")

    def _require_custom(self, connection: sa.Connection, name: str, action: str) -> None:
        self.changed_at(connection, name)  # refuses an unknown name
        if not name.startswith(CUSTOM_PREFIX):
            raise BadInput(f"Cannot {action} standard {self.noun} {name}.")


CLASSES = Catalog(
    "resource class", tables.resource_classes, inventories.c.resource_class, STANDARD_CLASSES, "os-resource-classes"
)
TRAITS = Catalog("trait", tables.traits, provider_traits.c.trait, STANDARD_TRAITS, "os-traits")


def add_standard_names(connection: sa.Connection) -> None:
    CLASSES.add_standard(connection)
    TRAITS.add_standard(connection)
