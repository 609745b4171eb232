"""Listing providers, with any of their parts."""

from collections.abc import Collection, Sequence
from random import Random
from typing import Any

from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import overview
from placement.db.records.listing import list_providers
from placement.db.search.fleet import Fleet, FleetCache
from placement.objects.names import POOL_TRAIT
from placement.objects.records import PARTS, Listing, Parts, ProviderRecord
from placement.objects.request import Group, union
from placement.services.search import Query, Search

# Rows with the fields of ProviderRecord, and the parts that were asked for.
Listed = tuple[Sequence[Any], Parts]


def providers(
    database: Database, cache: FleetCache, listing: Listing, hosts: Query | None, parts: Collection[str]
) -> Listed:
    """`hosts` is a search. The hosts that it finds are listed too, such as those whose disk is on a shared pool."""

    def work(connection: Connection) -> Listed:
        return _listed(connection, listing, parts, _hosts_found(connection, cache, hosts) if hosts else ())

    takes_several_statements = parts or listing.group.resources or listing.group.traits
    return database.snapshot(work) if takes_several_statements else database.read(work)


def tree_and_pools(database: Database, member: ProviderRecord) -> tuple[Listed, Listed]:
    """With all their parts: this provider's tree, and the pools of other trees that share an aggregate with it."""

    def work(connection: Connection) -> tuple[Listed, Listed]:
        tree = _listed(connection, Listing(Group(in_tree=member.uuid)), PARTS)
        pools, parts = pools_in(connection, union(tree[1]["aggregates"].values()))
        return tree, ([pool for pool in pools if pool.root_id != member.root_id], parts)

    return database.snapshot(work)


def pools_in(connection: Connection, aggregates: frozenset[str]) -> Listed:
    if not aggregates:
        return [], {}
    linked = Group(required=(frozenset([POOL_TRAIT]),), member_of=(aggregates,), spans_root=False)
    return _listed(connection, Listing(linked), PARTS)


def _listed(connection: Connection, listing: Listing, parts: Collection[str], hosts: Sequence[int] = ()) -> Listed:
    rows = list_providers(connection, listing, hosts)
    return rows, overview.parts_of(connection, [row[0] for row in rows], parts) if parts else {}


def _hosts_found(connection: Connection, cache: FleetCache, query: Query) -> list[int]:
    offers = Search(Fleet(connection, cache), query, Random()).offers
    return [offer.tree.id for offer in offers.with_candidates() if not offer.tree.root.is_pool]
