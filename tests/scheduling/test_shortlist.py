"""What a limit leaves in an answer that names no order."""

from collections import Counter

from tests.scheduling.scheduler import ONE
from tests.support.client import error_of, uuid_of


def numbers(api, query, version="1.36"):
    return [int(name.removeprefix("h")) for name in api.ranking(query, version=version)]


def test_half_the_places_go_to_the_roomiest_and_the_rest_to_every_age(make_api):
    api, other = make_api(), make_api()
    api.hosts(**{f"h{n}": 100 + n if 40 <= n < 60 else 8 for n in range(100)})
    other.names = api.names

    found = numbers(api, f"{ONE}&limit=21")

    assert found[:11] == list(range(59, 48, -1))
    assert len(set(found)) == 21
    assert {number // 20 for number in found[11:]} == set(range(5))
    assert numbers(other, f"{ONE}&limit=21") == found
    assert "score" not in api.search(f"{ONE}&limit=21")["allocation_requests"][0]


def test_with_no_candidate_order_every_place_is_spread_and_no_pattern_is_missed(make_api):
    api = make_api(candidate_order="none")
    api.hosts(**{f"h{n}": 8 for n in range(120)})
    found = numbers(api, f"{ONE}&limit=24")
    assert set(Counter(number // 20 for number in found).values()) <= {3, 4, 5}
    # Every fifth host might be the one with a GPU.
    assert {number % 5 for number in found} == set(range(5))


def test_a_claim_changes_the_spread_by_no_more_than_its_own_host(make_api):
    api = make_api(candidate_order="none")
    api.hosts(**{f"h{n}": 1 for n in range(40)})
    before = numbers(api, f"{ONE}&limit=10")
    api.claim(uuid_of("vm"), {uuid_of(f"h{before[3]}"): {"VCPU": 1}})
    assert numbers(api, f"{ONE}&limit=10")[:9] == before[:3] + before[4:]


def test_the_operators_cap_hides_no_age_either(make_sqlite_client):
    client = make_sqlite_client({"placement": {"max_allocation_candidates": 10}})
    hosts = [client.provider(f"h{n}", {"VCPU": 8}) for n in range(40)]
    assert set(client.search(ONE)["provider_summaries"]) & set(hosts[30:])


def test_randomizing_covers_every_place_unless_an_order_is_configured(make_sqlite_client):
    randomized = {"placement": {"randomize_allocation_candidates": True}}
    plain = make_sqlite_client(randomized)
    ordered = make_sqlite_client(randomized | {"scheduler": {"candidate_order": "roomiest"}})
    *_, roomiest = [plain.provider(f"h{n}", {"VCPU": 8 + n}) for n in range(10)]

    def draws(client):
        return [set(client.search(f"{ONE}&limit=2")["provider_summaries"]) for _ in range(40)]

    assert not all(roomiest in hosts for hosts in draws(plain))
    answers = draws(ordered)
    assert all(roomiest in hosts for hosts in answers)
    assert len(set().union(*answers)) > 5


def test_like_hosts_offer_different_devices_first(make_api):
    api = make_api()
    for number in range(24):
        host = api.provider(f"h{number}")
        for slot in range(4):
            api.provider(f"{slot}-of-{number}", {"PGPU": 1}, parent=host)
    query = "resources1=PGPU:1&resources2=PGPU:1&group_policy=none"

    for worker in (api, make_api(candidate_order="pack")):
        worker.names = api.names
        for limit in (20, 24):
            found = worker.ranking(f"{query}&limit={limit}", version="1.36")
            pairs = Counter(tuple(name[0] for name in names.split("+")) for names in found)
            assert len(pairs) >= 5 and max(pairs.values()) <= limit // 2, pairs


def test_soft_rules_lead_the_ranked_half_and_others_stay_in_reserve(api):
    api.hosts(**{f"h{n}": 64 if n < 17 else 2 for n in range(20)})
    api.rule("web", "noisy", "soft-anti-affinity")
    api.run("noisy", *(f"h{n}" for n in range(17)))
    found = numbers(api, f"{ONE}&workload=web&limit=4", version="1.101")
    assert found[:2] == [17, 18]
    assert any(number < 17 for number in found)


def test_a_host_that_is_too_hard_to_rank_leaves_its_place_to_others(make_sqlite_client):
    client = make_sqlite_client({"placement": {"max_search_steps": 2000}, "scheduler": {"candidate_order": "pack"}})
    amounts = [1000 + number**3 for number in range(14)]
    hard = client.provider("hard")
    for number in range(4):
        client.provider(f"device-{number}", {"VCPU": sum(amounts) // 4 + 1 + number % 2}, parent=hard)
    easy = {client.provider(f"easy-{number}", {"VCPU": 100_000}) for number in range(2)}
    query = "&".join(f"resources{number}=VCPU:{amount}" for number, amount in enumerate(amounts, 1))
    query += "&group_policy=none"

    assert set(client.search(f"{query}&limit=2", version="1.101")["provider_summaries"]) == easy
    # These answers would be wrong without that host.
    for rest in ("limit=2&order=pack", "limit=3"):
        refusal = client.get(f"/allocation_candidates?{query}&{rest}", version="1.101")
        assert error_of(refusal)["code"] == "placement.query.too_hard"
