"""The traits and aggregates of a provider."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from placement.db import providers
from placement.db.bulk import KEYS, run_each, run_for
from placement.db.catalog import TRAITS
from placement.db.providers import BY_UUID, ProviderRecord
from placement.db.tables import changed_at, now, provider_aggregates, provider_traits
from placement.db.tables import providers as provider_table


class Labels(NamedTuple):
    generation: int
    names: list[str]
    changed_at: datetime


def joined(column: sa.Column[str]) -> sa.ScalarSelect[str]:
    """A provider's labels as one value, with commas: fifty rows for each provider would cost far more."""
    owned = column.table.c.provider_id == provider_table.c.id
    return sa.select(sa.func.aggregate_strings(column, ",")).where(owned).scalar_subquery()


def split(text: str | None) -> list[str]:
    return sorted(text.split(",")) if text else []


def _reader(column: sa.Column[str]) -> sa.Executable:
    return sa.select(provider_table.c.generation, joined(column), changed_at(provider_table)).where(BY_UUID)


_TRAITS_OF = _reader(provider_traits.c.trait)
_AGGREGATES_OF = _reader(provider_aggregates.c.aggregate)


def traits_of(connection: sa.Connection, uuid: str) -> Labels:
    return _read(connection, _TRAITS_OF, uuid)


def aggregates_of(connection: sa.Connection, uuid: str) -> Labels:
    return _read(connection, _AGGREGATES_OF, uuid)


def set_traits(connection: sa.Connection, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    provider = providers.lock(connection, uuid, generation)
    TRAITS.require(connection, names)
    has_changed = _replace(connection, provider_traits.c.trait, provider, traits_of(connection, uuid), names)
    return _finish(connection, provider, names, advance=has_changed)


def set_aggregates(connection: sa.Connection, uuid: str, names: Collection[str], generation: int | None) -> Labels:
    """A write that names no generation leaves it alone."""
    provider = providers.lock(connection, uuid, generation)
    _replace(connection, provider_aggregates.c.aggregate, provider, aggregates_of(connection, uuid), names)
    return _finish(connection, provider, names, advance=generation is not None)


def _read(connection: sa.Connection, statement: sa.Executable, uuid: str) -> Labels:
    generation, text, when = providers.rows_of(connection, statement, uuid)[0]
    return Labels(generation, split(text), when)


def _replace(
    connection: sa.Connection, column: sa.Column[str], provider: ProviderRecord, old: Labels, new: Collection[str]
) -> bool:
    table = column.table
    dropped, added = set(old.names).difference(new), set(new).difference(old.names)
    run_for(connection, table.delete().where(table.c.provider_id == provider.id, column.in_(KEYS)), dropped)
    owner = {"provider_id": provider.id, "root_id": provider.root_id}
    run_each(connection, table.insert(), [{**owner, column.name: name} for name in sorted(added)])
    return bool(dropped or added)


def _finish(connection: sa.Connection, provider: ProviderRecord, names: Collection[str], advance: bool) -> Labels:
    if advance:
        providers.advance_generations(connection, [provider.id])
    return Labels(provider.generation + advance, list(dict.fromkeys(names)), now())
