"""The traits and aggregates of a provider."""

from collections.abc import Collection

import sqlalchemy as sa

from placement.db.bulk import KEYS, listed, run_each, run_for, values_in
from placement.db.records import providers
from placement.db.records.providers import BY_UUID
from placement.db.tables import changed_at, provider_aggregates, provider_traits
from placement.db.tables import providers as provider_table
from placement.objects.records import Labels, ProviderRecord


class LabelKind:
    def __init__(self, column: sa.Column[str]) -> None:
        table = column.table
        self.name = column.name
        # A provider's names as one text, to select beside it. A row for each name would take far longer to fetch.
        self.listed = sa.select(listed(column)).where(table.c.provider_id == provider_table.c.id).scalar_subquery()
        self._read = sa.select(provider_table.c.generation, self.listed, changed_at(provider_table)).where(BY_UUID)
        self._drop = table.delete().where(table.c.provider_id == sa.bindparam("owner"), column.in_(KEYS))
        self._add = table.insert()

    def read(self, connection: sa.Connection, uuid: str) -> Labels:
        generation, text, when = providers.rows_of(connection, self._read, uuid)[0]
        return Labels(generation, sorted(values_in(text)), when)

    def replace(self, connection: sa.Connection, provider: ProviderRecord, names: Collection[str]) -> set[str]:
        """Returns the names that the provider had before."""
        old, new = set(self.read(connection, provider.uuid).names), set(names)
        run_for(connection, self._drop, old - new, owner=provider.id)
        owner = {"provider_id": provider.id, "root_id": provider.root_id}
        run_each(connection, self._add, [{**owner, self.name: name} for name in sorted(new - old)])
        return old


TRAIT, AGGREGATE = LabelKind(provider_traits.c.trait), LabelKind(provider_aggregates.c.aggregate)
