"""Exact layouts by themselves, with no service and no order's choices before them."""

from collections import Counter

import pytest

from placement.objects import request as requests
from placement.objects import tree as trees
from placement.objects.inventory import Stock
from placement.objects.scheduling.layouts import layout, packing, ways
from placement.objects.scheduling.layouts.ties import Ties
from placement.objects.scheduling.rules import affinity
from placement.objects.search.budget import Budget
from placement.objects.search.candidates import Matcher
from tests.scheduling import tight_fleets
from tests.scheduling.tight_fleets import DISABLED, Scenes, Want, World, request
from tests.search.model import Fleet, Inventory, Provider


class Neighbours:
    """What the layout asks of the product's class of this name, answered from the model."""

    def __init__(self, world, ids, workload):
        self.world, self.ids, self.workload = world, ids, workload
        self.hard_rules = {
            affinity.Rule(str(number), (r.first, r.second), r.policy, 1, r.scope, r.max_together): r
            for number, r in enumerate(world.rules)
            if workload in (r.first, r.second)
        }

    def areas_of(self, rule, tree):
        return tree.root.aggregates.intersection(tight_fleets.RACKS if rule.scope else ())

    def partners_in(self, rule, area):
        hosts = [host for other, host in self.world.residents if other == rule.partner_of(self.workload)]
        return sum(self.ids.get(one, one) == area for one in map(self.hard_rules[rule].area, hosts))

    def runs(self, partner):
        return any(workload == partner for workload, _ in self.world.residents)


class Plain:
    """A world as the product's own values."""

    def __init__(self, world):
        self.world, self.providers = world, world.fleet.providers
        ids = self.ids = {provider: number for number, provider in enumerate(self.providers)}
        members = {root: [] for root in world.fleet.roots}
        for p in self.providers:
            stocks = {
                name: Stock(i.capacity, world.fleet.used(p, name), i.min_unit, i.max_unit, i.step_size)
                for name, i in p.inventories.items()
            }
            labels = frozenset(p.traits), frozenset(p.aggregates)
            members[p.root].append(
                trees.Provider(ids[p], p.uuid, p.name, ids.get(p.parent), ids[p.root], *labels, stocks)
            )
        self.trees = {root: trees.Tree.of(providers) for root, providers in members.items()}
        self.pools = [root for root in members if root.is_pool]

    def ask(self, want, barred):
        groups = [requests.Group(suffix, tuple(sorted(g.resources))) for suffix, g in want.search.groups.items()]
        enabled = requests.Group(forbidden=frozenset([DISABLED]))
        matcher = Matcher(
            requests.Request(tuple(groups), enabled, want.search.group_policy == "isolate"), Budget(10**6)
        )
        offers = []
        for root, tree in self.trees.items():
            linked = [pool for pool in self.pools if pool is not root and pool.aggregates & root.aggregates]
            pools = trees.Pools.of([self.trees[pool] for pool in linked], [self.ids[pool] for pool in linked])
            offers.append(matcher.offer(tree, pools, barred(want.workload, root)))
        return layout.Ask(want.count, want.workload, matcher, offers)

    def lay_out(self, wants):
        world, workloads = self.world, {want.workload for want in wants}
        tying = [rule for rule in world.rules if {rule.first, rule.second} <= workloads]
        barring = World(
            world.fleet, world.workloads, [r for r in world.rules if r not in tying or r.policy != "affinity"]
        )
        asks = [self.ask(w, lambda *arrival: not tight_fleets.keeps_rules(barring, [arrival])) for w in wants]
        return layout.lay_out(asks, Ties(Neighbours(world, self.ids, name) for name in workloads), packing.Work())

    def amounts(self, share):
        return frozenset(((self.providers[p.id], name), n) for p, name, n in share.candidate.takes)


def check(world, wants, most):
    plain = Plain(world)
    found = plain.lay_out(wants)
    context = f"{wants}\n{world.describe()}"
    assert (found.count, found.bound) == (most, most), context
    placed = [(share.group, plain.amounts(share)) for share in found.shares for _ in range(share.count)]
    assert all(count <= wants[group].count for group, count in Counter(group for group, _ in placed).items()), context
    assert tight_fleets.is_allowed(world, [(wants[group].workload, amounts) for group, amounts in placed]), context
    return placed


@pytest.mark.fleets(4)
@pytest.mark.parametrize("steps", [0, 10_000], ids=["a host at a time", "by fillings"])
def test_a_layout_holds_as_many_as_brute_force(seed, steps, monkeypatch):
    monkeypatch.setattr(layout, "_STEPS_FOR_A_HOST", steps)
    for number in range(8):
        scenes = Scenes(f"{seed} {steps} {number}")
        scenes.settle(scenes.rng.randint(0, 3))
        for groups, most in [(1, 8), (2, 3), (3, 2), (2, 1)]:
            scenes.new_rules()
            world, wants = scenes.world, scenes.wants(groups, most)
            for group, amounts in check(world, wants, tight_fleets.most_of(world, wants)):
                assert amounts in tight_fleets.choices_of(world.fleet, wants[group].search)


def hosts(count, **totals):
    return [
        Provider(f"host{n}", None, {name: Inventory(total) for name, total in totals.items()}) for n in range(count)
    ]


@pytest.mark.parametrize(("fours", "most"), [(300, 1200), (301, 1200)])
def test_hundreds_of_like_hosts_are_packed_to_the_last_unit(fours, most):
    """Each host of 14 must take 5 + 3 + 3 + 3 or 4 + 4 + 3 + 3, with nothing left over."""
    sizes = {5: 150, 4: fours, 3: 750}
    check(World(Fleet(hosts(300, VCPU=14))), [Want(request({"VCPU": n}), c, None) for n, c in sizes.items()], most)


def test_totals_that_would_fit_are_proven_not_to():
    wants = [Want(request({"VCPU": 6}), 200, None), Want(request({"VCPU": 5}), 3, None)]
    check(World(Fleet(hosts(200, VCPU=10))), wants, 201)


def test_a_group_that_must_share_one_of_many_like_hosts_is_a_small_problem(monkeypatch):
    monkeypatch.setattr(packing, "MOST_COLUMNS", 100)
    world = World(Fleet(hosts(200, VCPU=16)), rules=[tight_fleets.Rule("db", "db", "affinity")])
    check(world, [Want(request({"VCPU": 2}), 4, "db"), Want(request({"VCPU": 3}), 3, "db")], 6)


def test_the_choice_of_one_rack_among_hundreds_leaves_work_to_spare():
    """This is the program for headroom under affinity over racks. The solver's presolve cannot cope with it."""
    places = [sum((4 + n % 13) // 2 for n in range(10 * rack + 1, 10 * rack + 11)) for rack in range(300)]
    opening = [{601: 1, 301 + rack: -most} for rack, most in enumerate(places)]
    filling = [{300: 1, rack: 1, 301 + rack: 1} for rack in range(300)]
    work, problem = packing.Work(), packing.Packing(opening + filling, 300)
    values, bound = problem.solve([*places, 30_001, *[0] * 300, 1], work)
    assert problem.total(values) == bound == max(places)
    assert not work.is_spent


def devices(*units):
    [root] = hosts(1)
    return World(Fleet([root, *(Provider(f"gpu{n}", root, {"VGPU": Inventory(u)}) for n, u in enumerate(units))]))


@pytest.mark.parametrize(("units", "each", "most"), [([1] * 32, 8, 4), ([3] * 16, 6, 8), ([1, 2] * 10, 5, 6)])
def test_a_host_with_too_many_ways_to_list_is_still_filled(units, each, most):
    check(devices(*units), [Want(request(None, *[{"VGPU": 1}] * each), 100, None)], most)


def test_a_count_that_is_not_proven_has_a_higher_bound(monkeypatch):
    monkeypatch.setattr(ways, "MOST_WAYS", 2)
    found = Plain(devices(9, 1, 1)).lay_out([Want(request(None, {"VGPU": 1}, {"VGPU": 1}), 100, None)])
    assert found.count == 2 < found.bound


def test_without_work_left_the_layout_still_fits_but_proves_nothing(monkeypatch):
    monkeypatch.setattr(packing, "MOST_RUNS", 0)
    found = Plain(devices(2, 2, 2)).lay_out([Want(request(None, {"VGPU": 1}, {"VGPU": 1}), 3, None)])
    assert found.count == 2
    assert found.bound >= 3
