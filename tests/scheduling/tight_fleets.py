"""Small fleets on which choices matter, and the most consumers that they hold, found by trying every layout."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from tests.search import rules as search_rules
from tests.search.model import Filter, Fleet, Group, Inventory, Provider, Search
from tests.support.client import SHARES

WORKLOADS = ["web", "db"]
RACKS = ["rack-1", "rack-2"]
DISABLED = "COMPUTE_STATUS_DISABLED"


@dataclass(frozen=True)
class Rule:
    first: str
    second: str
    policy: str
    scope: str | None = None
    max_together: int = 1

    def area(self, host):
        return next((rack for rack in RACKS if self.scope and rack in host.aggregates), host)


@dataclass
class Want:
    search: Search
    count: int
    workload: str | None


@dataclass
class World:
    fleet: Fleet
    workloads: dict = field(default_factory=dict)  # by consumer
    rules: list = field(default_factory=list)

    def describe(self):
        return f"{self.fleet.describe()}\n{self.workloads}\n{self.rules}"

    @property
    def residents(self):
        held = self.fleet.claims.items()
        return [(self.workloads.get(consumer), host) for consumer, amounts in held for host in hosts_of(amounts)]


def hosts_of(amounts):
    return {provider.root for provider, _ in amounts if not provider.is_pool}


def request(unsuffixed=None, *suffixed, policy="isolate"):
    groups = {str(number): Group(frozenset(amounts.items())) for number, amounts in enumerate(suffixed, 1)}
    if unsuffixed:
        groups[""] = Group(frozenset(unsuffixed.items()))
    return Search(102, groups, policy if suffixed else None)


def _host(rng, style, name, pools):
    def stock(low, high):
        return Inventory(rng.randint(low, high))

    aggregates = {*rng.sample(pools, rng.randint(0, len(pools))), *rng.sample(RACKS, rng.random() < 0.8)}
    root = Provider(name, None, {}, {DISABLED} if rng.random() < 0.1 else set(), aggregates)
    if not pools or rng.random() < 0.5:
        root.inventories["DISK_GB"] = stock(2, 8)
    if style == "cells":
        return [root, *(Provider(f"{name}-cell{n}", root, {"VCPU": stock(2, 7)}) for n in range(2))]
    root.inventories["VCPU"] = Inventory(rng.randint(3, 9), max_unit=rng.choice([3, 100, 100, 100]))
    devices = range(3 if style == "devices" else 0)
    return [root, *(Provider(f"{name}-gpu{n}", root, {"VGPU": stock(1, 2)}) for n in devices)]


def _search(rng, style):
    disk = {"DISK_GB": rng.randint(1, 4)} if rng.random() < 0.6 else {}
    if disk and rng.random() < 0.08:
        return request(disk)
    if style == "cells" and rng.random() < 0.7:
        sizes = [{"VCPU": rng.randint(1, 3)} for _ in range(2)]
        return request(disk, *sizes, policy=rng.choice(["isolate", "isolate", "none"]))
    if style == "devices":
        return request({"VCPU": rng.randint(1, 2)} | disk, *[{"VGPU": 1}] * rng.choice([1, 2, 2]))
    return request({"VCPU": rng.randint(2, 4)} | disk)


def _rule(rng):
    first, second = rng.choices(WORKLOADS, k=2)
    policy = rng.choice(["anti-affinity", "anti-affinity", "affinity"])
    most = rng.choice([1, 2]) if first == second and policy == "anti-affinity" else 1
    return Rule(first, second, policy, rng.choice([None, "rack"]), most)


class Scenes:
    """One random fleet, and any number of batches for it."""

    def __init__(self, seed):
        self.rng = rng = Random(seed)
        self.style = rng.choice(["flat", "flat", "cells", "devices"])
        links = ["north", "south"][: rng.choice([0, 1, 2, 2])]
        providers = [
            Provider(link, None, {"DISK_GB": Inventory(rng.randint(3, 9))}, {SHARES}, {link}) for link in links
        ]
        twin = rng.random()
        for number in range(rng.randint(2, 4) if self.style == "flat" else 2):
            providers += _host(Random(rng.choice([twin, rng.random()])), self.style, f"host{number}", links)
        self.world = World(Fleet(providers))

    def settle(self, consumers):
        """Add some consumers that are there before any rule."""
        fleet = self.world.fleet
        for number in range(consumers):
            if choices := choices_of(fleet, _search(self.rng, self.style)):
                fleet.claims[f"old{number}"] = dict(self.rng.choice(choices))
                self.world.workloads[f"old{number}"] = self.rng.choice([*WORKLOADS, None])

    def new_rules(self):
        self.world.rules = [_rule(self.rng) for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]

    def wants(self, groups, most):
        rng = self.rng
        return [Want(_search(rng, self.style), rng.randint(1, most), rng.choice(WORKLOADS)) for _ in range(groups)]


def choices_of(fleet, search):
    """The amounts of each candidate, on hosts that are not disabled."""
    enabled = Search(102, search.groups, search.group_policy, root_traits=Filter(forbids=frozenset([DISABLED])))
    found = set().union(*search_rules.candidates_by_anchor(fleet, enabled).values())
    return sorted({candidate.amounts for candidate in found}, key=lambda amounts: sorted(map(str, amounts)))


def has_room(fleet, everyone):
    usage = sum((Counter(dict(amounts)) for amounts in everyone), Counter())
    return all(fleet.used(p, name) + n <= p.inventories[name].capacity for (p, name), n in usage.items())


def keeps_rules(world, arrivals):
    """Whether these pairs of workload and host may all arrive in one write."""
    old = world.residents
    for rule in world.rules:

        def areas(workload, among, rule=rule):
            return [rule.area(host) for other, host in among if other == workload]

        for own, partner in {(rule.first, rule.second), (rule.second, rule.first)}:
            new, partners = areas(own, arrivals), areas(partner, old + arrivals)
            if rule.policy == "anti-affinity":
                allowed = rule.max_together if own == partner else 0
                is_kept = all(partners.count(area) <= allowed for area in new)
            elif own == partner:
                is_kept = set(new) <= set(areas(own, old) or new[:1])
            else:
                is_kept = not partners or set(new) <= set(partners)
            if not is_kept:
                return False
    return True


def is_allowed(world, layout):
    """A layout is a list of each new consumer's workload and amounts."""
    arrivals = [(workload, host) for workload, amounts in layout for host in hosts_of(dict(amounts))]
    return has_room(world.fleet, [amounts for _, amounts in layout]) and keeps_rules(world, arrivals)


def most_that_fit(world, groups):
    """`groups` holds each group's workload, count and choices."""
    stocks = [(p, name) for p in world.fleet.providers for name in p.inventories]
    free = tuple(p.inventories[name].capacity - world.fleet.used(p, name) for p, name in stocks)
    ruled = {workload for rule in world.rules for workload in (rule.first, rule.second)}
    states = {(free, (), 0)}  # what is free, the arrivals that rules see, and how many are placed
    for workload, count, choices in groups:
        steps = [
            ([dict(amounts).get(stock, 0) for stock in stocks], [(workload, h) for h in hosts_of(dict(amounts))])
            for amounts in choices
        ]
        latest = states
        for _ in range(count):
            latest = {
                (left, tuple(sorted([*arrivals, *(arrival if workload in ruled else [])], key=str)), placed + 1)
                for free, arrivals, placed in latest
                for takes, arrival in steps
                if min(left := tuple(room - take for room, take in zip(free, takes, strict=True))) >= 0
            }
            states = states | latest
    outcomes = sorted({(placed, arrivals) for _, arrivals, placed in states}, key=lambda outcome: -outcome[0])
    return next(placed for placed, arrivals in outcomes if keeps_rules(world, list(arrivals)))


def most_of(world, wants):
    return most_that_fit(world, [(want.workload, want.count, choices_of(world.fleet, want.search)) for want in wants])
