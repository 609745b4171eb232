"""Finding other hosts for the consumers of some, as one batch that is never claimed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from operator import attrgetter
from random import Random

import numpy as np
import sqlalchemy as sa
from more_itertools import map_reduce
from msgspec import Struct
from msgspec.structs import replace

from placement.db.connection.database import Database
from placement.db.records import affinity, claims, providers
from placement.db.records.catalog import TRAITS
from placement.db.search.batches import flat_hosts, holders_of
from placement.db.search.filtering import Filtering
from placement.db.search.fleet import Fleet, FleetCache
from placement.db.search.neighbours import neighbours_of
from placement.objects.arrays import Flags
from placement.objects.errors import BadInput, ProviderUnknown
from placement.objects.request import Group, Request
from placement.objects.scheduling.choosing import choose
from placement.objects.scheduling.layouts.moves import Departure, Needs, Plan
from placement.objects.scheduling.layouts.packing import Work
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.rules.neighbours import StoredNeighbours
from placement.objects.scheduling.turns import Selection, Want
from placement.objects.search.candidates import Candidate
from placement.objects.search.needs import Need
from placement.objects.search.pending import Pending
from placement.objects.tree import Provider, Tree
from placement.services.place import MOST_SHAPES, without_disabled_hosts
from placement.services.scheduler import Scheduler
from placement.services.search import Search

MOST_HOSTS = 10_000
MOST_CONSUMERS = 10_000  # as many as one write can move


class Drain(Struct, frozen=True):
    hosts: Sequence[str]
    aggregates: Sequence[str]  # in place of hosts
    to: Group  # filters on a new host's root


def plan(database: Database, cache: FleetCache, scheduler: Scheduler, drain: Drain) -> Plan:
    def read(connection: sa.Connection) -> Plan:
        return _Planner(Fleet(connection, cache), scheduler, drain).run()

    return database.snapshot(read)


class _Planner:
    def __init__(self, fleet: Fleet, scheduler: Scheduler, drain: Drain) -> None:
        self._fleet, self._work = fleet, Work()
        self._query = scheduler.query(Request(), scheduler.batch_order)  # each group puts in its own request
        self._meeting = Filtering(fleet, None, Request(), None).meeting
        self._drained = self._hosts_of(drain)
        self._open = self._destinations(drain.to)
        self._pools: dict[str, Provider] = {}
        self._departures = self._read_departures()
        workloads = {one.consumer.workload for one in self._departures if one.consumer.workload}
        self._partners: defaultdict[str | None, set[str]] = defaultdict(set)  # by workload, if it has rules
        for rule in affinity.rules_binding(fleet.connection, workloads):
            for workload in rule.workloads:
                self._partners[workload].add(rule.partner_of(workload))
        has_children = any(part.is_on_child for one in self._departures for part in one.needs.parts)
        in_use = TRAITS.listed(fleet.connection, in_use=True) if has_children else ()
        self._all_traits = frozenset(name for name, _ in in_use)

    def run(self) -> Plan:
        moves, is_exact = self._moves(isolate=True)
        if len(moves) < len(self._departures) and any(len(one.needs.parts) > 1 for one in self._departures):
            sharing_providers, is_exact = self._moves(isolate=False)
            moves = max(moves, sharing_providers, key=len)
        names = {tree.id: tree.root.name for tree in self._drained}
        return Plan({one: moves.get(one) for one in self._departures}, is_exact, names)

    def _moves(self, isolate: bool) -> tuple[dict[Departure, Candidate], bool]:
        leaving = self._departures
        moves, is_exact = self._place(leaving, isolate)
        # One that stays behind still counts for the rules, so the others must be planned for again.
        while any(one not in moves and one.consumer.workload in self._partners for one in leaving):
            # Each may block one more. Once time is up, all that rules bind stay, which ends that chain.
            may_move = moves if self._work.seconds else {}
            leaving = [one for one in leaving if one in may_move or one.consumer.workload not in self._partners]
            moves, _ = self._place(leaving, isolate)
        return moves, is_exact

    def _place(self, leaving: Sequence[Departure], isolate: bool) -> tuple[dict[Departure, Candidate], bool]:
        fleet = self._fleet
        groups: defaultdict[tuple[Needs, str | None], list[Departure]] = defaultdict(list)
        for one in leaving:
            groups[one.needs, one.consumer.workload if one.consumer.workload in self._partners else None].append(one)
        _at_most(len(groups), MOST_SHAPES, "different shapes of consumer")
        # One that keeps another host must still count there.
        gone = map_reduce((one.consumer for one in leaving if not one.needs.other_hosts), attrgetter("workload"))

        @cache
        def neighbours(workload: str | None) -> StoredNeighbours:
            partners = [one for partner in self._partners.get(workload, ()) for one in gone.get(partner, ())]
            return replace(neighbours_of(fleet, workload, partners), already_on=())

        searches = cache(lambda request: Search(fleet, replace(self._query, request=request), Random(0)))
        wants = []
        for (needs, workload), members in groups.items():
            search: Search = searches(needs.request(self._all_traits, isolate))
            stored = search.offers.hosts.stored
            hosts = replace(stored, passing=stored.passing & self._reachable(needs))
            offers = Offers(search.offers.matcher, hosts, neighbours(workload), Pending())
            wants.append((Want(len(members), offers, search.query.ordering.weights, search.context), members))
        wants.sort(key=lambda entry: entry[0].ease)
        choice = choose([want for want, _ in wants], Selection(), partial(flat_hosts, fleet), self._work)
        pairs = zip(wants, choice.chosen, strict=True)
        moves = {one: host for (_, some), hosts in pairs for one, host in zip(some, hosts, strict=False)}
        return moves, choice.is_exact

    def _hosts_of(self, drain: Drain) -> list[Tree]:
        fleet = self._fleet
        if drain.aggregates:
            groups = {one: Group(member_of=(frozenset([one]),)) for one in drain.aggregates}
            members = {one: self._meeting(Need(group, at_root=True)) for one, group in groups.items()}
            drained = np.flatnonzero(np.any(list(members.values()), axis=0))
            _at_most(len(drained), MOST_HOSTS, "hosts")
            hosts = fleet.trees(drained)
            is_host = np.array([not all(provider.is_pool for provider in tree.providers) for tree in hosts], bool)
            for aggregate, is_member in members.items():
                if not (is_member[drained] & is_host).any():
                    raise BadInput(f"No host is in the aggregate {aggregate}.")
            return hosts
        hosts = fleet.trees(fleet.positions_of(sorted(set(providers.roots_of(fleet.connection, drain.hosts)))))
        known = {provider.uuid: provider for tree in hosts for provider in tree.providers}
        for uuid in drain.hosts:
            if uuid not in known:
                raise ProviderUnknown(f"hosts: no resource provider with uuid {uuid} found.")
            if known[uuid].is_pool or known[uuid].parent_id is not None:
                what = "a sharing pool" if known[uuid].is_pool else "a child provider"
                raise BadInput(f"hosts: {known[uuid].name!r} is {what}, and only a whole host can be drained.")
        return hosts

    def _destinations(self, to: Group) -> Flags:
        fleet = self._fleet
        TRAITS.require(fleet.connection, to.traits)
        enabled = without_disabled_hosts(fleet, replace(self._query, request=Request((to,)))).request.root
        is_open = np.ones(len(fleet.roots), bool)
        for filters in (to, enabled):
            if filters.filter_count:
                is_open &= self._meeting(Need(filters, at_root=True))
        is_open[fleet.positions_of(tree.id for tree in self._drained)] = False
        return is_open

    def _read_departures(self) -> list[Departure]:
        fleet = self._fleet
        uuids = holders_of(fleet.connection, [p.id for tree in self._drained for p in tree.providers if not p.is_pool])
        _at_most(len(uuids), MOST_CONSUMERS, "consumers")
        consumers, addresses = claims.read_holdings(fleet.connection, uuids)
        trees = fleet.trees(fleet.positions_of(sorted({address.root_id for address in addresses.values()})))
        held = {provider.uuid: provider for tree in trees for provider in tree.providers}
        self._pools = {uuid: provider for uuid, provider in held.items() if provider.is_pool}
        drained = {tree.id for tree in self._drained}
        return [Departure.of(consumers[uuid], held, drained) for uuid in sorted(uuids)]

    def _reachable(self, needs: Needs) -> Flags:
        is_open = self._open.copy()
        is_open[self._fleet.positions_of(needs.other_hosts)] = False
        for pool in map(self._pools.__getitem__, needs.pools):
            is_linked = self._fleet.roots == pool.root_id
            if pool.aggregates:
                is_linked |= self._meeting(Need(Group(member_of=(pool.aggregates,))))
            is_open &= is_linked
        return is_open


def _at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise BadInput(f"There are {count} {what} to drain, and the limit is {limit}. Drain fewer hosts at a time.")
