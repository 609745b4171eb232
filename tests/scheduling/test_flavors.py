"""A trait that a flavor forbids names the workload, and the candidates carry it to the claim."""

import re

import pytest

from tests.scheduling.nova import Nova, trait_of, workload_key
from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import claim_body, succeeded, uuid_of

VM, MIGRATION, WEB = uuid_of("vm"), uuid_of("migration"), trait_of("WEB")


@pytest.fixture
def nova(api):
    api.create_custom("traits", [WEB])
    return Nova(api)


@pytest.mark.parametrize("forbidding", ["required", "root_required", "resources1=VCPU:1&required1"])
def test_the_claim_of_a_candidate_as_it_came_labels_the_consumer(api, nova, forbidding):
    api.provider("cell", {"VCPU": 8}, parent=api.provider("host"))
    api.rule("WEB", "WEB", "soft-anti-affinity", weight=1e-9)
    (candidate,) = api.search(f"{ONE}&{forbidding}=!{WEB}")["allocation_requests"]
    assert candidate["mappings"][workload_key("WEB")] == [uuid_of("host")]
    assert all(re.fullmatch("[a-zA-Z0-9_-]{0,64}", key) for key in candidate["mappings"])
    succeeded(api.put(f"/allocations/{VM}", claim_body({}) | candidate))
    assert nova.label_of(VM) == {"workload": "WEB", "from_flavor": True}


def test_other_searches_have_no_key_of_ours(api, nova):
    api.provider("host", {"VCPU": 8}, traits=[WEB, "CUSTOM_OTHER"])
    api.provider("plain", {"VCPU": 8})
    api.rule("WEB", "WEB", "soft-anti-affinity")
    for query in ("", "&workload=WEB", f"&required={WEB}", "&required=!CUSTOM_OTHER"):
        found = api.search(ONE + query)["allocation_requests"]
        assert found and all(list(one["mappings"]) == [""] for one in found)
    assert [list(one) for one in api.search(f"{ONE}&required=!{WEB}", version="1.33")["allocation_requests"]] == [
        ["allocations"]
    ]


@pytest.mark.parametrize(
    ("traits", "more"),
    [([WEB, trait_of("DB")], ""), ([trait_of("W" * 45)], ""), ([trait_of("_X")], ""), ([WEB], "&workload=web")],
)
def test_traits_that_name_no_single_workload_are_refused_by_name(api, traits, more):
    api.create_custom("traits", traits)
    query = f"{ONE}&required=!{traits[0]}&root_required=!{traits[-1]}{more}"
    detail = refusal(api.get(f"/allocation_candidates?{query}"), 400)["detail"]
    assert all(trait in detail for trait in traits)


def test_the_longest_name_and_the_largest_figures_are_keys_that_a_claim_takes(api, nova):
    name = "W" * 44
    api.hosts(a=8)
    api.rule(name, name, "soft-anti-affinity", "own", weight=1e-100 / 3, max_together=10**6)
    api.rule(name, "DB", "soft-anti-affinity", weight=1e6)
    api.run("DB", "a", "a")
    keys = nova.search(name)["a"]
    assert len(keys) == 3 and max(map(len, keys)) == 64
    succeeded(nova.claim(VM, "a", keys=keys))


def test_the_keys_give_the_standing_and_what_a_multi_create_must_count(api, nova):
    api.racks(east="ab", west="b")
    api.provider("c", {"VCPU": 8})
    api.rule("WEB", "DB", "soft-anti-affinity", "apart", weight=2.5)
    api.rule("WEB", "CACHE", "soft-affinity", "near")
    api.rule("WEB", "WEB", "soft-anti-affinity", "spread", scope="rack", max_together=2, weight=3)
    api.run("DB", "a")
    api.run("WEB", "a")
    api.run("CACHE", "a", "c")
    east, west = (sorted(map(uuid_of, ["east", "west"])).index(uuid_of(rack)) for rack in ("east", "west"))
    found = {host: {key.removeprefix("_butterfly_") for key in keys} for host, keys in nova.search("WEB").items()}
    assert found == {
        "a": {"workload_WEB", "standing_conflict_-1p5", f"peers_0_{east}_1_2_-3"},
        "b": {"workload_WEB", "standing_clean_0", f"peers_0_{east}_1_2_-3", f"peers_0_{west}_0_2_-3"},
        "c": {"workload_WEB", "standing_clean_1", "peers_0_h_0_2_-3"},
    }


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_short_list_has_the_one_clean_host_and_others_in_reserve(client_on, sqlite_url, api, nova, shuffle):
    crowded = [f"host {number}" for number in range(12)]
    api.hosts(**dict.fromkeys(crowded[:7], 64), clean=1, **dict.fromkeys(crowded[7:], 64))
    api.rule("WEB", "DB", "soft-anti-affinity")
    api.run("DB", *crowded)
    api.search = client_on(sqlite_url, {"placement": {"randomize_allocation_candidates": shuffle}}).search
    for limit in (1, 2, 5):
        hosts = list(nova.search("WEB", f"&limit={limit}"))
        assert "clean" in hosts and len(hosts) == limit
    api.run("DB", "clean")
    assert len(nova.search("WEB")) == 12


def test_a_resize_is_offered_its_own_host_which_the_claim_denies_to_any_other_server(api, nova):
    api.hosts(own=8, taken=8, free=8)
    api.rule("WEB", "WEB", "anti-affinity")
    api.run("WEB", "own", consumer=VM)
    api.run("WEB", "taken")
    assert set(nova.search("WEB")) == {"free"}
    nova.hand_over(VM, MIGRATION)
    keys = nova.search("WEB")
    assert set(keys) == {"own", "free"}
    refusal(nova.claim(uuid_of("other"), "own", keys=keys["own"]), 409, "affinity_violation")
    succeeded(nova.claim(VM, "own", keys=keys["own"]))
    assert set(nova.search("WEB")) == {"free"}


def test_with_a_member_in_every_rack_one_on_a_disabled_host_can_be_evacuated_within_its_own(api, nova):
    api.racks(east="ab", west="cd")
    api.rule("WEB", "WEB", "anti-affinity", scope="rack")
    api.run("WEB", "a", consumer=VM)
    api.set_traits(uuid_of("a"), ["COMPUTE_STATUS_DISABLED"])
    enabled = "&root_required=!COMPUTE_STATUS_DISABLED"
    assert set(nova.search("WEB", enabled)) == {"c", "d"}
    api.run("WEB", "c")
    assert set(nova.search("WEB", enabled)) == {"b"}
    refusal(nova.claim(uuid_of("other"), "b", keys=[workload_key("WEB")]), 409, "affinity_violation")
    succeeded(nova.claim(VM, "b", "a"))
