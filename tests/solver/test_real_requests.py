"""No real request is too hard, on any host of a large fleet. `tox -e stress` makes the fleets 10,000 hosts."""

import os
import random
from itertools import islice

import pytest

from placement.objects.search.budget import Budget
from placement.objects.search.demand import Demand
from placement.objects.search.solutions import Solutions
from tests.solver.hosts import DEFAULT_STEPS
from tests.solver.rules import choice_of, is_right
from tests.solver.shapes import SHAPES

IS_LONG = os.environ.get("PLACEMENT_STRESS") == "long"


def search(request, hosts):
    """Ask each host for its first candidates in every order, under one search's budget. Returns how many have any."""
    demand, budget, fitting = Demand(request), Budget(DEFAULT_STEPS), 0
    for turn, host in enumerate(hosts):
        puzzle, providers = host.pose(demand)
        solutions = Solutions(demand, puzzle, budget)

        def room(bundle, number, taken, providers=providers):
            resources, stocks = demand.bundles[bundle].group.resources, providers[number].inventories
            return sum((stocks[name].room - taken.get((number, name), 0)) / amount for name, amount in resources)

        found = [
            *islice(solutions, 3),
            solutions.preferred(room),
            solutions.preferred(lambda *choice, room=room: -room(*choice)),
            *islice(solutions.varied(turn), 3),
        ]
        if solutions.exist:
            fitting += 1
            assert all(is_right(host, request, choice_of(solutions, providers, one)) for one in found), turn
        else:
            assert found == [None, None]
    return fitting


@pytest.mark.parametrize("shape", SHAPES)
def test_many_requests_on_a_few_hosts_each(shape):
    requests, fitting = 500 if IS_LONG else 25, 0
    for seed in range(requests):
        request, make_host = shape(random.Random(seed))
        fitting += search(request, (make_host() for _ in range(4)))
    assert requests / 2 < fitting < requests * 3.5, "the hosts should be neither all full nor all idle"


@pytest.mark.parametrize("shape", SHAPES)
def test_one_request_on_a_large_fleet(shape):
    hosts = 10_000 if IS_LONG else 40
    for seed in range(1000, 1100):
        request, make_host = shape(random.Random(seed))
        if len(request.groups) > 8 and 5 <= search(request, (make_host() for _ in range(20))) <= 15:
            break
    assert 0 < search(request, (make_host() for _ in range(hosts))) < hosts
