"""The traits and aggregates of a provider."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from placement.db.bulk import KEYS, listed, run_each, run_for, values_in
from placement.db.records import providers
from placement.db.records.catalog import TRAITS
from placement.db.records.providers import BY_UUID, ProviderRecord
from placement.db.tables import changed_at, now, provider_aggregates, provider_traits
from placement.db.tables import providers as provider_table


class Labels(NamedTuple):
    generation: int
    names: list[str]
    changed_at: datetime


class LabelKind:
    def __init__(self, column: sa.Column[str]) -> None:
        table = column.table
        self._name = column.name
        # A column for a statement on providers: fifty rows for each of them would cost far more.
        self.listed = sa.select(listed(column)).where(table.c.provider_id == provider_table.c.id).scalar_subquery()
        self._read = sa.select(provider_table.c.generation, self.listed, changed_at(provider_table)).where(BY_UUID)
        self._drop = table.delete().where(table.c.provider_id == sa.bindparam("owner"), column.in_(KEYS))
        self._add = table.insert()

    def read(self, connection: sa.Connection, uuid: str) -> Labels:
        generation, text, when = providers.rows_of(connection, self._read, uuid)[0]
        return Labels(generation, sorted(values_in(text)), when)

    def replace(self, connection: sa.Connection, provider: ProviderRecord, names: Collection[str]) -> bool:
        """Returns whether that changed anything."""
        old, new = set(self.read(connection, provider.uuid).names), set(names)
        run_for(connection, self._drop, old - new, owner=provider.id)
        owner = {"provider_id": provider.id, "root_id": provider.root_id}
        run_each(connection, self._add, [{**owner, self._name: name} for name in sorted(new - old)])
        return old != new


TRAIT, AGGREGATE = LabelKind(provider_traits.c.trait), LabelKind(provider_aggregates.c.aggregate)


def set_traits(connection: sa.Connection, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    provider = providers.lock(connection, uuid, generation)
    TRAITS.require(connection, names)
    return _finish(connection, provider, names, advance=TRAIT.replace(connection, provider, names))


def set_aggregates(connection: sa.Connection, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    """A write that names no generation leaves it alone."""
    provider = providers.lock(connection, uuid, generation)
    AGGREGATE.replace(connection, provider, names)
    return _finish(connection, provider, names, advance=generation is not None)


def _finish(connection: sa.Connection, provider: ProviderRecord, names: Collection[str], advance: bool) -> Labels:
    if advance:
        providers.advance_generations(connection, [provider.id])
    return Labels(provider.generation + advance, list(dict.fromkeys(names)), now())
