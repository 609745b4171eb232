"""Small random hosts and requests, on which every combination can be tried."""

import os
import random
from collections import Counter

import pytest

from placement.objects.request import Request
from placement.objects.search import dead_ends
from tests.solver.hosts import Host, group
from tests.solver.rules import choice_of, choosers, every_right_choice, taken, used_ids

CASES = int(os.environ.get("SOLVER_CASES", "100"))
_RIGHT = {}  # brute force is slow, so the tests share its answers


def random_host(draw):
    def stock():
        return {name: draw.randint(0, 5) for name in "AB" if draw.random() < 0.65}

    def traits():
        return [trait for trait in "XY" if draw.random() < 0.5]

    host = Host(stock(), traits())
    for _ in range(draw.randint(1, 5)):
        host.add(draw.choice(host.providers), stock(), traits())
    if draw.random() < 0.3:
        host.add_pool(stock(), traits())
    return host


def like_subtrees(draw):
    host = Host({"A": 2})
    for _ in range(draw.randint(2, 3)):
        switch = host.add(host.root, traits="X")
        for name in draw.choice(["AB", "AB", "AAB", "ABB"]):
            host.add(switch, {name: draw.choice([0, 1, 1, 2, 2])})
    return host


def loose_groups(draw):
    def asked(suffix):
        resources = {name: draw.randint(1, 3) for name in draw.choice(["A", "A", "B", "AB"])}
        return group(suffix, *draw.choice(["", "", "", "X", "Y"]), **resources)

    groups = [asked("")] if draw.random() < 0.4 else []
    for number in range(draw.randint(1, 4)):
        like = groups[-1] if groups and draw.random() < 0.4 else asked("")
        groups.append(type(like)(f"_{number}", like.resources, like.required))
    suffixes = [one.suffix for one in groups if one.suffix]
    lists = [draw.sample(suffixes, draw.randint(1, len(suffixes))) for _ in range(draw.choice([0, 0, 1, 2]))]
    return groups, lists


def like_sets(draw):
    groups, lists = [], []
    parts = draw.choice(["AB", "AB", "AA", "A"])
    for number in range(draw.randint(2, 3 if len(parts) == 1 else 2)):
        members = [group(f"_{number}{place}", **{name: 1}) for place, name in enumerate(parts)]
        members.append(group(f"_{number}top", "X"))
        groups += members
        lists.append([one.suffix for one in members])
    if draw.random() < 0.2:
        lists.append(lists[0] + lists[1])
    draw.shuffle(groups)
    return groups, lists


def tight_devices(draw):
    host = Host()
    for _ in range(draw.randint(2, 3)):
        host.add(host.root, {"A": draw.randint(4, 12), "B": draw.randint(4, 12)}, draw.choice(["X", "XY", "XY"]))
    return host


def ports(draw):
    kinds = [(draw.choice("XXY"), draw.randint(1, 5), draw.randint(1, 5)) for _ in range(3)]
    asked = [draw.choice(kinds) for _ in range(draw.randint(2, 6))]
    return [group(f"_{number}", trait, A=a, B=b) for number, (trait, a, b) in enumerate(asked)], []


def deep_tree(draw):
    host = Host({"A": draw.randint(0, 1)})
    for _ in range(draw.randint(3, 5)):
        host.add(draw.choice(host.providers), {draw.choice("AAB"): draw.randint(1, 2)})
    return host


def twins_in_lists(draw):
    groups = [group(f"_{number}", **{name: 1}) for number, name in enumerate(draw.choice(["AAB", "AAAB", "AABB"]))]
    suffixes = [one.suffix for one in groups]
    return groups, [suffixes, *(draw.sample(suffixes, 2) for _ in range(draw.randint(0, 2)))]


def cases(make_host, make_groups, **flags):
    for seed in range(CASES):
        draw = random.Random(seed)
        groups, lists = make_groups(draw)
        request = Request(
            tuple(groups),
            isolate=draw.random() < 0.3,
            same_subtree=tuple(map(frozenset, lists)),
            one_provider_per_tree=not lists and draw.random() < 0.1,
            **flags,
        )
        host = make_host(draw)
        if (make_host, seed) not in _RIGHT:
            _RIGHT[make_host, seed] = every_right_choice(host, request)
        yield seed, request, _RIGHT[make_host, seed], *host.solve(request)


@pytest.fixture(params=["when they pay", "at once"], autouse=True)
def tests_for_dead_ends(request, monkeypatch):
    """Hosts this small seldom meet enough dead ends for the solver to look for them."""
    if request.param == "at once":
        monkeypatch.setattr(dead_ends, "_COST_OF_COUNTING", 0)
        monkeypatch.setattr(dead_ends, "_COST_OF_PACKING", 0)


SHAPES = pytest.mark.parametrize(
    ("make_host", "make_groups"),
    [(random_host, loose_groups), (like_subtrees, like_sets), (tight_devices, ports), (deep_tree, twins_in_lists)],
)


def ids_of(solutions, providers, found):
    return [tuple(used_ids(choice_of(solutions, providers, solution))) for solution in found]


@SHAPES
def test_every_order_gives_each_right_choice_once(make_host, make_groups):
    outcomes = Counter()
    for seed, _, right, solutions, providers in cases(make_host, make_groups, rearrangements=True):
        orders = [solutions.varied(seed), iter(solutions)]
        if best := solutions.preferred(lambda _bundle, provider, _taken: -provider):
            orders.append(solutions.starting_with(best))
        for order in map(list, orders):
            assert sorted(ids_of(solutions, providers, order)) == sorted(right), seed
            flags = [solution.is_rearrangement for solution in order]
            assert flags == sorted(flags), seed
        assert solutions.exist == bool(right) == bool(best), seed
        outcomes[solutions.exist] += 1
    assert min(outcomes[True], outcomes[False]) > CASES // 10


@SHAPES
def test_hidden_mappings_give_each_allocation_once(make_host, make_groups):
    for seed, request, right, solutions, providers in cases(make_host, make_groups, distinct_mappings=False):
        best = solutions.preferred(lambda _bundle, provider, _taken: -provider)
        for order in (solutions.varied(seed), solutions, solutions.starting_with(best) if best else ()):
            found = [taken(request, ids) for ids in ids_of(solutions, providers, order)]
            assert Counter(found) == Counter({taken(request, ids) for ids in right}), seed


@SHAPES
def test_each_group_takes_the_best_provider_that_lets_the_rest_fit(make_host, make_groups):
    for seed, request, right, solutions, providers in cases(make_host, make_groups):
        for salt in range(3 if right else 0):  # later calls use what the first ones remembered

            def preference(bundle, provider, so_far, salt=salt):
                return hash((salt, bundle, provider, sum(amount for (p, _), amount in so_far.items() if p == provider)))

            expected = best_by_elimination(request, right, solutions.demand, providers, preference)
            assert solutions.preferred(preference).picks == expected, seed


def best_by_elimination(request, right, demand, providers, preference):
    numbers = {provider.id: number for number, provider in enumerate(providers)}
    places = {suffix: place for place, (suffix, _, _) in enumerate(choosers(request))}
    picks, so_far = [[] for _ in demand.bundles], Counter()
    for bundle in demand.choosing_order:
        for suffix in demand.bundles[bundle].suffixes:
            place = places[suffix] if suffix else bundle
            _, best = min((preference(bundle, numbers[ids[place]], so_far), numbers[ids[place]]) for ids in right)
            right = [ids for ids in right if numbers[ids[place]] == best]
            picks[bundle].append(best)
            so_far.update({(best, name): amount for name, amount in demand.bundles[bundle].group.resources})
    return tuple(tuple(sorted(row)) for row in picks)
