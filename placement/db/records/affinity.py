"""Affinity rules, and which workloads run where."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from placement.db.bulk import KEYS, rows_for, run_for
from placement.db.search.predicates import is_pool
from placement.db.tables import affinity_rules, allocations, consumers, new_revision, now, providers
from placement.objects.claims import Consumer
from placement.objects.errors import NotFound
from placement.objects.scheduling.affinity import Affinity, Move, Residents, Rule, check_moves

# Planners may start this join from either end, unlike `holdings.FROM_CONSUMERS`.
_HOLDINGS = consumers.join(allocations).join(providers, providers.c.id == allocations.c.provider_id)
_RULES = sa.select(*affinity_rules.c["name", "first_workload", "second_workload", "policy", "weight"]).order_by(
    affinity_rules.c.name
)
_RULES_BINDING = _RULES.where(affinity_rules.c.first_workload.in_(KEYS) | affinity_rules.c.second_workload.in_(KEYS))
_TAKE_RULES = affinity_rules.update().where(affinity_rules.c.name.in_(KEYS)).values(revision=sa.bindparam("new"))

_ON_A_HOST = ~is_pool(providers.c.id)
# A consumer and the one that stands in for it count as one.
_HEAD_COUNT = sa.func.count(sa.func.coalesce(consumers.c.stands_in_for, consumers.c.uuid).distinct())
_RESIDENTS = (
    sa.select(providers.c.root_id, consumers.c.workload, _HEAD_COUNT)
    .select_from(_HOLDINGS)
    .where(consumers.c.workload.is_not(None), _ON_A_HOST)
    .group_by(providers.c.root_id, consumers.c.workload)
)
_RESIDENTS_IN_WORKLOADS = _RESIDENTS.where(consumers.c.workload.in_(KEYS))
_RESIDENTS_OF = _RESIDENTS.where(providers.c.root_id.in_(KEYS))
_OTHER_RESIDENTS_OF = _RESIDENTS_OF.where(consumers.c.uuid.not_in(sa.bindparam("ignoring", expanding=True)))
_RUNNING = sa.select(consumers.c.uuid).select_from(_HOLDINGS).where(_ON_A_HOST).limit(1)
_HOSTS_OF = sa.select(providers.c.uuid, providers.c.root_id).where(providers.c.uuid.in_(KEYS), _ON_A_HOST)


def _rule(row: Any) -> Rule:
    name, first, second, policy, weight = row
    return Rule(name, (first, second), policy, weight)


def _not_found(name: str) -> NotFound:
    return NotFound(f"No such affinity rule {name}.")


def rules_with_breaches(connection: sa.Connection, name: str | None = None) -> list[tuple[Rule, int]]:
    """Every rule or the one named, each with how many hosts break it."""
    chosen = _RULES if name is None else _RULES.where(affinity_rules.c.name == name)
    rules = [_rule(row) for row in connection.execute(chosen)]
    if name is not None and not rules:
        raise _not_found(name)
    workloads = {workload for rule in rules for workload in rule.workloads}
    hosts = _by_host(rows_for(connection, _RESIDENTS_IN_WORKLOADS, workloads))
    hosts_of: dict[str, set[int]] = {workload: set() for workload in workloads}
    for host, present in hosts.items():
        for workload in present:
            hosts_of[workload].add(host)
    counted = []
    for rule in rules:
        first, second = rule.workloads
        counted.append((rule, rule.hosts_in_breach(hosts[host] for host in hosts_of[first] | hosts_of[second])))
    return counted


def put_rule(connection: sa.Connection, rule: Rule) -> tuple[bool, int]:
    """Whether the rule is new, and how many hosts break it."""
    first, second = rule.workloads
    values = {"first_workload": first, "second_workload": second, "policy": rule.policy, "weight": rule.weight}
    values["revision"] = new_revision()
    replacing = affinity_rules.update().where(affinity_rules.c.name == rule.name)
    is_new = not connection.execute(replacing, {**values, "updated_at": now()}).rowcount
    if is_new:
        connection.execute(affinity_rules.insert(), {**values, "name": rule.name, "created_at": now()})
    [(_, breaches)] = rules_with_breaches(connection, rule.name)
    return is_new, breaches


def delete_rule(connection: sa.Connection, name: str) -> None:
    if not connection.execute(affinity_rules.delete().where(affinity_rules.c.name == name)).rowcount:
        raise _not_found(name)


def affinity_of(connection: sa.Connection, workload: str | None, ignoring: Collection[str]) -> Affinity:
    """The workload's rules. The caller fills in the residents of the hosts that it looks at."""
    rules = _rules_binding(connection, [workload]) if workload else []
    return Affinity(workload, rules, _running(connection, rules, ignoring))


def residents(
    connection: sa.Connection, roots: Collection[int], ignoring: Collection[str] = ()
) -> dict[int, Residents]:
    statement = _OTHER_RESIDENTS_OF if ignoring else _RESIDENTS_OF
    found = _by_host(rows_for(connection, statement, roots, ignoring=list(ignoring)))
    return {root: found.get(root, {}) for root in roots}


def check_claims(
    connection: sa.Connection, written: Collection[str], before: Mapping[str, Consumer], after: Sequence[Consumer]
) -> None:
    """Hold a write to the hard rules. Its hosts are locked, and `before` includes stand-ins that it leaves be."""
    labelled = [consumer for consumer in after if consumer.workload]
    workloads = {consumer.workload for consumer in labelled if consumer.workload}
    rules = [rule for rule in _rules_binding(connection, workloads) if rule.is_hard]
    if not rules:
        return
    # Whether a partner runs anywhere is a fact about hosts that this write has not locked.
    for rule in rules:
        if not rule.repels:
            run_for(connection, _TAKE_RULES, [rule.name], new=new_revision())
    moves = _moves(connection, before.values(), labelled)
    targets = {host for move in moves for host in move.arrives_on}
    check_moves(moves, rules, residents(connection, targets, written), _running(connection, rules, list(before)))


def hosts_by_provider(connection: sa.Connection, holders: Iterable[Consumer]) -> dict[str, int]:
    """The root of each provider that they hold something on, pools apart."""
    named = {provider for consumer in holders for provider, _ in consumer.amounts}
    return dict(map(tuple, rows_for(connection, _HOSTS_OF, named)))


def _moves(connection: sa.Connection, before: Collection[Consumer], after: Sequence[Consumer]) -> list[Move]:
    """Which hosts each consumer stays on, and which it arrives on. It counts as one with its stand-in."""
    host_of = hosts_by_provider(connection, (*after, *before))

    def hosts_of(consumer: Consumer) -> frozenset[int]:
        return frozenset(host_of[provider] for provider, _ in consumer.amounts if provider in host_of)

    earlier_hosts: defaultdict[tuple[str, str | None], set[int]] = defaultdict(set)
    for consumer in before:
        earlier_hosts[consumer.stands_in_for or consumer.uuid, consumer.workload] |= hosts_of(consumer)
    moves = []
    for consumer in after:
        hosts, earlier = hosts_of(consumer), earlier_hosts[consumer.stands_in_for or consumer.uuid, consumer.workload]
        moves.append(Move(consumer.uuid, consumer.workload or "", hosts & earlier, hosts - earlier))
    return moves


def _rules_binding(connection: sa.Connection, workloads: Collection[str]) -> list[Rule]:
    return sorted({_rule(row) for row in rows_for(connection, _RULES_BINDING, workloads)}, key=lambda rule: rule.name)


def _running(connection: sa.Connection, rules: Sequence[Rule], ignoring: Collection[str]) -> set[str]:
    """Of the workloads under hard affinity, those that run on some host."""
    others = _RUNNING.where(consumers.c.uuid.not_in(ignoring)) if ignoring else _RUNNING
    bound = {workload for rule in rules if rule.policy == "affinity" for workload in rule.workloads}
    return {workload for workload in bound if connection.scalar(others.where(consumers.c.workload == workload))}


def _by_host(rows: Sequence[Any]) -> dict[int, dict[str, int]]:
    hosts: dict[int, dict[str, int]] = {}
    for host, workload, count in rows:
        hosts.setdefault(host, {})[workload] = count
    return hosts
