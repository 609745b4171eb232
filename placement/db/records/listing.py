"""Listing providers, with the search's own predicates."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement.db.bulk import IDS
from placement.db.records.catalog import CLASSES, TRAITS
from placement.db.records.providers import RECORDS, is_name_taken
from placement.db.search.anchors import Query, Search
from placement.db.search.cache import FleetCache
from placement.db.search.predicates import ANY_TREE, Condition, all_of, conditions, holders_of
from placement.db.tables import providers
from placement.objects.request import Group


class Page(Struct, frozen=True):
    """Pages go by UUID, so that the next one can be found even if the marker has been deleted."""

    limit: int | None = None
    marker: str | None = None

    def of(self, statement: sa.Select[Any], uuid: sa.ColumnElement[str]) -> sa.Select[Any]:
        """With one row too many, to tell whether more follow."""
        after = [uuid > self.marker] if self.marker else []
        return statement.where(*after).order_by(None).order_by(uuid).limit(self.limit and self.limit + 1)


class Listing(Struct, frozen=True):
    group: Group = Group()
    name: str | None = None
    uuid: str | None = None
    # A search whose anchors are listed too, unless they are pools.
    or_anchors_of: Query | None = None
    page: Page = Page()


def list_providers(connection: sa.Connection, cache: FleetCache, listing: Listing) -> Sequence[Any]:
    """Rows with the fields of ProviderRecord, oldest provider first unless they are paged."""
    group, page = listing.group, listing.page
    CLASSES.require(connection, [name for name, _ in group.resources])
    TRAITS.require(connection, group.traits)
    names = {"name": listing.name and _as_stored(connection, listing.name), "uuid": listing.uuid}
    given = {key: value for key, value in names.items() if value is not None}
    hosts = _hosts_found(connection, cache, listing.or_anchors_of) if listing.or_anchors_of else []
    statement = _meeting(replace(group, in_tree=group.in_tree and ANY_TREE), tuple(given), bool(hosts))
    if page.limit or page.marker:
        statement = page.of(statement, providers.c.uuid)
    return connection.execute(statement, {**given, ANY_TREE: group.in_tree, IDS.key: hosts}).all()


def _hosts_found(connection: sa.Connection, cache: FleetCache, query: Query) -> list[int]:
    reaches = Search(connection, cache, query, Random()).reaches()
    return [reach.tree.id for reach in reaches if reach.patterns.exist and not reach.tree.root.is_pool]


def _as_stored(connection: sa.Connection, name: str) -> str:
    """White space around a name is a slip, unless a provider really has it."""
    if name != name.strip() and is_name_taken(connection, name):
        return name
    return name.strip()


def meets(group: Group) -> Condition:
    """A condition on the providers table."""
    # SQLite starts from an IN, but tries an EXISTS on every provider.
    first = [providers.c.id.in_(holders_of(any_of)) for any_of in group.required[:1]]
    rest = conditions(replace(group, required=group.required[1:]), providers.c.id, providers.c.root_id)
    return all_of([*first, *rest])


@lru_cache(maxsize=256)
def _meeting(group: Group, columns: tuple[str, ...], or_in_ids: bool) -> sa.Select[Any]:
    named = [providers.c[column] == sa.bindparam(column) for column in columns]
    if or_in_ids:
        # Under an OR, PostgreSQL would go through a long IN subquery once for every provider.
        is_wanted: Condition = providers.c.id.in_(IDS) | all_of(conditions(group, providers.c.id, providers.c.root_id))
    else:
        is_wanted = meets(group)
    return RECORDS.where(*named, is_wanted).order_by(providers.c.id)
