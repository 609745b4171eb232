"""The fleet's capacity, and its aggregates."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import overview
from placement.objects.records import ClassCapacity
from placement.objects.request import Group
from placement.services.listing import pools_in


class Use(Struct):
    capacity: int
    used: int


class Pool(Struct):
    uuid: str
    name: str
    resources: dict[str, Use]
    in_totals: bool  # it passes the filters itself


class Report(Struct):
    resources: dict[str, ClassCapacity]
    pools: list[Pool] | UnsetType = UNSET


def by_class(database: Database, group: Group, root: Group) -> dict[str, ClassCapacity]:
    """Over the providers that meet `group` and whose root meets `root`."""
    return database.snapshot(overview.capacity, group, root)


def report(database: Database, group: Group, root: Group) -> Report:
    """As `by_class`. For a part of the fleet, such as a zone, it adds the pools that those hosts can draw on."""

    def work(connection: Connection) -> Report:
        totals = overview.capacity(connection, group, root)
        return Report(totals, _pools(connection, group, root) if group.aggregates or group.in_tree else UNSET)

    return database.snapshot(work)


def aggregates(database: Database) -> Sequence[Any]:
    return database.read(overview.aggregates)


def _pools(connection: Connection, group: Group, root: Group) -> list[Pool]:
    rows, parts = pools_in(connection, overview.links_to_pools(connection, group, root))
    counted = overview.passing(connection, [row.id for row in rows], group, root)
    pools = []
    for row in rows:
        specs, used = parts["inventories"][row.id], parts["usages"][row.id]
        resources = {name: Use(specs[name].capacity, used[name]) for name in sorted(specs)}
        pools.append(Pool(row.uuid, row.name, resources, row.id in counted))
    return pools
