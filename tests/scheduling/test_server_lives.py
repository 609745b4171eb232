"""Random lives of nova's servers, against a model that knows each server whole and nothing of stand-ins."""

import itertools
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import pytest

from tests.scheduling.nova import Nova, group_key, workload_key
from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import succeeded, uuid_of

HOSTS, RACKS = "abcdefg", {"east": "abc", "west": "cde", "far": "f"}  # c is in two racks, and g in none
WORKLOADS = ["WEB", "DB", "JOB"]
GROUPS = {"alone": 1, "pairs": 2, "together": None}  # with max_server_per_host


class Rule(NamedTuple):
    first: str
    second: str
    policy: str
    scope: str | None = None
    cap: int = 1

    def areas(self, host):
        return {rack for rack, hosts in RACKS.items() if self.scope and host in hosts} or {host}


@dataclass(eq=False)
class Server:
    uuid: str
    flavor: str | None  # the workload that its flavor names
    group: str | None
    workload: str | None = None
    by_hand: bool = False
    host: str | None = None
    # During a move.
    old_host: str | None = None
    old_workload: str | None = None
    old_flavor: str | None = None
    migration: str | None = None  # an evacuation has none

    def spots(self, as_group=False, attracting=False):
        """Where it counts, and as what."""
        old = [] if attracting and self.host else [(self.old_host, self.old_workload)]
        return [(host, self.group if as_group else label) for host, label in [(self.host, self.workload), *old] if host]


class Cloud:
    def __init__(self, api, seed):
        self.api, self.nova, self.rng = api, Nova(api), Random(seed)
        self.servers, self.rules, self.numbers, self.seen = [], {}, itertools.count(), Counter()
        api.racks(**RACKS)
        api.provider("g")
        for host in HOSTS:
            api.set_inventories(uuid_of(host), {"VCPU": 100})

    def allows(self, rule, server, label, host, as_group=False):
        if label not in rule[:2]:
            return True
        partner, attracts = rule.second if label == rule.first else rule.first, rule.policy == "affinity"

        def areas(one, wanted, attracting=False):
            spots = one.spots(as_group, attracting) if one else []
            return {area for at, name in spots if name == wanted for area in rule.areas(at)}

        here, own = rule.areas(host), areas(server, label)
        others = [areas(other, partner, attracts) for other in self.servers if other is not server]
        if attracts:
            return bool(here & own) or not any(others) or any(here & theirs for theirs in others)
        return all(sum(area in theirs for theirs in others) < rule.cap for area in here - own)

    def breaches(self, rule):
        attracts = rule.policy == "affinity"
        spots = [(one, *spot) for one in self.servers for spot in one.spots(attracting=attracts)]
        first, second = ([(one, host) for one, host, label in spots if label == name] for name in rule[:2])
        broken = set()
        for area in [*RACKS, *HOSTS]:
            ones, others = ([spot for spot in side if area in rule.areas(spot[1])] for side in (first, second))
            if ones and others and len({server for server, _ in ones + others}) > rule.cap:
                broken |= {host for _, host in ones + others}
        if not attracts or not first or not second:
            return len(broken)
        if rule.first == rule.second:
            hosts = {host for _, host in first}
            return len(hosts) - max(Counter(area for host in hosts for area in rule.areas(host)).values())
        pairs = ((first, second), (second, first))
        return len({h for a, b in pairs for _, h in a if not any(rule.areas(h) & rule.areas(far) for _, far in b)})

    def hosts_for(self, server, workload):
        return {
            host for host in HOSTS if all(self.allows(rule, server, workload, host) for rule in self.rules.values())
        }

    def check_the_flavors_search(self, server):
        """It does not say whose it is, so it must also serve any other server that is looking for a host."""
        offered, allowed = set(self.nova.search(server.flavor)), self.hosts_for(server, server.flavor)
        assert offered >= allowed
        assert offered == allowed or any(one.migration and not one.host for one in self.servers)

    def claim(self, server, is_scheduled, beside=()):
        """Try one host. Returns whether the server has it now."""
        host, workload = self.rng.choice([one for one in HOSTS if one not in beside]), server.workload
        keys = [] if is_scheduled else None
        if is_scheduled and server.flavor:
            keys.append(workload_key(server.flavor))
            self.check_the_flavors_search(server)
        if is_scheduled and not server.by_hand:
            workload = server.flavor
        allowed = all(self.allows(rule, server, workload, host) for rule in self.rules.values())
        if is_scheduled and server.group:
            cap = GROUPS[server.group]
            keys.append(group_key(server.group, cap))
            rule = Rule(server.group, server.group, "anti-affinity" if cap else "affinity", None, cap)
            allowed &= self.allows(rule, server, server.group, host, as_group=True)
        response = self.nova.claim(server.uuid, host, *beside, keys=keys)
        self.seen[allowed] += 1
        if allowed:
            succeeded(response)
            server.host, server.workload = host, workload
        else:
            refusal(response, 409, "affinity_violation")
        return allowed

    def boot(self):
        uuid = uuid_of(f"server {next(self.numbers)}")
        server = Server(uuid, self.rng.choice([*WORKLOADS, None]), self.rng.choice([*GROUPS, None, None]))
        if len(self.servers) < 7 and self.claim(server, is_scheduled=True):
            self.servers.append(server)

    def change_a_rule(self):
        (first, second), name = self.rng.choices(WORKLOADS, k=2), self.rng.choice("xy")
        policy, scope = self.rng.choice(["anti-affinity", "affinity"]), self.rng.choice([None, "rack"])
        cap = self.rng.randint(1, 2) if first == second and policy != "affinity" else 1
        self.api.rule(first, second, policy, name, scope=scope, max_together=cap)
        self.rules[name] = Rule(first, second, policy, scope, cap)

    def steps_for(self, server):
        if server.migration:
            return [self.revert, self.label, *([self.confirm, self.reschedule] if server.host else [self.land] * 4)]
        if server.old_host:
            return [self.end_evacuation, self.label]
        if server.host:
            return [self.migrate, self.resize, self.evacuate, self.shelve, self.delete, self.label]
        return [self.unshelve, self.heal]

    def migrate(self, server):
        server.old_host, server.old_workload, server.old_flavor = server.host, server.workload, server.flavor
        server.host, server.migration = None, uuid_of(f"migration {next(self.numbers)}")
        self.nova.hand_over(server.uuid, server.migration)

    def resize(self, server):
        self.migrate(server)
        server.flavor = self.rng.choice([*WORKLOADS, None])

    def land(self, server):
        is_resize = server.flavor != server.old_flavor
        self.claim(server, is_scheduled=is_resize or self.rng.random() < 0.7)

    def reschedule(self, server):
        self.shelve(server)

    def confirm(self, server):
        self.api.release(server.migration)
        server.old_host = server.migration = None

    def revert(self, server):
        self.nova.hand_over(server.migration, server.uuid)
        server.host, server.workload, server.flavor = server.old_host, server.old_workload, server.old_flavor
        server.old_host = server.migration = None

    def evacuate(self, server):
        old_host = server.host
        if self.claim(server, is_scheduled=False, beside=[old_host]):
            server.old_host, server.old_workload = old_host, server.workload

    def end_evacuation(self, server):
        server.host, server.old_host = self.rng.choice([server.host, server.old_host]), None
        succeeded(self.nova.claim(server.uuid, server.host))

    def shelve(self, server):
        self.api.release(server.uuid)
        server.host = None

    def unshelve(self, server):
        self.claim(server, is_scheduled=True)

    def heal(self, server):
        self.claim(server, is_scheduled=False)

    def delete(self, server):
        self.api.release(server.uuid)
        self.servers.remove(server)

    def label(self, server):
        server.workload = server.old_workload = self.rng.choice([*WORKLOADS, None, None])
        server.by_hand = bool(server.workload)
        self.nova.label(server.uuid, server.workload)

    def step(self):
        chance = self.rng.random()
        if chance < 0.2 or not self.servers:
            self.boot()
        elif chance < 0.3:
            self.change_a_rule()
        else:
            server = self.rng.choice(self.servers)
            action = self.rng.choice(self.steps_for(server))
            self.seen[action.__name__] += 1
            action(server)

    def check(self):
        expected = {server.uuid: server.workload for server in self.servers if server.host}
        expected |= {server.migration: server.old_workload for server in self.servers if server.migration}
        assert {one["uuid"]: one["workload"] for one in self.api.read("/consumers")["consumers"]} == expected
        counted = {one["name"]: one["violating_hosts"] for one in self.api.read("/affinity_rules")["affinity_rules"]}
        assert counted == {name: self.breaches(rule) for name, rule in self.rules.items()}
        workload, server = self.rng.choice(WORKLOADS), self.servers and self.rng.choice(self.servers)
        assert set(self.api.ranking(f"{ONE}&workload={workload}")) == self.hosts_for(None, workload)
        if server and server.host and server.workload:
            assert set(self.api.ranking(f"{ONE}&replacing={server.uuid}")) == self.hosts_for(server, server.workload)


def live(api, seed, steps):
    cloud = Cloud(api, seed)
    for _ in range(steps):
        cloud.step()
        cloud.check()
    assert cloud.seen[True] and cloud.seen[False] and cloud.seen["revert"]


@pytest.mark.fleets(2)
def test_every_claim_is_judged_and_every_workload_kept_as_the_model_says(api, seed):
    live(api, seed, 300)


@pytest.mark.engines("postgresql", "mariadb")
def test_the_same_on_the_database_servers(any_api):
    live(any_api, "servers", 100)
