"""Ranking and batches against a model that scores every candidate afresh, on seeded random fleets."""

from collections import Counter
from dataclasses import replace

import pytest

from placement.objects.scheduling.turns import Selection
from tests.scheduling.scheduler import refusal
from tests.search import generate, rules
from tests.search.compare import Answer, check_search
from tests.search.mirror import Mirror, by_provider
from tests.search.model import Fleet, Group, Inventory, Provider, Search
from tests.support.client import SHARES, amounts_of, succeeded, uuid_of

WORKLOADS = ["web", "batch", "cache"]
POLICIES = ["soft-anti-affinity", "soft-anti-affinity", "soft-affinity", "anti-affinity", "affinity"]


def hosts_of(amounts):
    return {provider.root for provider, _ in amounts if not provider.is_pool}


class Model:
    """A fleet, its consumers' workloads and its rules, as (first, second, policy, weight)."""

    def __init__(self, fleet, workloads, affinity_rules, already_on=()):
        self.already_on = already_on  # hosts where no hard rule applies, since the consumer only stays
        self.fleet = Fleet(fleet.providers, dict(fleet.claims))
        self.workloads, self.rules = dict(workloads), affinity_rules
        self.weigh, self.most_free = {}, {}

    def add(self, consumer, amounts, workload):
        self.fleet.claims[consumer], self.workloads[consumer] = amounts, workload

    def totals(self, giver, name):
        """What is free, and the capacity, of the pool that gives the class or else of the giver's whole tree."""
        holders = [p for p in ([giver] if giver.is_pool else self.fleet.tree(giver)) if name in p.inventories]
        free = sum(max(p.inventories[name].capacity - self.fleet.used(p, name), 0) for p in holders)
        return free, sum(p.inventories[name].capacity for p in holders)

    def class_score(self, amounts, name, order):
        taken = {giver: amount for (giver, other), amount in amounts.items() if other == name}
        scores = []
        for free, capacity in (self.totals(giver, name) for giver in taken):
            left = free - sum(taken.values())
            by_order = {"spread": left / capacity, "pack": 1 - left / capacity}
            scores.append(left / self.most_free.get(name, 1) if order == "roomiest" else by_order[order])
        return min(scores)

    def score(self, amounts, order):
        weights = {name: self.weigh.get(name, 0) if self.weigh else 1 for _, name in amounts}
        return sum(w * self.class_score(amounts, name, order) for name, w in weights.items()) / sum(weights.values())

    def standing(self, amounts, workload):
        """None if a hard rule forbids it."""
        is_clean, pull = True, 0
        for first, second, policy, weight in self.rules:
            if workload not in (first, second):
                continue
            partner = second if workload == first else first
            homes = [hosts_of(held) for c, held in self.fleet.claims.items() if self.workloads.get(c) == partner]
            for host in hosts_of(amounts):
                neighbours = sum(host in home for home in homes)
                if policy == "anti-affinity" and neighbours and host not in self.already_on:
                    return None
                if policy == "affinity" and any(homes) and not neighbours and host not in self.already_on:
                    return None
                if policy == "soft-anti-affinity" and neighbours:
                    is_clean, pull = False, pull - weight * neighbours
                if policy == "soft-affinity":
                    pull += weight * neighbours
        return is_clean, pull

    def rank(self, amounts, order, workload):
        standing = self.standing(amounts, workload)
        return standing and (*standing, round(self.score(amounts, order), 9))

    def ranks(self, search, order, workload):
        """The rank of every candidate that the rules allow."""
        found = set().union(*rules.candidates_by_anchor(self.fleet, search).values())
        return {c: rank for c in found if (rank := self.rank(dict(c.amounts), order, workload))}


class Scene:
    """A random fleet with hosts on shared pools among it, and random workloads and rules."""

    def __init__(self, api, seed):
        self.api, self.mirror = api, Mirror(api, seed, size=10)
        self.rng, self.fleet = self.mirror.rng, self.mirror.fleet
        self._add_hosts_on_pools()
        for _ in range(10):
            self.mirror.claim()
        self.workloads = {consumer: self.rng.choice(WORKLOADS) for consumer in self.fleet.claims}
        for consumer, workload in self.workloads.items():
            held = by_provider(self.fleet.claims[consumer])
            api.claim(uuid_of(consumer), held, consumer_generation=1, workload=workload)
        self.rules = []

    def _add(self, name, parent, aggregates, traits=(), **totals):
        inventories = {key: Inventory(self.rng.randint(*bounds)) for key, bounds in totals.items()}
        new = Provider(name, parent, inventories, set(traits), set(aggregates))
        sizes = {key: inventory.total for key, inventory in inventories.items()}
        zones = [uuid_of(aggregate) for aggregate in aggregates]
        self.api.provider(name, sizes, parent=parent and parent.uuid, traits=traits, aggregates=zones)
        self.fleet.providers.append(new)
        return new

    def _add_hosts_on_pools(self):
        for zone in ("north", "south"):
            self._add(f"pool-{zone}", None, [zone], [SHARES], DISK_GB=(4, 12))
        for number, zones in enumerate([["north"], ["north", "south"], ["south"]]):
            disk = {"DISK_GB": (1, 5)} if self.rng.random() < 0.5 else {}
            host = self._add(f"host-{number}", None, zones, **disk)
            for cell in range(self.rng.randint(1, 2)):
                self._add(f"cell-{number}-{cell}", host, [], VCPU=(3, 9))

    def change_rules(self):
        for number in range(len(self.rules)):
            succeeded(self.api.delete(f"/affinity_rules/r{number}"))
        self.rules = []
        for number in range(self.rng.choice([0, 1, 2, 3])):
            first, second = self.rng.choices(WORKLOADS, k=2)
            policy, weight = self.rng.choice(POLICIES), self.rng.choice([0.5, 1, 3])
            self.api.rule(first, second, policy, f"r{number}", weight=weight)
            self.rules.append((first, second, policy, weight))

    def model(self):
        return Model(self.fleet, self.workloads, self.rules)

    def search(self):
        """One that fits, and in which no host has more candidates than are weighed."""
        while True:
            search = replace(generate.search(self.rng, self.fleet, 101), replacing=None)
            if self.rng.random() < 0.4:
                names = self.rng.choice([["VCPU", "DISK_GB"], ["VCPU", "DISK_GB"], ["DISK_GB"]])
                search = Search(101, {"": Group(frozenset((n, self.rng.randint(1, 2)) for n in names))})
            found = rules.candidates_by_anchor(self.fleet, search)
            if found and max(map(len, found.values())) <= 100:
                return search

    def amounts(self, placement):
        providers = {provider.uuid: provider for provider in self.fleet.providers}
        taken = amounts_of(placement)
        return {(providers[uuid], name): n for uuid in taken for name, n in taken[uuid].items()}

    def rounds(self, count):
        for _ in range(count):
            self.change_rules()
            search, order = self.search(), self.rng.choice(["spread", "pack"])
            workload = self.rng.choice(WORKLOADS)
            context = f"{search.query()} {order} {workload} {self.rules} {self.workloads}"
            yield search, order, workload, f"{context}\n{self.fleet.describe()}"


@pytest.fixture
def scene(api, seed, request):
    return Scene(api, request.node.name)


@pytest.mark.fleets(3)
def test_a_ranked_answer_is_every_allowed_candidate_in_order(scene):
    for search, order, workload, context in scene.rounds(15):
        model = scene.model()
        answer = Answer(scene.api, scene.fleet, search, order=order, workload=workload)
        allowed = {rules.identity(search, candidate) for candidate in model.ranks(search, order, workload)}
        assert Counter(answer.identities) == Counter(allowed), context
        ranks = [model.rank(dict(c.amounts), order, workload) for c in answer.candidates]
        assert ranks == sorted(ranks, reverse=True), context
        scores = [entry["score"] for entry in answer.body["allocation_requests"]]
        assert scores == pytest.approx([rank[-1] for rank in ranks], abs=1e-8), context


@pytest.mark.fleets(3)
def test_limit_keeps_the_best_candidate_of_the_best_hosts(scene):
    for search, order, workload, context in scene.rounds(15):
        model, best = scene.model(), {}
        for candidate, rank in model.ranks(search, order, workload).items():
            # A candidate made of pools alone competes by itself.
            host = frozenset(provider.root for provider in candidate.providers if not provider.is_pool)
            key = host or (None, rules.identity(search, candidate))
            best[key] = max(rank, best.get(key, rank))
        limit = scene.rng.randint(1, max(len(best), 1))
        answer = Answer(scene.api, scene.fleet, search, order=order, workload=workload, limit=limit)
        ranks = [model.rank(dict(c.amounts), order, workload) for c in answer.candidates]
        assert ranks == sorted(best.values(), reverse=True)[:limit], f"limit={limit} {context}"


@pytest.mark.fleets(2)
def test_replacing_ranks_as_if_the_consumer_had_gone(scene):
    for search, order, _, context in scene.rounds(12):
        consumer = scene.rng.choice(list(scene.fleet.claims))
        model = Model(
            scene.fleet.without(consumer), scene.workloads, scene.rules, hosts_of(scene.fleet.claims[consumer])
        )
        answer = Answer(scene.api, scene.fleet, replace(search, replacing=consumer), order=order)
        answer.check_summaries()
        expected = model.ranks(search, order, scene.workloads[consumer])
        ranks = [model.rank(dict(c.amounts), order, scene.workloads[consumer]) for c in answer.candidates]
        assert set(answer.identities) == {rules.identity(search, c) for c in expected}, context
        assert ranks == sorted(ranks, reverse=True), context


def largest_batch(api, search, **fields):
    """The placements of as many consumers as the selector finds room for, unclaimed, and whether it ran out."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Selection, "is_built_in", False)  # so that no layout takes over, and `fitted` is its own count
        response = api.try_place(search.query(), 25, dry_run=True, **fields)
    if response.is_success:
        return list(response.json()["placements"].values()), False
    fitted = refusal(response, 409, "no_valid_host")["fitted"]
    placements = api.placements(search.query(), fitted, dry_run=True, **fields) if fitted else {}
    return list(placements.values()), True


def founds_a_group(model, workload):
    """Such a batch looks ahead for a host that takes it all, so it is not one step at a time."""
    runs = any(hosts_of(held) for c, held in model.fleet.claims.items() if model.workloads[c] == workload)
    return not runs and any(rule[:3] == (workload, workload, "affinity") for rule in model.rules)


@pytest.mark.fleets(5)
def test_reweigh_gives_each_consumer_the_best_that_is_left(scene):
    filled = 0
    for search, order, workload, context in scene.rounds(12):
        model = scene.model()
        if founds_a_group(model, workload):
            continue
        placements, is_full = largest_batch(scene.api, search, order=order, workload=workload)
        for number, placement in enumerate(placements):
            amounts, ranks = scene.amounts(placement), model.ranks(search, order, workload)
            assert frozenset(amounts.items()) in {c.amounts for c in ranks}, f"{number} {context}"
            assert model.rank(amounts, order, workload) == max(ranks.values()), f"{number} {context}"
            assert placement["score"] == pytest.approx(model.score(amounts, order)), f"{number} {context}"
            model.add(f"new{number}", amounts, workload)
        assert not (is_full and model.ranks(search, order, workload)), context
        filled += is_full and len(placements) > 1
    assert filled


@pytest.mark.fleets(3)
def test_any_selection_fills_the_fleet_with_claims_that_are_granted(scene):
    for search, order, workload, context in scene.rounds(8):
        model, query = scene.model(), search.query()
        fields = {"order": order, "workload": workload, "selection": "first_hosts"}
        placements, is_full = largest_batch(scene.api, search, **fields)
        is_greedy = not founds_a_group(model, workload)
        for number, placement in enumerate(placements):
            amounts, ranks = scene.amounts(placement), model.ranks(search, order, workload)
            assert frozenset(amounts.items()) in {c.amounts for c in ranks}, f"{number} {context}"
            is_clean = model.standing(amounts, workload)[0]
            assert is_clean == max(ranks.values())[0] or not is_greedy, f"{number} {context}"
            model.add(f"new{number}", amounts, workload)
        assert not (is_full and is_greedy and model.ranks(search, order, workload)), context
        if placements:
            claimed = scene.api.placements(query, len(placements), **fields)
            assert list(claimed.values()) == placements, context
            check_search(scene.api, model.fleet, search)
            nothing = {"allocations": {}, "project_id": "p", "user_id": "u", "consumer_type": "INSTANCE"}
            succeeded(scene.api.post("/allocations", {c: nothing | {"consumer_generation": 1} for c in claimed}))


@pytest.mark.parametrize("order", ["spread", "pack"])
def test_reweigh_is_a_ranked_search_and_a_claim_repeated(any_api, order):
    api, zones = any_api, [uuid_of("north"), uuid_of("south")]
    api.pool("small", {"DISK_GB": 31}, zones[:1])
    api.pool("large", {"DISK_GB": 73}, zones[1:])
    for name, linked, sizes in [("a", zones[:1], (11, 13)), ("b", zones, (7, 17)), ("c", zones[1:], (19, 5))]:
        host = api.provider(name, aggregates=linked)
        for size in sizes:
            cell = api.provider(f"{name}{size}", {"VCPU": size}, parent=host)
            api.provider(f"{name}{size}-nic", {"SRIOV_NET_VF": size // 2}, parent=cell)
    query = "resources=DISK_GB:10&resources1=VCPU:2&resources2=SRIOV_NET_VF:1&same_subtree=1,2"
    batch = api.placements(query, 10, order=order, dry_run=True)
    for consumer, placement in batch.items():
        (best,) = api.search(f"{query}&order={order}&limit=1")["allocation_requests"]
        assert best == {key: placement[key] for key in ("allocations", "mappings")} | {
            "score": pytest.approx(placement["score"])
        }
        api.claim(consumer, amounts_of(best))
    assert api.candidates(query) == []
