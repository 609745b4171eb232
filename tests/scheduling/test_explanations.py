"""Each way for a search to come back empty, and the message that alone must tell what to change."""

import logging
import re

import pytest

from tests.scheduling.scheduler import ONE, Scheduler, refusal
from tests.support.client import uuid_of
from tests.support.service import Service, application

ZONE, STORAGE, NOWHERE, FLAT = map(uuid_of, ("zone", "storage", "nowhere", "flat"))
UNSHARED = "fail an earlier filter, or are not shared with these trees"
CONFLICT = "would pass this filter alone, so it conflicts with an earlier one"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Three trees: a flat host, a host of two cells, and the pool of the second."""
    with application(f"sqlite:///{tmp_path_factory.mktemp('fleet')}/placement.db") as app:
        api = Scheduler(app)
        memory = {"total": 8192, "min_unit": 512, "max_unit": 2048, "step_size": 256}
        stock = {"VCPU": 8, "MEMORY_MB": memory, "FPGA": 1, "CUSTOM_LICENCE": 2}
        api.provider("flat", stock, traits=["CUSTOM_OLD", "OWNER_NOVA"], aggregates=[ZONE])
        host = api.provider("numa", traits=["CUSTOM_NEW", "OWNER_NOVA"], aggregates=[STORAGE])
        for number in "01":
            cell = api.provider(f"cell{number}", {"VCPU": 4}, parent=host, traits=["HW_NUMA_ROOT"])
            api.provider(f"gpu{number}", {"VGPU": 3}, parent=cell, traits=["CUSTOM_FAST"])
        api.pool("pool", {"DISK_GB": 100}, [STORAGE], traits=["OWNER_NOVA"])
        api.claim(uuid_of("vm"), {FLAT: {"FPGA": 1}}, workload="db")
        api.rule("db", "noisy", "anti-affinity", "quiet")
        api.rule("db", "cache", "affinity", "near")
        api.rule("web", "web", "anti-affinity", "apart")
        api.rule("mpi", "mpi", "affinity", "together")
        yield api


def groups(count, resources):
    return "&".join(f"resources{n}={resources}" for n in range(1, count + 1))


EMPTY = {
    "absent": ("resources=PGPU:1", "3 lack PGPU:1 (no provider has an inventory of PGPU)"),
    "too much": ("resources=DISK_GB:101", "3 lack DISK_GB:101 (the most that one provider can give is 100)"),
    "full": (
        "resources=FPGA:1",
        "3 lack FPGA:1 (it is all used or reserved: the most that one provider can give is 0)",
    ),
    "max_unit": (
        "resources=MEMORY_MB:4096",
        "3 lack MEMORY_MB:4096 (there is room, but max_unit is 2048: the most that one provider can give is 2048)",
    ),
    "min_unit": (
        "resources=MEMORY_MB:256",
        "3 lack MEMORY_MB:256 (there is room, but min_unit is 512: ask for at least that)",
    ),
    "step_size": (
        "resources=MEMORY_MB:1000",
        "3 lack MEMORY_MB:1000 (there is room, but step_size is 256: ask for a multiple of it)",
    ),
    "nearest miss among what is left": (
        "resources=VCPU:5&root_required=!CUSTOM_OLD",
        "1 has CUSTOM_OLD, 2 lack VCPU:5 (the most that one provider can give is 4)",
    ),
    "a pool that is not linked": (
        "resources=CUSTOM_LICENCE:1,DISK_GB:1",
        f"2 lack CUSTOM_LICENCE:1, 1 lacks DISK_GB:1 (the providers that have DISK_GB {UNSHARED})",
    ),
    "a trait that none has": (
        f"{ONE}&required=in:HW_CPU_X86_SSE,HW_CPU_X86_AVX",
        "3 lack HW_CPU_X86_AVX or HW_CPU_X86_SSE (no provider has such a trait)",
    ),
    "traits that none has together": (
        f"{ONE}&required=CUSTOM_OLD,CUSTOM_NEW",
        f"2 lack CUSTOM_OLD, 1 lacks CUSTOM_NEW (1 {CONFLICT})",
    ),
    "a forbidden trait": (
        "resources=VGPU:1&required=!CUSTOM_FAST",
        "3 lack VGPU:1 (the providers that have VGPU are ruled out by required=!CUSTOM_FAST)",
    ),
    "a root's trait in required": (
        f"{ONE}&required=CUSTOM_NEW",
        "2 lack CUSTOM_NEW, 1 lacks the required traits on the providers that give the resources "
        "(ask for a root's trait with root_required, and another provider's with same_subtree)",
    ),
    "a child's trait in root_required": (
        f"{ONE}&root_required=HW_NUMA_ROOT",
        "3 lack HW_NUMA_ROOT (no root provider has such a trait, and root_required does not look at children)",
    ),
    "every root forbidden": (
        f"{ONE}&root_required=!OWNER_NOVA",
        "3 have OWNER_NOVA (that rules out every root provider)",
    ),
    "an empty aggregate": (
        f"{ONE}&member_of={NOWHERE}",
        f"3 are not in aggregate {NOWHERE} (no provider is a member)",
    ),
    "aggregates that do not meet": (
        f"{ONE}&member_of={STORAGE}&member_of={ZONE}",
        f"1 is not in aggregate {STORAGE}, 2 are not in aggregate {ZONE} (1 {CONFLICT})",
    ),
    "every aggregate forbidden": (
        f"{ONE}&member_of=!in:{ZONE},{STORAGE}",
        f"3 are in aggregate {' or '.join(sorted([ZONE, STORAGE]))} (that rules out every provider)",
    ),
    "an unknown tree": (
        f"{ONE}&in_tree={NOWHERE}",
        f"3 are not the tree of {NOWHERE} (no provider has that UUID)",
    ),
    "a group that no one provider meets": (
        "resources_a=VGPU:1,VCPU:1",
        "2 lack VGPU:1 for group _a, 1 lacks VCPU:1 for group _a "
        "(the providers that have VCPU are ruled out by resources_a=VGPU:1; "
        "one provider must meet all of a suffixed group)",
    ),
    "summed capacity": (
        groups(3, "VGPU:3"),
        "2 lack VGPU:3 for group 1, 1 lacks VGPU:9 for all groups at once "
        "(the most VGPU that one tree can give these groups is 6)",
    ),
    "summed past max_unit": (
        groups(2, "MEMORY_MB:2048") + "&group_policy=none",
        "2 lack MEMORY_MB:2048 for group 1, 1 lacks MEMORY_MB:4096 for all groups at once (there is room, "
        "but max_unit limits the sum: the most MEMORY_MB that one tree can give these groups is 2048)",
    ),
    "room in the wrong pieces": (
        groups(3, "VGPU:2") + "&group_policy=none",
        "2 lack VGPU:2 for group 1, 1 lacks VGPU:6 for all groups at once "
        "(the free amounts are in pieces that the groups do not fit: ask for smaller or fewer groups)",
    ),
    "isolate": (
        groups(3, "VCPU:1"),
        "1 lacks VCPU:1 for group 1, 2 cannot give each group its own provider under group_policy=isolate "
        "(3 providers are needed, and no tree has more than 2; group_policy=none lets groups share one)",
    ),
    "same_subtree": (
        groups(2, "VGPU:1") + "&same_subtree=1,2",
        "2 lack VGPU:1 for group 1, 1 cannot meet same_subtree=1,2 (the groups fit, but no provider of one is "
        "above or the same as those of the others; to ask for siblings, list a group for their parent too)",
    ),
    "anti-affinity": (
        "resources=VCPU:5&workload=noisy",
        "2 lack VCPU:5, 1 runs workload db against the anti-affinity rule quiet "
        "(there is room only where the rule forbids it: make room elsewhere, or make the rule soft)",
    ),
    "affinity": (
        "resources=VGPU:1&workload=cache",
        "2 lack VGPU:1, 1 does not run workload db against the affinity rule near "
        "(there is room only where the rule forbids it: make room elsewhere, or make the rule soft)",
    ),
}


@pytest.mark.parametrize(("query", "reasons"), EMPTY.values(), ids=EMPTY)
def test_an_empty_search_and_its_placement_say_what_to_change(fleet, query, reasons):
    answer = fleet.search(query)
    assert answer["allocation_requests"] == []
    assert answer["explanation"]["message"] == f"0 of 3 trees fit: {reasons}"
    request, _, workload = query.partition("&workload=")
    error = refusal(fleet.try_place(request, workload=workload or None), 409, "no_valid_host")
    assert (error["explanation"], error["fitted"]) == (answer["explanation"], 0)
    assert error["detail"] == f"No valid host: 0 of 3 trees fit: {reasons}."


@pytest.mark.parametrize(
    ("query", "workload", "fitted", "causes"),
    [
        ("resources=VCPU:4", None, 4, "2 run out of VCPU"),
        ("resources=VCPU:1,DISK_GB:40", None, 2, "1 runs out of DISK_GB"),
        ("resources=VGPU:2", None, 2, "1 has room left only in pieces that the request does not fit"),
        (ONE, "web", 2, "2 are closed to more by the anti-affinity rule apart"),
        (ONE, "mpi", 8, "1 runs out of VCPU, 1 is closed to more by the affinity rule together"),
    ],
)
def test_a_batch_that_is_too_big_says_how_many_fit_and_what_stops_the_rest(fleet, query, workload, fitted, causes):
    error = refusal(fleet.try_place(query, 9, workload=workload), 409, "no_valid_host")
    detail = f"only {fitted} of 9 consumers would fit: of the trees that can take one, {causes}"
    assert error["fitted"] == fitted
    assert error["explanation"]["steps"][-1] == {"filter": "consumers=9", "remaining": 0, "detail": detail}
    assert error["detail"].startswith(f"No valid host: {detail}. For the first consumer, ")


def test_an_empty_fleet_says_so(api):
    assert api.search(ONE)["explanation"]["message"] == "0 of 0 trees fit: there are no resource providers"
    assert "there are no resource providers" in refusal(api.try_place(), 409, "no_valid_host")["detail"]


@pytest.mark.parametrize(
    ("version", "query", "reason"),
    [
        ("1.10", "resources=VCPU:9", "3 lack VCPU:9 (the most that one provider can give is 8)"),
        (
            "1.28",
            "resources=VGPU:1,VCPU:1",
            "1 needs several providers of one tree (that takes microversion 1.29 or later)",
        ),
        (
            "1.39",
            f"resources1=VCPU:1&member_of1={STORAGE}",
            "before microversion 1.101, member_of1 ignores the root's aggregates)",
        ),
    ],
)
def test_old_versions_get_the_message_in_the_log(fleet, caplog, version, query, reason):
    with caplog.at_level(logging.INFO, "placement"):
        assert fleet.search(query, version=version) == {"allocation_requests": [], "provider_summaries": {}}
    (line,) = [line for line in caplog.messages if line.startswith("No allocation candidates: 0 of 3 trees fit")]
    assert line.endswith(reason)


def test_the_log_line_carries_the_request_id_and_the_callers_global_one(sqlite_url):
    boot = f"req-{uuid_of('boot')}"
    with Service(sqlite_url) as service:
        service.client.provider("host", {"VCPU": 8})
        path, headers = "/allocation_candidates?resources=VCPU:9", {"x-openstack-request-id": boot}
        own = service.client.get(path, version="1.36", headers=headers).headers["x-openstack-request-id"]
        log = service.log.read_text()
    assert re.search(rf"\[{boot} {own} .*No allocation candidates: 0 of 1 trees fit: 1 lacks VCPU:9", log), log


def test_in_tree_is_named_when_it_keeps_a_pool_out(sqlite_client):
    host = sqlite_client.provider("host", {"VCPU": 4}, aggregates=[STORAGE])
    sqlite_client.pool("pool", {"DISK_GB": 100}, [STORAGE])

    answer = sqlite_client.search(f"resources=VCPU:1,DISK_GB:1&in_tree={host}", version="1.101")

    assert answer["explanation"]["steps"][-1]["detail"] == (
        f"the providers that have DISK_GB are ruled out by in_tree={host}; "
        "to take it from a pool, ask for it in a suffixed group"
    )
