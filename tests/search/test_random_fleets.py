"""The service against the brute-force rules, on seeded random fleets."""

import random
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest

from tests.search import generate, lookalikes, rules
from tests.search.compare import check_listing, check_search
from tests.search.mirror import WRITES, Mirror
from tests.search.model import Filter, Fleet, Group, Search
from tests.support.client import succeeded, uuid_of


def search_that_fits(mirror, minor=None, at_least=1):
    for _ in range(500):
        search = generate.search(mirror.rng, mirror.fleet, minor)
        if len(set().union(*rules.candidates_by_anchor(mirror.fleet, search).values())) >= at_least:
            return search
    raise AssertionError(f"No search has {at_least} candidates in:\n{mirror.fleet.describe()}")


def test_the_generator_covers_the_hard_cases():
    rng, seen = random.Random(0), Counter()
    for _ in range(20):
        fleet = Fleet()
        for number in range(13):
            fleet.providers.append(generate.provider(rng, f"p{number}", fleet))
        for search in (generate.search(rng, fleet) for _ in range(50)):
            found = [c for own in rules.candidates_by_anchor(fleet, search).values() for c in own]
            givers = [{provider for (provider, _), _ in candidate.amounts} for candidate in found]
            shapes = {rules.ignoring_rearrangement(search, candidate) for candidate in found}
            seen["empty"] += not found
            seen["not empty"] += bool(found)
            seen["several groups"] += bool(found) and len(search.groups) > 1
            seen["same_subtree"] += bool(found and search.same_subtree)
            seen["resourceless"] += bool(found) and not all(g.resources for g in search.groups.values())
            seen["several trees"] += any(len({p.root for p in chosen}) > 1 for chosen in givers)
            seen["child pool"] += any(p.is_pool and p.parent for chosen in givers for p in chosen)
            seen["found twice"] += len(set(found)) < len(found)
            seen["rearranged"] += len(shapes) < len(set(found))
    assert min(seen["empty"], seen["not empty"], seen["several groups"]) >= 200, seen
    assert min(seen.values()) >= 40, seen


@pytest.mark.fleets(2)
def test_answers_follow_the_rules_while_two_workers_write(mirror, make_client):
    workers = [mirror.client, make_client()]
    for _ in range(15):
        for _ in range(4):
            search = generate.search(mirror.rng, mirror.fleet)
            answer = check_search(mirror.rng.choice(workers), mirror.fleet, search)
            answer.check_every_anchor_comes_first()
            answer.check_rearrangements_come_last()
        mirror.client = mirror.rng.choice(workers)
        mirror.write_something()


@pytest.mark.engines("sqlite")
@pytest.mark.fleets(2)
def test_hosts_that_look_alike_are_told_apart(client, seed):
    mirror, fitted = Mirror(client, seed, size=0), 0
    for provider in lookalikes.providers(mirror.rng):
        mirror.add(provider)
    for number in range(30):
        answer = check_search(client, mirror.fleet, lookalikes.search(mirror.rng))
        answer.check_every_anchor_comes_first()
        answer.check_rearrangements_come_last()
        fitted += bool(answer.candidates)
        if number % 10 == 9:
            mirror.claim()
    assert fitted >= 3


def check_the_whole_fleet(client, mirror):
    """Summaries show all of a tree but its aggregates, so those are asked for in turn."""
    filters = [Filter(), *(Filter(needs=frozenset({frozenset({name})})) for name in generate.AGGREGATES)]
    for name, aggregates in product(mirror.classes, filters):
        search = Search(39, {"1": Group(frozenset({(name, 1)}), aggregates=aggregates)})
        if rules.candidates_by_anchor(mirror.fleet, search):
            check_search(client, mirror.fleet, search)


def test_every_kind_of_write_reaches_a_worker_that_has_cached_the_fleet(mirror, make_client):
    reader, untried = make_client(), list(WRITES)
    check_the_whole_fleet(reader, mirror)
    for write in WRITES * 20:
        if write in untried and write(mirror):
            untried.remove(write)
            check_the_whole_fleet(reader, mirror)
    assert not untried


@pytest.mark.engines("sqlite")
def test_a_cache_too_small_for_the_fleet_changes_no_answer(mirror, make_client):
    forgetful = make_client({"placement": {"cached_providers": mirror.rng.choice([0, 1, 4])}})
    for _ in range(10):
        check_search(forgetful, mirror.fleet, search_that_fits(mirror))


def claim_as_received(client, candidate, minor, consumer, generation=None):
    body = candidate | {"project_id": "project", "user_id": "user"}
    if minor >= 28:
        body["consumer_generation"] = generation
    if minor >= 38:
        body["consumer_type"] = "INSTANCE"
    succeeded(client.put(f"/allocations/{uuid_of(consumer)}", body, version=f"1.{minor}"))


def test_every_candidate_can_be_claimed_as_received(mirror, client):
    for minor in (10, 25, 29, 34, 39, 39, 101, 101):
        search = replace(search_that_fits(mirror, minor), replacing=None)
        for candidate in client.search(search.query(), version=search.version)["allocation_requests"][:12]:
            claim_as_received(client, candidate, minor, "newcomer")
            client.release(uuid_of("newcomer"))


def test_a_candidate_for_a_resize_can_be_claimed_by_the_consumer_that_it_replaces(mirror, client):
    for _ in range(10):
        mirror.claim()
    for consumer in list(mirror.fleet.claims):
        search = replace(search_that_fits(mirror, 101), replacing=consumer)
        answer = check_search(client, mirror.fleet, search)
        if answer.candidates:
            index = mirror.rng.randrange(len(answer.candidates))
            candidate = answer.body["allocation_requests"][index]
            claim_as_received(client, candidate, 101, consumer, mirror.generation_of(consumer))
            mirror.fleet.claims[consumer] = dict(answer.candidates[index].amounts)


def test_a_limit_gives_the_same_answer_on_every_worker(mirror, client, make_client):
    other = make_client()
    for minor in (17, 28, 33, 39, 39, 39, 101, 101, 101):
        search = search_that_fits(mirror, minor, at_least=2)
        whole = check_search(client, mirror.fleet, search).candidates
        for limit in {1, mirror.rng.randint(1, len(whole)), len(whole) + 1}:
            cut = check_search(other, mirror.fleet, search, limit=limit)
            assert len(cut.candidates) == min(limit, len(whole)), cut.context
            assert cut.body == check_search(client, mirror.fleet, search, limit=limit).body, cut.context


@pytest.mark.parametrize(
    "options",
    [{"randomize_allocation_candidates": True}, {"allocation_candidates_generation_strategy": "depth-first"}],
    ids=["randomized", "depth-first"],
)
@pytest.mark.engines("sqlite")
def test_another_order_holds_the_same_candidates(mirror, make_client, options):
    worker = make_client({"placement": options})
    for _ in range(10):
        search = search_that_fits(mirror)
        whole = check_search(worker, mirror.fleet, search)
        if search.minor >= 16 and whole.candidates:
            check_search(worker, mirror.fleet, search, limit=mirror.rng.randint(1, len(whole.candidates)))


def test_an_explanation_ends_at_the_number_of_trees_that_fit(mirror, client):
    for number in range(40):
        limit = {"limit": 1} if number % 4 == 0 else {}
        check_search(client, mirror.fleet, generate.search(mirror.rng, mirror.fleet, 101), explain="true", **limit)
        if number % 5 == 0:
            mirror.write_something()


@pytest.mark.fleets(2)
def test_provider_listings_follow_the_rules(mirror, client):
    listings = []
    for number in range(40):
        minor = mirror.rng.choice([22, 32, 39, 39, 101, 101, 101])
        filters = generate.listing_filters(mirror.rng, mirror.fleet, minor)
        listings.append(check_listing(client, mirror.fleet, filters, minor))
        if number % 5 == 0:
            mirror.write_something()
    assert sum(map(bool, listings)) >= 10
