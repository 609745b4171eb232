"""Which consumers of a workload or a server group run where."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from placement.db.bulk import KEYS, rows_for
from placement.db.records.scopes import IS_ON_ROOT
from placement.db.search.predicates import is_pool
from placement.db.tables import allocations, consumers, provider_aggregates, providers
from placement.objects.scheduling.rules.affinity import Resident

# Planners may start this join from either end, unlike `holdings.FROM_CONSUMERS`.
_HOLDINGS = consumers.join(allocations).join(providers, providers.c.id == allocations.c.provider_id)
_ON_A_HOST = ~is_pool(providers.c.id)
HOST = providers.c.root_id
_SERVER = sa.func.coalesce(consumers.c.stands_in_for, consumers.c.uuid)
_STANDS_IN, _HAS_MOVED_ON = (
    consumers.c.stands_in_for.is_not(None),
    sa.func.coalesce(consumers.c.moving_to, HOST) != HOST,
)
_mover = consumers.alias("mover")
_IS_LEAVING = sa.case((_STANDS_IN, sa.exists().where(_mover.c.uuid == consumers.c.stands_in_for)), else_=_HAS_MOVED_ON)
# As `Resident.is_on_old_host`. Unlike `is_leaving`, it changes only with the host's own tree.
IS_ON_OLD_HOST = _STANDS_IN | _HAS_MOVED_ON
_HOSTS_OF = sa.select(providers.c.uuid, HOST).where(providers.c.uuid.in_(KEYS), _ON_A_HOST)


def select(*facts: Any) -> Any:
    """These facts about a consumer and a host of its, once for each allocation."""
    return sa.select(*facts).select_from(_HOLDINGS).where(_ON_A_HOST)


class Members:
    """Consumers by one of their two labels."""

    def __init__(self, label: sa.Column[str]) -> None:
        every = select(consumers.c.uuid, _SERVER, label, HOST, _IS_LEAVING)
        self._on_hosts = every.where(label.is_not(None), HOST.in_(KEYS)).distinct()
        self._of_consumers = every.where(label.is_not(None), consumers.c.uuid.in_(KEYS)).distinct()
        self._anywhere = every.where(label.in_(KEYS)).distinct()
        aggregate = provider_aggregates.c.aggregate
        in_aggregates = (
            every.add_columns(aggregate)
            .join(provider_aggregates, provider_aggregates.c.root_id == HOST)
            .where(label.in_(KEYS), IS_ON_ROOT, aggregate.in_(sa.bindparam("aggregates", expanding=True)))
        )
        others = ~_IS_LEAVING, _SERVER.not_in(sa.bindparam("apart_from", expanding=True))
        self._in_aggregates, self._one_in_aggregates = in_aggregates.distinct(), in_aggregates.where(*others).limit(1)
        self._settled = (
            select(label, _SERVER).where(label.in_(KEYS), ~_IS_LEAVING).distinct().limit(sa.bindparam("most"))
        )

    def of_consumers(self, connection: sa.Connection, uuids: Collection[str]) -> list[Resident]:
        return list(map(_resident, rows_for(connection, self._of_consumers, uuids)))

    def on_hosts(self, connection: sa.Connection, hosts: Collection[int]) -> list[Resident]:
        return list(map(_resident, rows_for(connection, self._on_hosts, hosts)))

    def anywhere(self, connection: sa.Connection, labels: Collection[str]) -> list[Resident]:
        return list(map(_resident, rows_for(connection, self._anywhere, labels)))

    def in_aggregates(
        self, connection: sa.Connection, labels: Collection[str], aggregates: Collection[str]
    ) -> list[tuple[Resident, str]]:
        rows = rows_for(connection, self._in_aggregates, labels if aggregates else (), aggregates=list(aggregates))
        return [(_resident(row), row[-1]) for row in rows]

    def one_settled_in(
        self, connection: sa.Connection, label: str, aggregate: str, apart_from: Collection[str]
    ) -> list[tuple[Resident, str]]:
        """Any one that is not just leaving, and is none of those servers."""
        rows = rows_for(connection, self._one_in_aggregates, [label], aggregates=[aggregate], apart_from=[*apart_from])
        return [(_resident(row), aggregate) for row in rows]

    def some_settled(self, connection: sa.Connection, labels: Collection[str], most: int) -> dict[str, list[str]]:
        """The servers of each label that are not just leaving a host: all of them, or at least `most` in total."""
        found: dict[str, list[str]] = {}
        for label, server in rows_for(connection, self._settled, labels, most=most):
            found.setdefault(label, []).append(server)
        return found


WORKLOADS, SERVER_GROUPS = Members(consumers.c.workload), Members(consumers.c.server_group)


def hosts_of(connection: sa.Connection, provider_uuids: Collection[str]) -> dict[str, int]:
    """The root of each of these providers, pools apart."""
    return dict(map(tuple, rows_for(connection, _HOSTS_OF, provider_uuids)))


def _resident(row: Any) -> Resident:
    return Resident(row[0], row[1], row[2], row[3], bool(row[4]))
