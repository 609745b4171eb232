"""Holding a write of allocations to the hard rules, and to the server groups that its claims name."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import product

import sqlalchemy as sa
from more_itertools import map_reduce

from placement.db.records import affinity, scopes
from placement.db.records.residents import SERVER_GROUPS, WORKLOADS, Members
from placement.objects.claims import Claim, Consumer
from placement.objects.scheduling.rules.affinity import Aggregates, Resident, Rule
from placement.objects.scheduling.rules.arrivals import Arrival, check_arrivals, check_founders

# A zone may hold thousands of partners, where affinity needs to see one. Up to this many are looked for singly.
_MOST_SINGLE_LOOKS = 16

_Labelled = Sequence[tuple[Consumer, str | None]]


def enforce(
    connection: sa.Connection,
    claims: Sequence[Claim],
    known: Mapping[str, Consumer],
    after: Sequence[Consumer],
    host_of: Mapping[str, int],
) -> None:
    """Call it with the write stored and its trees locked. `known` has its consumers as they were, and stand-ins."""
    before = [known[claim.consumer] for claim in claims if claim.consumer in known]
    stand_ins = known.keys() - {claim.consumer for claim in claims}
    arrivals = _arrivals([(c, c.workload) for c in before], [(c, c.workload) for c in after], host_of)
    rules = [rule for rule in affinity.rules_binding(connection, {one.label for one in arrivals}) if rule.is_hard]
    # These look at hosts that the write has not locked.
    affinity.take_rules(connection, [rule.name for rule in rules if rule.scope or not rule.repels])
    _check(connection, WORKLOADS, arrivals, rules, stand_ins)
    if groups := {claim.consumer: claim.group for claim in claims if claim.group}:
        # nova fixes a server's group for life, so it was a member even before a claim of its said so.
        were, are = ([(c, groups[c.uuid].name) for c in some if c.uuid in groups] for some in (before, after))
        _check(connection, SERVER_GROUPS, _arrivals(were, are, host_of), dict.fromkeys(groups.values()), stand_ins)


def _arrivals(before: _Labelled, after: _Labelled, host_of: Mapping[str, int]) -> list[Arrival]:
    was_on: defaultdict[tuple[str, str | None], frozenset[int]] = defaultdict(frozenset)
    for consumer, label in before:
        for name in {consumer.uuid, consumer.server}:
            was_on[name, label] |= consumer.hosts(host_of)
    arrivals = []
    for consumer, label in after:
        if label:
            former = was_on[consumer.uuid, label] | was_on[consumer.server, label]
            new = sorted(consumer.hosts(host_of) - former)
            arrivals += [Arrival(consumer.uuid, consumer.server, label, host, former) for host in new]
    return arrivals


def _check(
    connection: sa.Connection,
    members: Members,
    arrivals: list[Arrival],
    rules: Collection[Rule],
    stand_ins: Collection[str],
) -> None:
    if rules and stand_ins:
        # Read again: their trees are not locked, so one may have given up its place while this write queued.
        still = members.of_consumers(connection, stand_ins)
        held = map_reduce(still, lambda one: (one.server, one.label), lambda one: one.host)
        arrivals = [a._replace(former_hosts=a.former_hosts.union(held.get((a.server, a.label), ()))) for a in arrivals]
    founders = []
    for scope, alike in map_reduce(rules, lambda rule: rule.scope).items():
        labels = {label for rule in alike for label in rule.workloads}
        bound = [arrival for arrival in arrivals if arrival.label in labels]
        founders += check_arrivals(bound, alike, *_neighbours(connection, members, bound, scope, alike))
    if founders:
        # If there are more servers than the founders allow for, one of them is enough to refuse the write.
        most = sum(len(founder.fellows) for founder in founders) + 1
        check_founders(founders, members.some_settled(connection, {one.partner for one in founders}, most))


def _neighbours(
    connection: sa.Connection, members: Members, arrivals: Sequence[Arrival], scope: str | None, rules: Sequence[Rule]
) -> tuple[list[Resident], Aggregates]:
    """The partners in the arrivals' areas, and the aggregates that matter to them."""
    hosts = {arrival.host for arrival in arrivals}
    if scope is None:
        return members.on_hosts(connection, hosts), {}
    aggregates = scopes.aggregates_of(connection, scope, hosts.union(*(one.former_hosts for one in arrivals)))
    entered = {aggregate for host in hosts for aggregate in aggregates.get(host, ())}
    servers = map_reduce(arrivals, lambda one: one.label, lambda one: one.server)
    partners = {(rule.partner_of(label), rule) for rule in rules for label in rule.workloads if label in servers}
    singly = {(partner, rule) for partner, rule in partners if not rule.repels}
    if len(singly) * len(entered) > _MOST_SINGLE_LOOKS:
        singly.clear()
    found = members.in_aggregates(connection, {partner for partner, _ in partners - singly}, entered)
    for (partner, rule), aggregate in product(singly, entered):
        fellows = servers[partner] if rule.binds_one_workload else []
        found += members.one_settled_in(connection, partner, aggregate, apart_from=fellows)
    residents = members.on_hosts(connection, hosts - aggregates.keys())
    for resident, aggregate in found:
        residents.append(resident)
        if aggregate not in aggregates.setdefault(resident.host, []):
            aggregates[resident.host].append(aggregate)
    return residents, aggregates
