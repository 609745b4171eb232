"""GET /allocation_candidates with order, replacing, or [scheduler] candidate_order."""

from collections import Counter

import pytest

from placement.objects.scheduling.within_host import MOST_WEIGHED
from tests.scheduling.scheduler import ONE
from tests.support.client import amounts_of, uuid_of

ZONE, VM = uuid_of("zone"), uuid_of("vm")


def scores(api, query):
    return [candidate["score"] for candidate in api.search(query)["allocation_requests"]]


def test_the_score_is_the_mean_free_share_after_the_claim(api):
    host = api.provider("host", {"VCPU": {"total": 6, "reserved": 1, "allocation_ratio": 2}, "DISK_GB": 100})
    api.claim(VM, {host: {"VCPU": 3}})
    assert scores(api, "resources=VCPU:2,DISK_GB:10&order=spread") == [pytest.approx((0.5 + 0.9) / 2)]
    assert scores(api, "resources=VCPU:2,DISK_GB:10&order=pack") == [pytest.approx((0.5 + 0.1) / 2)]


def test_the_best_hosts_are_found_wherever_they_lie_in_the_fleet(any_api):
    any_api.hosts(**{f"h{n}": 8 for n in range(12)}, small=2, large=64)
    assert any_api.ranking(f"{ONE}&limit=1") == ["large"]
    assert any_api.ranking(f"{ONE}&limit=2&order=spread") == ["large", "h0"]
    assert any_api.ranking(f"{ONE}&limit=2&order=pack") == ["small", "h0"]


def test_limit_gives_each_host_a_candidate_before_any_a_second(api):
    for name, sizes in {"roomy": (32, 64), "tight": (2, 4)}.items():
        host = api.provider(name)
        for size in sizes:
            api.provider(f"cell{size}", {"VCPU": size}, parent=host)
    assert api.ranking(f"{ONE}&order=spread&limit=2") == ["cell64", "cell4"]
    assert api.ranking(f"{ONE}&order=spread&limit=3") == ["cell64", "cell32", "cell4"]


def test_a_roomy_pool_does_not_lift_the_local_disks_of_its_hosts(api):
    api.pool("pool", {"DISK_GB": 1000}, [ZONE])
    for name, size in {"small": 20, "large": 500, "medium": 100}.items():
        api.provider(name, {"DISK_GB": size}, aggregates=[ZONE])
    assert api.ranking("resources=DISK_GB:10&order=spread&limit=3") == ["pool", "large", "medium"]


@pytest.mark.parametrize(("order", "taken"), [("spread", range(9, 13)), ("pack", range(1, 5))])
def test_a_host_with_too_many_candidates_to_weigh_starts_from_its_best_devices(api, order, taken):
    host = api.provider("host")
    for size in (7, 1, 12, 5, 9, 3, 6, 11, 2, 8, 10, 4):
        api.provider(f"gpu{size}", {"VGPU": size}, parent=host)
    query = "&".join(f"resources{n}=VGPU:1" for n in range(1, 5)) + f"&order={order}"
    assert api.ranking(f"{query}&limit=1") == ["+".join(sorted(f"gpu{size}" for size in taken))]
    everything = api.ranking(query)
    assert len(set(everything)) == len(everything) == 495 > MOST_WEIGHED


def test_random_gives_every_host_the_same_odds_however_many_candidates_it_has(api):
    api.hosts(a=8, b=800)
    wide = api.provider("wide")
    for number in range(8):
        api.provider(f"w{number}", {"VCPU": 8}, parent=wide)
    firsts = Counter(api.ranking(f"{ONE}&order=random&limit=1")[0][0] for _ in range(150))
    assert all(32 <= firsts[host] <= 68 for host in "abw"), firsts


def test_a_seed_repeats_the_draws(make_api):
    first, same, other = make_api(seed=1), make_api(seed=1), make_api(seed=2)
    first.hosts(**{f"h{n}": 8 for n in range(8)})
    draws = [api.candidates(f"{ONE}&order=random") for api in (first, same, other)]
    assert draws[0] == draws[1] != draws[2]


@pytest.mark.parametrize("version", ["1.12", "1.36", "1.39"])
def test_configuration_ranks_for_clients_that_cannot_ask(make_api, version):
    api = make_api(candidate_order="pack")
    *_, small = api.hosts(large=64, medium=8, small=2)
    found = api.search(ONE + ("" if version == "1.12" else "&limit=2"), version=version)["allocation_requests"]
    assert amounts_of(found[0]) == {small: {"VCPU": 1}}
    assert "score" not in found[0]


def test_configured_ranking_keeps_the_rearrangements_of_old_versions(make_api):
    plain, ranked = make_api(), make_api(candidate_order="spread")
    plain.provider("host", aggregates=[ZONE])
    for size in (2, 4, 8):
        plain.pool(f"pool{size}", {"DISK_GB": size}, [ZONE])
    query = "resources1=DISK_GB:1&resources2=DISK_GB:1&group_policy=isolate"
    answers = [api.search(query, version="1.36")["allocation_requests"] for api in (plain, ranked)]
    assert len(answers[0]) == 6
    assert sorted(str(c["mappings"]) for c in answers[0]) == sorted(str(c["mappings"]) for c in answers[1])


def test_order_in_the_request_outranks_the_configured_one(make_api):
    api = make_api(candidate_order="pack")
    api.hosts(medium=8, large=64, small=2)
    assert api.ranking(ONE) == ["small", "medium", "large"]
    assert api.ranking(f"{ONE}&order=SPREAD") == ["large", "medium", "small"]


def test_configured_weights_add_to_the_order(make_api):
    api = make_api(weighers="Pack: 3")
    api.hosts(large=4, small=2)
    assert api.ranking(ONE) == ["large", "small"]
    assert scores(api, f"{ONE}&order=spread") == [0.5 + 3 * 0.5, 0.75 + 3 * 0.25]
    assert scores(api, f"{ONE}&order=pack") == [3 * 0.5, 3 * 0.25]


def test_a_resize_is_scored_without_what_it_gives_back(any_api):
    home, _ = any_api.hosts(home=8, other=6)
    any_api.claim(VM, {home: {"VCPU": 4}})
    assert any_api.ranking("resources=VCPU:4&order=spread") == ["other", "home"]
    assert any_api.ranking(f"resources=VCPU:4&order=spread&replacing={VM}") == ["home", "other"]
    assert any_api.search(f"{ONE}&replacing={VM}")["provider_summaries"][home]["resources"]["VCPU"]["used"] == 4


def test_spread_keeps_groups_apart_on_a_host_with_too_many_candidates_to_weigh(sqlite_client):
    client = sqlite_client
    used, idle = client.provider("used"), client.provider("idle")
    for number in range(16):
        client.provider(f"idle-{number}", {"VGPU": 4}, parent=idle)
    busy, *_ = [client.provider(f"used-{number}", {"VGPU": 4}, parent=used) for number in range(4)]
    client.claim(uuid_of("vm"), {busy: {"VGPU": 1}})
    groups = "&".join(f"resources{number}=VGPU:1" for number in range(1, 5))

    answer = client.search(f"{groups}&group_policy=none&order=spread&limit=1", version="1.101")

    (best,) = answer["allocation_requests"]
    assert best["score"] == 60 / 64
    assert len(best["allocations"]) == 4
    assert idle in answer["provider_summaries"]
