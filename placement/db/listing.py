"""Listing providers, with the search's own predicates."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from placement.db.cache import FleetCache
from placement.db.catalog import CLASSES, TRAITS
from placement.db.predicates import Condition, all_of, conditions
from placement.db.providers import RECORDS
from placement.db.search import Query, Search
from placement.db.tables import providers
from placement.objects.request import Group


class Listing(Struct, frozen=True):
    group: Group = Group()
    name: str | None = None
    uuid: str | None = None
    # A search whose anchors are listed too, unless they are pools.
    or_anchors_of: Query | None = None


def list_providers(connection: sa.Connection, cache: FleetCache, listing: Listing) -> Sequence[Any]:
    """Rows with the fields of ProviderRecord, oldest provider first."""
    group = listing.group
    CLASSES.require(connection, [name for name, _ in group.resources])
    TRAITS.require(connection, group.traits)
    names = {"name": listing.name, "uuid": listing.uuid}
    given = {key: value for key, value in names.items() if value is not None}
    rows = connection.execute(_meeting(group, tuple(given)), given).all()
    if listing.or_anchors_of is None:
        return rows
    reaches = Search(connection, cache, listing.or_anchors_of, Random()).reaches()
    hosts = {reach.tree.id for reach in reaches if reach.patterns.exist and not reach.tree.root.is_pool}
    listed = hosts.union(row.id for row in rows)
    if len(listed) == len(rows):
        return rows
    return [row for row in connection.execute(_meeting(Group(), tuple(given)), given) if row.id in listed]


def meets(group: Group) -> Condition:
    """A condition on the providers table."""
    return all_of(conditions(group, providers.c.id, providers.c.root_id))


@lru_cache(maxsize=256)
def _meeting(group: Group, columns: tuple[str, ...]) -> sa.Executable:
    named = [providers.c[column] == sa.bindparam(column) for column in columns]
    return RECORDS.where(*named, meets(group)).order_by(providers.c.id)
