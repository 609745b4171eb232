"""GET /headroom and POST /drain_plans, case by case, and their commands."""

import json

import pytest

from placement.objects.scheduling.layouts import packing
from placement.services import drain
from tests.operations.conftest import manage  # noqa: F401 - a fixture
from tests.operations.test_terminal import words
from tests.scheduling.scheduler import refusal
from tests.support.client import amounts_of, claim_body, succeeded, uuid_of

ZONE, RACK, STORAGE, VM = map(uuid_of, ["zone", "rack", "storage", "vm"])
DISABLED = "COMPUTE_STATUS_DISABLED"


def counted(api, query):
    answer = api.headroom(query)
    assert answer["exact"]
    return answer["count"], answer["hosts"]


def test_headroom_follows_claims_and_says_what_runs_out(any_api):
    api = any_api
    a = api.provider("a", {"VCPU": 16, "MEMORY_MB": 4096})
    api.provider("b", {"VCPU": {"total": 4, "allocation_ratio": 1.5}, "MEMORY_MB": 65536})
    api.provider("c", {"VCPU": 4, "MEMORY_MB": 2048})
    query = "resources=VCPU:2,MEMORY_MB:1024"
    assert counted(api, query) == (4 + 3 + 2, 3)
    message = api.headroom(query)["explanation"]["message"]
    assert "1 runs out of MEMORY_MB," in message
    assert "1 runs out of VCPU," in message
    assert "1 runs out of MEMORY_MB and VCPU" in message
    api.claim(VM, {a: {"MEMORY_MB": 3500}})
    assert counted(api, query) == (5, 2)
    assert counted(api, "resources=VCPU:17") == (0, 0)
    assert "17" in api.headroom("resources=VCPU:17")["explanation"]["message"]


@pytest.mark.parametrize(
    ("units", "query", "count"),
    [
        ({"min_unit": 4}, "resources=VCPU:2", 0),
        ({"step_size": 3}, "resources=VCPU:2", 0),
        ({"step_size": 2}, "resources=VCPU:2", 8),
        ({"max_unit": 3}, "resources=VCPU:2", 8),
        ({"max_unit": 3}, "resources=VCPU:2&resources1=VCPU:2", 0),
        ({}, "resources=VCPU:2&resources1=VCPU:2", 4),
        ({}, "resources1=VCPU:2&resources2=VCPU:2", 0),
        ({}, "resources=VCPU:2&required=HW_CPU_X86_AVX", 0),
        ({"allocation_ratio": 1e17}, "resources=VCPU:3", 16 * 10**17 // 3),
    ],
)
def test_a_flat_host_is_counted_by_the_rule_for_fitting(api, units, query, count):
    api.provider("host", {"VCPU": {"total": 16} | units})
    assert counted(api, query) == (count, int(count > 0))


def test_headroom_has_no_cap_and_counts_a_pool_once(any_api):
    any_api.pool("pool", {"DISK_GB": 50_000}, [STORAGE])
    for name in "abc":
        any_api.provider(name, {"VCPU": 20_000}, aggregates=[STORAGE])
    assert counted(any_api, "resources=VCPU:1") == (60_000, 3)
    assert counted(any_api, "resources=VCPU:1,DISK_GB:1") == (50_000, 3)
    assert counted(any_api, "resources=DISK_GB:10") == (5_000, 1)


def test_both_questions_leave_out_disabled_hosts_unless_asked(api):
    off, (on,) = api.provider("off", {"VCPU": 8}, traits=[DISABLED]), api.hosts(on=2)
    assert counted(api, "resources=VCPU:1") == (2, 1)
    assert counted(api, f"resources=VCPU:1&in_tree={off}") == (8, 1)
    assert counted(api, f"resources=VCPU:1&root_required={DISABLED}") == (8, 1)
    api.claim(VM, {on: {"VCPU": 1}})
    assert api.drain_plan(hosts=[on])["unplaced"] == [VM]
    assert api.drain_plan(hosts=[on], to=f"in_tree={off}")["fits"]
    assert api.drain_plan(hosts=[on], to=f"root_required={DISABLED}")["fits"]
    api.claim(uuid_of("other"), {off: {"VCPU": 1}})
    assert api.drain_plan(hosts=[off])["fits"]


def test_past_the_limit_on_work_nothing_is_called_exact(api, monkeypatch):
    host = api.provider("host")
    for number in range(3):
        api.provider(f"gpu{number}", {"VGPU": 2}, parent=host)
    api.version, query = "1.102", "resources1=VGPU:1&resources2=VGPU:1"
    monkeypatch.setattr(packing, "MOST_RUNS", 0)
    answer = api.headroom(query)
    assert (answer["count"], answer["exact"]) == (2, False)
    assert "at least 2" in answer["explanation"]["message"]
    error = refusal(api.try_place(query, 3, order="pack"), 409, "no_valid_host")
    assert (error["fitted"], error["exact"]) == (2, False)
    assert "was found" in error["detail"]
    assert "would fit" not in error["detail"]


def test_a_rack_is_drained_onto_the_hosts_that_pass_the_filters(any_api):
    api = any_api
    pool = api.pool("pool", {"DISK_GB": 10}, [STORAGE, RACK])
    old = [api.provider(name, {"VCPU": 8}, aggregates=[RACK]) for name in "ab"]
    api.provider("unlinked", {"VCPU": 64}, aggregates=[ZONE])
    api.provider("elsewhere", {"VCPU": 64}, aggregates=[STORAGE])
    new = api.provider("new", {"VCPU": 8, "DISK_GB": 100}, aggregates=[ZONE, STORAGE])
    for host in old:
        api.claim(uuid_of(host), {host: {"VCPU": 4}, pool: {"DISK_GB": 5}})
    api.claim(VM, {new: {"DISK_GB": 1}})
    plan = api.drain_plan(member_of=RACK.upper(), to=f"member_of={ZONE}")
    assert (plan["fits"], plan["unplaced"], api.usages(new)["VCPU"]) == (True, [], 0)
    assert list(map(amounts_of, plan["moves"].values())) == [{new: {"VCPU": 4}, pool: {"DISK_GB": 5}}] * 2
    api.carry_out(plan)
    assert api.drain_plan(member_of=RACK) == {"fits": True, "exact": True, "moves": {}, "unplaced": []}


def with_nics(api, name, *traits):
    host = api.provider(name, {"VCPU": 8}, traits=[f"CUSTOM_{name.upper()}"])
    nics = [api.provider(f"{name}{n}", {"SRIOV_NET_VF": 4}, parent=host, traits=own) for n, own in enumerate(traits)]
    return host, *nics


def test_a_device_moves_to_one_with_the_same_traits(any_api):
    api, one = any_api, {"SRIOV_NET_VF": 1}
    old, *nics = with_nics(api, "old", ["CUSTOM_RED"], [])
    api.claim(VM, {old: {"VCPU": 1}} | dict.fromkeys(nics, one))
    with_nics(api, "wrong", ["CUSTOM_BLUE"], ["CUSTOM_RED"], ["CUSTOM_RED", "CUSTOM_BLUE"])
    assert api.drain_plan(hosts=[old])["unplaced"] == [VM]
    new, _, *right = with_nics(api, "new", ["CUSTOM_BLUE"], [], ["CUSTOM_RED"])
    assert amounts_of(api.drain_plan(hosts=[old])["moves"][VM]) == {new: {"VCPU": 1}} | dict.fromkeys(right, one)


def test_two_devices_share_one_only_if_they_must(api):
    old, *nics = with_nics(api, "old", [], [])
    api.claim(VM, {nic: {"SRIOV_NET_VF": 1} for nic in nics})
    _, only = with_nics(api, "narrow", [])
    assert amounts_of(api.drain_plan(hosts=[old])["moves"][VM]) == {only: {"SRIOV_NET_VF": 2}}
    _, *pair = with_nics(api, "wide", [], [])
    api.claim(uuid_of("other"), {nic: {"SRIOV_NET_VF": 3} for nic in pair})
    assert sorted(api.drain_plan(hosts=[old])["moves"][VM]["allocations"]) == sorted(pair)


def test_a_consumer_on_two_hosts_keeps_the_one_that_is_not_drained(api):
    old, second, new = api.hosts(old=8, second=64, new=4)
    api.claim(VM, {old: {"VCPU": 2}, second: {"VCPU": 2}})
    plan = api.drain_plan(hosts=[old])
    assert amounts_of(plan["moves"][VM]) == {new: {"VCPU": 2}, second: {"VCPU": 2}}
    api.carry_out(plan)


def test_a_plan_packs_when_spreading_would_leave_one_out(api):
    old, *_ = api.hosts(old=64, a=12, b=12)
    for size in (6, 6, 4, 4, 4):
        api.run(None, "old", vcpus=size)
    plan = api.drain_plan(hosts=[old])
    assert plan["fits"]
    api.carry_out(plan)


def test_those_left_behind_still_count_for_the_rules(api):
    old, *_ = api.hosts(old=8, a=2, b=2)
    api.rule("web", "web", "affinity")
    api.run("web", "old", "old", "old")
    api.run(None, "old")
    plan = api.drain_plan(hosts=[old])
    assert (plan["fits"], plan["exact"], len(plan["moves"]), len(plan["unplaced"])) == (False, True, 1, 3)
    api.carry_out(plan)


def test_a_cap_holds_in_each_aggregate_of_a_host_that_is_in_two(api):
    api.version = "1.102"
    for name, size, areas in [("both", 64, [RACK, ZONE]), ("left", 8, [RACK]), ("right", 8, [ZONE]), ("alone", 8, [])]:
        api.provider(name, {"VCPU": size}, aggregates=areas)
    succeeded(api.put("/scopes/rack", {"aggregates": [RACK, ZONE]}))
    api.rule("db", "db", "anti-affinity", scope="rack", max_together=2)
    assert counted(api, "resources=VCPU:1&workload=db") == (6, 4)
    assert sorted(api.place("resources=VCPU:1", 6, workload="db")) == sorted(["alone", "left", "right"] * 2)


@pytest.mark.parametrize("policy", ["affinity", "anti-affinity"])
@pytest.mark.parametrize("drained", ["old", "new", "old new"])
def test_a_server_that_is_being_moved_gets_a_plan_that_is_granted(api, policy, drained):
    old, new, *_ = api.hosts(old=8, new=8, third=8, fourth=8)
    api.rule("web", "web", policy)
    api.run("web", "old", consumer=VM)
    handover = {uuid_of("migration"): claim_body({old: {"VCPU": 1}}), VM: claim_body({}, consumer_generation=1)}
    succeeded(api.post("/allocations", handover))
    api.claim(VM, {new: {"VCPU": 1}})
    plan = api.drain_plan(hosts=list(map(uuid_of, drained.split())))
    assert len(plan["moves"]) == len(drained.split())
    api.carry_out(plan)


def test_a_drain_past_the_limit_is_refused(api, monkeypatch):
    (old,) = api.hosts(old=8)
    api.run(None, "old", "old", "old")
    monkeypatch.setattr(drain, "MOST_CONSUMERS", 2)
    assert "the limit is 2" in refusal(api.post("/drain_plans", {"hosts": [old]}, version="1.102"), 400)["detail"]


def test_the_commands_answer_as_the_api_does(api, sqlite_url, manage):  # noqa: F811
    old, new = api.provider("old [one]", {"VCPU": 8}, aggregates=[RACK]), api.provider("new", {"VCPU": 5})
    small, large = api.claim(VM, {old: {"VCPU": 1}}), api.claim(uuid_of("large"), {old: {"VCPU": 6}})

    status, output, _ = manage(sqlite_url, "headroom", "resources=VCPU:2&in_tree=new", "--json")
    assert (status, json.loads(output)) == (0, api.headroom(f"resources=VCPU:2&in_tree={new}"))
    assert manage(sqlite_url, "headroom", "/allocation_candidates?limit=1&resources=VCPU:1")[1].startswith(
        "Room for 6 more."
    )

    status, output, _ = manage(sqlite_url, "drain", "--member-of", RACK, "--to", "in_tree=new", "--json")
    assert (status, json.loads(output)) == (3, api.drain_plan(hosts=[old]))
    status, output, _ = manage(sqlite_url, "drain", "old [one]")
    assert words(output)[1:3] == [f"{small} old [one] new VCPU:1", f"{large} old [one] nowhere VCPU:6"]
    assert "leaves 1 of 2" in output
    api.release(large)
    assert manage(sqlite_url, "drain", old)[0] == 0

    for arguments, says in [
        (["drain"], "Name the hosts"),
        (["drain", "nobody"], "'nobody'"),
        (["drain", "--member-of", "rack"], "UUID"),
        (["drain", "--member-of", ZONE], "No host"),
        (["drain", "--member-of", ZONE, "--member-of", RACK], f"No host is in the aggregate {ZONE}"),
        (["headroom", "resources=VCPU:1&in_tree=%00"], "not UTF-8 text"),
        (["drain", "new", "--to", "resources=VCPU:1"], "'resources' was unexpected"),
        (["headroom", "resources=CUSTOM_NONE:1"], "CUSTOM_NONE"),
    ]:
        status, output, errors = manage(sqlite_url, *arguments)
        assert (status, output, errors.count("\n")) == (1, "", 1)
        assert says in errors


def test_every_repeat_of_a_drains_options_counts(api, sqlite_url, manage):  # noqa: F811
    for name, aggregate in {"in rack": RACK, "in zone": ZONE}.items():
        api.claim(uuid_of(f"on {name}"), {api.provider(name, {"VCPU": 8}, aggregates=[aggregate]): {"VCPU": 1}})
    api.provider("spare", {"VCPU": 8}, aggregates=[STORAGE])
    both = "drain", "--member-of", RACK, "--member-of", ZONE, "--json"

    moves = json.loads(manage(sqlite_url, *both)[1])["moves"]
    assert [move["root_provider_uuid"] for move in moves.values()] == [uuid_of("spare")] * 2
    assert manage(sqlite_url, *both, "--to", f"member_of=!{STORAGE}", "--to", "in_tree=spare")[0] == 3
