"""Batches, headroom and drain plans against brute force, through HTTP, on seeded fleets where choices matter."""

from collections import defaultdict
from dataclasses import asdict, replace
from itertools import cycle
from uuid import uuid4

import pytest

from tests.scheduling import tight_fleets
from tests.scheduling.scheduler import refusal
from tests.scheduling.tight_fleets import RACKS, Scenes, Want, World, choices_of, hosts_of
from tests.search import generate, rules
from tests.search.mirror import Mirror, by_provider
from tests.search.model import Filter, Fleet, Group, Search
from tests.support.client import SHARES, amounts_of, succeeded, uuid_of

ORDERS = ["pack", "spread", "roomiest", "random", "dense"]


class Served(Scenes):
    def __init__(self, api, seed, consumers):
        super().__init__(seed)
        self.api, api.version = api, "1.102"
        self.settle(consumers)
        for one in self.world.fleet.providers:
            stocks = {name: asdict(inventory) for name, inventory in one.inventories.items()}
            labels = {"traits": sorted(one.traits), "aggregates": sorted(map(uuid_of, one.aggregates))}
            api.provider(one.name, stocks, parent=one.parent and one.parent.uuid, **labels)
        for consumer, amounts in self.world.fleet.claims.items():
            api.claim(uuid_of(consumer), by_provider(amounts), workload=self.world.workloads[consumer])
        succeeded(api.put("/scopes/rack", {"aggregates": list(map(uuid_of, RACKS))}))

    def new_rules(self):
        for number in range(len(self.world.rules)):
            succeeded(self.api.delete(f"/affinity_rules/r{number}"))
        super().new_rules()
        for number, rule in enumerate(self.world.rules):
            fields = {"scope": rule.scope} if rule.scope else {}
            fields |= {"max_together": rule.max_together} if rule.max_together > 1 else {}
            self.api.rule(rule.first, rule.second, rule.policy, f"r{number}", **fields)

    def amounts(self, entry):
        providers = {provider.uuid: provider for provider in self.world.fleet.providers}
        taken = amounts_of(entry)
        return frozenset(((providers[uuid], name), n) for uuid in taken for name, n in taken[uuid].items())

    def check_batch(self, wants, most, **fields):
        """It is placed if `most` is all of it, and then released again; and refused with proof if not."""
        groups = [
            {"request": w.search.query(), "consumers": [str(uuid4()) for _ in range(w.count)], "workload": w.workload}
            for w in wants
        ]
        context = f"{fields} {groups}\n{self.world.describe()}"
        response = self.api.try_place_groups(groups, **fields)
        if most < sum(want.count for want in wants):
            assert response.status_code == 409, context
            error = refusal(response, 409, "no_valid_host")
            assert (error["exact"], error["fitted"]) == (True, most), context
            return
        assert response.is_success, f"{response.text}\n{context}"
        placements, layout = response.json()["placements"], []
        for want, group in zip(wants, groups, strict=True):
            choices = choices_of(self.world.fleet, want.search)
            for consumer in group["consumers"]:
                layout.append((want.workload, self.amounts(placements[consumer])))
                assert layout[-1][1] in choices, context
                self.api.release(consumer)
        assert tight_fleets.is_allowed(self.world, layout), context


@pytest.mark.fleets(12)
def test_a_batch_is_placed_exactly_when_some_layout_holds_it(api, seed):
    scene = Served(api, f"batch {seed}", seed % 3)
    for order, (groups, size) in zip(ORDERS * 2, cycle([(2, 3), (3, 2), (2, 2)])):
        scene.new_rules()
        wants = scene.wants(groups, size)
        fields = {"order": order, "selection": scene.rng.choice(["reweigh", "first_hosts"])}
        # Trimmed until it fits, so that the last batch is a tight one.
        while wants:
            most = tight_fleets.most_of(scene.world, wants)
            scene.check_batch(wants, most, **fields)
            if most == sum(want.count for want in wants):
                break
            scene.rng.choice(wants).count -= 1
            wants = [want for want in wants if want.count]


@pytest.mark.fleets(12)
def test_headroom_is_the_largest_batch_that_is_placed(api, seed):
    scene = Served(api, f"headroom {seed}", seed % 4)
    for order in ORDERS:
        scene.new_rules()
        world, [want] = scene.world, scene.wants(1, 1)
        most = tight_fleets.most_of(world, [Want(want.search, 100, want.workload)])
        answer = api.headroom(want.search.query(workload=want.workload))
        context = f"{want}\n{world.describe()}"
        assert (answer["count"], answer["exact"]) == (most, True), context
        allowed = [
            dict(a)
            for a in choices_of(world.fleet, want.search)
            if tight_fleets.is_allowed(world, [(want.workload, a)])
        ]
        assert answer["hosts"] == len({root for a in allowed for root in hosts_of(a) or {p.root for p, _ in a}}), (
            context
        )
        for count in filter(None, (most, most + 1)):
            scene.check_batch([Want(want.search, count, want.workload)], most, order=order)


@pytest.mark.fleets(3)
def test_headroom_is_right_for_any_search_on_any_fleet(api, seed):
    """With traits, aggregates, same_subtree, units, and pools within hosts."""
    api.version = "1.102"
    mirror, counts = Mirror(api, f"any {seed}", size=9), set()
    for _ in range(30):
        search = replace(generate.search(mirror.rng, mirror.fleet, 101), replacing=None)
        found = set().union(*rules.candidates_by_anchor(mirror.fleet, search).values())
        if len(choices := {candidate.amounts for candidate in found}) <= 6:
            most = tight_fleets.most_that_fit(World(mirror.fleet), [(None, 100, choices)])
            answer, context = api.headroom(search.query()), f"{search.query()}\n{mirror.fleet.describe()}"
            assert (answer["count"], answer["exact"]) == (most, True), context
            assert not most or api.try_place(search.query(), most, dry_run=True).is_success, context
            counts.add(most)
    assert len(counts) > 1


def new_homes(fleet, amounts, drained):
    """Each way in which another host could give what is held on the drained ones."""
    parts = defaultdict(set)
    for (provider, name), amount in amounts.items():
        if not provider.is_pool:
            parts[provider.name].add((name, amount))
    no_pool = Filter(forbids=frozenset([SHARES]))
    search = Search(102, {name: Group(frozenset(part), no_pool) for name, part in parts.items()}, "none")
    links = {pool.name for pool, _ in amounts if pool.is_pool}
    choices = ((choice, *hosts_of(dict(choice))) for choice in choices_of(fleet, search))
    return [choice for choice, host in choices if host not in drained and links <= host.aggregates]


@pytest.mark.fleets(24)
def test_a_drain_plan_fits_whenever_one_can_and_its_moves_are_granted(api, seed):
    scene = Served(api, f"drain {seed}", 2 + seed % 4)
    world, fleet = scene.world, scene.world.fleet
    for host in [root for root in fleet.roots if not root.is_pool]:
        scene.new_rules()
        movers = {consumer: held for consumer, held in fleet.claims.items() if host in hosts_of(held)}
        pooled = {c: {key: n for key, n in held.items() if key[0].is_pool} for c, held in movers.items()}
        emptied = World(Fleet(fleet.providers, fleet.claims | pooled), world.workloads, world.rules)
        homes = {consumer: new_homes(fleet, held, [host]) for consumer, held in movers.items()}
        most = tight_fleets.most_that_fit(emptied, [(world.workloads[c], 1, homes[c]) for c in movers])
        plan, context = api.drain_plan(hosts=[host.uuid]), f"{host}\n{world.describe()}"
        assert (plan["fits"], plan["exact"]) == (most == len(movers), True), context
        assert sorted([*plan["moves"], *plan["unplaced"]]) == sorted(map(uuid_of, movers)), context
        assert world.rules or len(plan["moves"]) == most, context
        api.carry_out(plan)
        for consumer in movers:
            if move := plan["moves"].get(uuid_of(consumer)):
                amounts = scene.amounts(move)
                assert amounts >= set(pooled[consumer].items()), context
                assert amounts - set(pooled[consumer].items()) in homes[consumer], context
                fleet.claims[consumer] = dict(amounts)
