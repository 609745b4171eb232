"""Finding the hosts that need attention: the fullest, the over-committed, and those with stranded capacity."""

from collections.abc import Collection

from msgspec import Struct
from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import fullness
from placement.db.records.catalog import TRAITS
from placement.objects.request import Group

# Capacity is stranded on a host that has at most the first share free of one class, and at least the second of another.
EXHAUSTED, PLENTY = 0.05, 0.25


class Total(Struct):
    """One class, over all of a host's providers."""

    capacity: int = 0
    used: int = 0
    free: int = 0


class Excess(Struct):
    """An inventory of which more is used than its capacity."""

    provider: str
    resource_class: str
    capacity: int
    used: int


class Host(Struct):
    uuid: str
    name: str
    is_pool: bool
    resources: dict[str, Total] = {}
    overcommitted: list[Excess] = []
    exhausted: list[str] = []  # classes
    plentiful: list[str] = []


class Worst(Struct):
    count: int  # before the limit
    hosts: list[Host]


class Trouble(Struct):
    fullest: Worst
    overcommitted: Worst
    stranded: Worst


def find(database: Database, group: Group, root: Group, limit: int) -> Trouble:
    """Up to `limit` hosts of each kind, the worst first. Only inventories that pass the filters count."""

    def work(connection: Connection) -> Trouble:
        TRAITS.require(connection, group.traits | root.traits)
        fullest, overcommitted, stranded = [], [], []
        for key, excess, most_used, least_free, most_free, mean_free in fullness.of_hosts(connection, group, root):
            if excess:
                overcommitted.append((-excess, 0, key))
            if most_used is not None:  # it is None if everything is reserved
                fullest.append((-most_used, mean_free, key))
                if least_free <= EXHAUSTED and most_free >= PLENTY:
                    stranded.append((-mean_free, least_free, key))
        rankings = fullest, overcommitted, stranded
        worst = [[key for *_, key in sorted(ranking)[:limit]] for ranking in rankings]
        hosts = _hosts(connection, {key for keys in worst for key in keys}, group, root)
        listed = ([hosts[key] for key in keys] for keys in worst)
        return Trouble(*map(Worst, map(len, rankings), listed))

    return database.snapshot(work)


def _hosts(connection: Connection, ids: Collection[int], group: Group, root: Group) -> dict[int, Host]:
    hosts = {key: Host(uuid, name, bool(is_pool)) for key, uuid, name, is_pool in fullness.roots(connection, ids)}
    for key, provider, name, capacity, used, free in fullness.inventories_in(connection, ids, group, root):
        total = hosts[key].resources.setdefault(name, Total())
        total.capacity += capacity
        total.used += used
        total.free += free
        if used > capacity:
            hosts[key].overcommitted.append(Excess(provider, name, capacity, used))
    for host in hosts.values():
        shares = {name: total.free / total.capacity for name, total in host.resources.items() if total.capacity}
        host.exhausted = [name for name, share in shares.items() if share <= EXHAUSTED]
        host.plentiful = [name for name, share in shares.items() if share >= PLENTY]
    return hosts
