"""What `Solutions` promises beyond being right: its orders, and its limit on work."""

import random
from collections import Counter
from itertools import islice

import pytest

from placement.objects.errors import SearchTooHard
from placement.objects.request import Request
from placement.objects.search.budget import ORDINARY_STEPS, Budget
from placement.objects.search.demand import Demand
from tests.solver.hosts import Host, group


def host_with(*rooms):
    host = Host()
    for room in rooms:
        host.add(host.root, {"GPU": room})
    return host


def asking(*amounts):
    return Request(tuple(group(f"_{n}", GPU=amount) for n, amount in enumerate(amounts)), rearrangements=True)


def switches(free):
    host = Host()
    for gpus, nics in free:
        switch = host.add(host.root, traits=["SWITCH"])
        for name in ["GPU"] * gpus + ["NIC"] * nics:
            host.add(switch, {name: 1})
    return host


def pairs(count):
    sets = [(group(f"_g{n}", GPU=1), group(f"_n{n}", NIC=1), group(f"_s{n}", "SWITCH")) for n in range(count)]
    lists = tuple(frozenset(one.suffix for one in groups) for groups in sets)
    return Request(sum(sets, ()), same_subtree=lists, rearrangements=True)


def test_larger_groups_choose_first_and_leave_room_for_the_rest():
    solutions, _ = host_with(6, 5, 3).solve(asking(3, 4, 6))
    asked = []

    def emptiest(bundle, provider, taken):
        asked.append((bundle, dict(taken)))
        return provider

    assert solutions.preferred(emptiest).picks == ((2,), (1,), (0,))
    assert not asked, "there is only one solution"

    solutions, _ = host_with(6, 5, 3).solve(asking(3, 4, 3))
    # The group of 4 likes the first provider best, but the groups of 3 would then have the other two.
    assert solutions.preferred(emptiest).picks == ((1, 2), (0,))
    assert asked[-1] == (0, {(0, "GPU"): 4})


def test_the_best_of_very_many_solutions_is_found():
    solutions, _ = host_with(*[2] * 40).solve(asking(*[1] * 8), Budget(max_steps=1))
    assert solutions.preferred(lambda _bundle, provider, _taken: -provider).picks == ((36, 36, 37, 37, 38, 38, 39, 39),)


@pytest.mark.parametrize("stride", [1, 5, 32, 1024])
@pytest.mark.parametrize(("devices", "wanted"), [(3, 2), (8, 1), (8, 2), (32, 1), (32, 4)])
def test_like_hosts_offer_every_device_about_as_often(devices, wanted, stride):
    solutions, _ = host_with(*[1] * devices).solve(asking(*[1] * wanted))
    offers = [list(islice(solutions.varied(turn * stride), 3)) for turn in range(1000)]
    for candidates in zip(*offers, strict=True):
        uses = Counter(provider for solution in candidates for provider in solution.picks[0])
        assert len(uses) == devices
        assert max(uses.values()) < 2.5 * 1000 * wanted / devices


def test_a_turn_gives_one_order_whatever_was_asked_before():
    def order(solutions):
        return [solution.picks for solution in solutions.varied(7)]

    fresh, used = (host_with(*[1] * 8).solve(asking(1, 1, 1))[0] for _ in range(2))
    for turn in range(100, 200):
        next(used.varied(turn))
    assert order(fresh) == order(used)


def test_different_allocations_come_before_swaps_of_like_sets():
    solutions, _ = switches([(1, 1)] * 9).solve(pairs(8))
    for order in (solutions, solutions.varied(3)):
        assert len({solution.takes for solution in islice(order, 9)}) == 9


def test_pairs_are_counted_and_not_tried():
    draw, outcomes = random.Random(1), Counter()
    for _ in range(200):
        free = [(draw.choice([0, 1, 1, 2, 2]), draw.choice([0, 1, 1, 2, 2])) for _ in range(8)]
        is_short = sum(map(min, free)) < 8
        solutions, _ = switches(free).solve(pairs(8), Budget(max_steps=1 if is_short else 20_000))
        assert solutions.exist != is_short
        outcomes[is_short] += 1
    assert min(outcomes[True], outcomes[False]) > 10


def test_hosts_that_differ_only_in_room_that_no_group_could_fill_pose_one_puzzle():
    demand = Demand(asking(400, 400, 600))
    assert (
        host_with(650, 799).pose(demand)[0]
        == host_with(600, 601).pose(demand)[0]
        != host_with(600, 800).pose(demand)[0]
    )


# Even amounts leave a unit over on each odd device, and only one amount is odd.
TOO_TIGHT = asking(1, 4, 6, 8, 10, 12, 14, 16, 16, 18, 18)
ODD_DEVICES = (21, 23, 25, 27, 29)


def test_a_hard_host_is_refused_every_time_and_costs_other_hosts_nothing():
    budget = Budget(max_steps=200)
    hard, _ = host_with(*ODD_DEVICES).solve(TOO_TIGHT, budget)
    for ask in (list, list, lambda one: one.exist, lambda one: one.preferred(max), lambda one: list(one.varied(1))):
        with pytest.raises(SearchTooHard, match="limit of 200 steps"):
            ask(hard)
    assert host_with(60, 70).solve(TOO_TIGHT, budget)[0].exist


def test_giving_candidates_is_not_charged():
    solutions, _ = host_with(*[1] * 12).solve(asking(1, 1, 1, 1), Budget(max_steps=1))
    assert len(list(solutions)) == 12 * 11 * 10 * 9


def test_many_hard_hosts_end_a_search_but_any_number_of_ordinary_ones_do_not():
    budget = Budget(max_steps=1_000_000)
    for _ in range(100_000):
        budget.allowance().spend(ORDINARY_STEPS)
    for _ in range(10):
        budget.allowance().spend(1_000_000)
    with pytest.raises(SearchTooHard, match="all hard hosts"):
        budget.allowance().spend(1_000_000)
    budget.allowance().spend(ORDINARY_STEPS)
