"""The dense order: what it learns, what it then chooses, and that workers agree."""

from random import Random
from uuid import uuid4

import pytest

from placement.db.search import dense as learning
from tests.support.client import amounts_of, uuid_of

PLAIN = "resources=VCPU:2,MEMORY_MB:2048"


def hold(api, count, **amounts):
    """So many consumers, each with these amounts by provider name."""
    return [api.claim(str(uuid4()), {uuid_of(name): held for name, held in amounts.items()}) for _ in range(count)]


def fill_a_host_with(api, size, count=12, name="full", of="VCPU"):
    """It shows what the fleet runs, and has no room to compete for more."""
    api.provider(name, {of: size * count})
    return hold(api, count, **{name: {of: size}})


def best(api, request):
    return api.ranking(f"{request}&order=dense&limit=1")[0]


def scores(api, request):
    found = api.search(f"{request}&order=dense")["allocation_requests"]
    return [(one["score"], amounts_of(one)) for one in found]


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("batches", [[8], [1] * 8])
def test_plain_servers_leave_the_one_gpu_host_free(api, batches, is_nested):
    compute = {"VCPU": 4, "MEMORY_MB": 4096}
    host = api.provider("gpu host", compute if is_nested else compute | {"VGPU": 1})
    if is_nested:
        api.provider("gpu", {"VGPU": 1}, parent=host)
    for name in "ab":
        api.provider(name, {"VCPU": 9, "MEMORY_MB": 16384})

    chosen = [name for count in batches for name in api.place(PLAIN, count, order="dense")]

    assert sorted(chosen) == [*"aaaabbbb"]
    assert api.place(PLAIN, order="dense") == ["gpu host"]


def test_a_host_whose_scarce_class_is_used_up_is_not_spared(api):
    api.provider("plain", {"VCPU": 64})
    api.provider("gpu host", {"VCPU": 8, "VGPU": 1})
    assert best(api, "resources=VCPU:4") == "plain"
    hold(api, 1, **{"gpu host": {"VCPU": 4, "VGPU": 1}})
    assert best(api, "resources=VCPU:4") == "gpu host"


def test_it_leaves_gaps_that_the_fleets_consumers_fit(any_api):
    any_api.hosts(five=5, six=6)
    fours = fill_a_host_with(any_api, 4)
    assert best(any_api, "resources=VCPU:2") == "six"

    for consumer in fours:
        any_api.release(consumer)
    hold(any_api, 16, full={"VCPU": 3})
    assert best(any_api, "resources=VCPU:2") == "five"


@pytest.mark.parametrize(("usual", "device"), [(500, "roomy"), (700, "tight")])
def test_the_same_test_chooses_within_a_host(api, usual, device):
    host = api.provider("host")
    api.provider("tight", {"CUSTOM_SHARE": 500}, parent=host)
    api.provider("roomy", {"CUSTOM_SHARE": 700}, parent=host)
    fill_a_host_with(api, usual, of="CUSTOM_SHARE")
    assert api.ranking("resources_a=CUSTOM_SHARE:200&order=dense") == [device, *({"tight", "roomy"} - {device})]


def test_it_keeps_the_processors_that_free_devices_need(api):
    api.provider("full", {"VCPU": 80, "VGPU": 10})
    hold(api, 10, full={"VCPU": 8, "VGPU": 1})
    api.provider("just enough", {"VCPU": 16, "VGPU": 2})
    api.provider("some to spare", {"VCPU": 24, "VGPU": 2})
    assert api.ranking("resources=VCPU:8&order=pack&limit=1") == ["just enough"]
    assert best(api, "resources=VCPU:8") == "some to spare"


def test_a_batch_weighs_hosts_with_what_it_has_placed_so_far(api):
    api.hosts(six=6, other=6, five=5)
    fill_a_host_with(api, 5)
    api.provider("seven", {"VCPU": 7})
    # Each goes where a gap of five is left, until there is no such place.
    assert sorted(api.place("resources=VCPU:1", 4, order="dense")) == ["other", "seven", "seven", "six"]


def test_replacing_weighs_a_host_without_the_consumer(api):
    api.hosts(five=5, six=6)
    fill_a_host_with(api, 4)
    (consumer,) = hold(api, 1, six={"VCPU": 1})
    assert best(api, "resources=VCPU:2") == "five"
    assert best(api, f"resources=VCPU:2&replacing={consumer}") == "six"


def test_what_consumers_hold_from_pools_is_no_part_of_their_kind(any_api):
    linked = [uuid_of("storage")]
    any_api.pool("pool", {"DISK_GB": 1000}, linked)
    for name, vcpus in {"five": 5, "six": 6, "full": 48}.items():
        any_api.provider(name, {"VCPU": vcpus}, aggregates=linked)
    hold(any_api, 12, full={"VCPU": 4}, pool={"DISK_GB": 10})

    assert any_api.ranking("resources=VCPU:2,DISK_GB:10&order=dense") == ["pool+six", "five+pool"]
    assert any_api.ranking("resources=DISK_GB:10&order=dense") == ["pool"]
    assert any_api.place("resources=VCPU:2,DISK_GB:10", 3, order="dense") == ["six", "six", "six"]


@pytest.mark.parametrize("policy", ["anti-affinity", "soft-anti-affinity"])
def test_rules_come_before_it(api, policy):
    api.hosts(a=8, b=8, c=8)
    assert api.place(count=3, order="dense", dry_run=True) == ["a", "a", "a"]
    api.rule("db", "db", policy)
    assert api.place(count=3, order="dense", workload="db") == ["a", "b", "c"]


def test_an_empty_fleet_and_hosts_without_inventories_give_no_candidates(any_api):
    assert any_api.ranking("resources=VCPU:1&order=dense") == []
    any_api.provider("bare")
    assert any_api.ranking("resources=VCPU:1&order=dense") == []
    any_api.hosts(host=1)
    any_api.provider("also bare")
    assert any_api.ranking("resources=VCPU:1&order=dense") == ["host"]


def _mixed_fleet(api, random):
    for number in range(24):
        host = api.provider(f"host {number}", {"VCPU": random.choice([16, 32]), "MEMORY_MB": random.choice([32, 64])})
        for device in range(random.choice([0, 1, 3])):
            api.provider(f"device {number} {device}", {"CUSTOM_SHARE": 10}, parent=host)
    shares = ["", "&resources_a=CUSTOM_SHARE:3", "&resources_a=CUSTOM_SHARE:2&resources_b=CUSTOM_SHARE:2"]
    return [f"resources=VCPU:{n},MEMORY_MB:{7 - n}{share}&group_policy=isolate" for n in (1, 4) for share in shares]


def test_a_worker_that_has_watched_the_fleet_fill_ranks_as_a_new_one_does(scheduler_on, database_url):
    random, old = Random(1), scheduler_on(database_url)
    requests, placed = _mixed_fleet(old, random), []
    for _ in range(30):
        placed += old.placements(random.choice(requests), order="dense")
        if random.random() < 0.3:
            old.release(placed.pop(0))
    new = scheduler_on(database_url, seed=1)
    for request in requests:
        ranked = scores(old, request)
        assert len({score for score, _ in ranked}) > 1
        assert ranked == scores(new, request)


def test_a_batch_chooses_as_single_requests_do_under_the_same_mix(api, monkeypatch):
    random = Random(2)
    requests = _mixed_fleet(api, random)
    for request in requests * 2:
        api.place(request, order="random")
    monkeypatch.setattr(learning, "_SMALL_FLEET", 0)
    monkeypatch.setattr(learning, "_MOST_DRIFT", 100)
    for request in requests:
        together = api.placements(request, 4, order="dense", dry_run=True).values()
        singly = [one for _ in range(4) for one in api.placements(request, order="dense").values()]
        assert list(together) == singly


class TestOnALargeFleet:
    @pytest.fixture
    def fours(self, api, monkeypatch):
        """The worker has learned of these, and they have then given way to as much in threes."""
        monkeypatch.setattr(learning, "_SMALL_FLEET", 0)
        api.hosts(five=5, six=6)
        fours = fill_a_host_with(api, 4)
        assert best(api, "resources=VCPU:2") == "six"
        for consumer in fours:
            api.release(consumer)
        hold(api, 16, full={"VCPU": 3})

    def test_the_mix_is_kept_until_use_has_moved_by_a_tenth(self, api, fours):
        assert best(api, "resources=VCPU:2") == "six"
        fill_a_host_with(api, 3, count=2, name="more")
        assert best(api, "resources=VCPU:2") == "five"

    def test_a_class_that_few_hosts_have_counts_only_when_it_is_new(self, api, fours):
        for number in range(10):
            api.provider(f"idle {number}")
        api.provider("gpu host", {"VGPU": 4})
        assert best(api, "resources=VGPU:1") == "gpu host"
        before = scores(api, "resources=VCPU:2")
        assert best(api, "resources=VCPU:2") == "five"
        for _ in range(3):
            api.place("resources=VGPU:1", order="dense")
        assert scores(api, "resources=VCPU:2") == before

    def test_an_old_mix_is_learned_again(self, api, fours, monkeypatch):
        monkeypatch.setattr(learning, "_MOST_SECONDS", 0)
        assert best(api, "resources=VCPU:2") == "five"


def test_only_a_sample_of_the_consumers_is_read(any_api):
    any_api.hosts(five=5, six=6)
    full = any_api.provider("full", {"VCPU": 4 * 1000 + 3 * 1500})
    for first, count, vcpus in [("0", 1000, 4), ("f", 1500, 3)]:
        consumers = [first + uuid_of(str(number))[1:] for number in range(count)]
        any_api.place(f"resources=VCPU:{vcpus}&in_tree={full}", consumers=consumers)
    assert best(any_api, "resources=VCPU:2") == "six"
