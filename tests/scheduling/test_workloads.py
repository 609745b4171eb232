"""A consumer keeps its workload, and so its rules, in the hands of clients that know of neither."""

import pytest

from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import succeeded, uuid_of

VM, MIGRATION, OTHER = uuid_of("vm"), uuid_of("migration"), uuid_of("other")
OWNER = {"project_id": "project", "user_id": "user"}


def held_on(*hosts):
    return {uuid_of(host): {"resources": {"VCPU": 1}} for host in hosts}


class Nova:
    """The writes that nova makes, at its microversions."""

    def __init__(self, api):
        self.api = api

    def body(self, consumer, allocations):
        generation = self.api.consumer(consumer).get("consumer_generation")
        return OWNER | {"allocations": allocations, "consumer_generation": generation}

    def claim(self, consumer, *hosts):
        return self.api.put(f"/allocations/{consumer}", self.body(consumer, held_on(*hosts)), version="1.36")

    def hand_over(self, giver, taker):
        held = self.api.consumer(giver)["allocations"]
        body = {giver: self.body(giver, {}), taker: self.body(taker, held)}
        succeeded(self.api.post("/allocations", body, version="1.28"))


@pytest.fixture
def nova(any_api):
    any_api.hosts(source=8, target=8, occupied=8)
    any_api.run("web", "source", consumer=VM)
    return Nova(any_api)


def test_rewrites_at_every_older_form_keep_the_workload(nova):
    api, path, target = nova.api, f"/allocations/{VM}", uuid_of("target")
    listed = {"allocations": [{"resource_provider": {"uuid": target}, "resources": {"VCPU": 1}}]}
    shape = {"resource_provider_generation": api.generation(target), "inventories": {"VCPU": {"total": 9}}}
    reshape = {"inventories": {target: shape}, "allocations": {VM: nova.body(VM, held_on("target"))}}
    writes = [
        lambda: api.post("/reshaper", reshape, version="1.30"),
        lambda: api.put(path, listed, version="1.0"),
        lambda: api.put(path, listed | OWNER, version="1.8"),
        lambda: api.put(path, OWNER | {"allocations": held_on("source")}, version="1.12"),
        lambda: api.post("/allocations", {VM: OWNER | {"allocations": held_on("target")}}, version="1.13"),
        lambda: api.put(path, api.read(path, version="1.39"), version="1.39"),
        lambda: api.put(path, api.read(path, version="1.39")),
        lambda: api.put(path, api.read(path)),
    ]
    for write in writes:
        succeeded(write())
        assert api.consumer(VM)["workload"] == "web"


def test_a_workload_ends_with_its_consumer_or_with_null(nova):
    nova.api.run(None, "source", consumer=VM, consumer_generation=1)
    assert nova.api.consumer(VM)["workload"] is None
    nova.api.run("web", "source", consumer=VM, consumer_generation=2)
    nova.api.release(VM)
    succeeded(nova.claim(VM, "source"))
    assert nova.api.consumer(VM)["workload"] is None


def test_a_move_carries_the_workload_and_obeys_its_rules(nova):
    api = nova.api
    api.rule("web", "web", "anti-affinity")
    api.run("web", "occupied")
    nova.hand_over(VM, MIGRATION)
    assert api.ranking(f"{ONE}&workload=web") == ["target"]
    refusal(nova.claim(VM, "occupied"), 409, "affinity_violation")
    succeeded(nova.claim(VM, "target"))
    assert api.ranking(f"{ONE}&workload=web") == []
    api.release(MIGRATION)
    assert api.consumer(VM)["workload"] == "web"
    assert api.ranking(f"{ONE}&workload=web") == ["source"]


@pytest.mark.parametrize("target", ["target", "source", None], ids=["moved", "resized in place", "unscheduled"])
def test_a_move_can_be_reverted(nova, target):
    api = nova.api
    api.rule("web", "web", "anti-affinity")
    nova.hand_over(VM, MIGRATION)
    if target:
        succeeded(nova.claim(VM, target))
    assert api.read("/affinity_rules/rule")["violating_hosts"] == 0
    nova.hand_over(MIGRATION, VM)
    assert api.consumer(VM)["workload"] == "web"
    assert api.ranking(f"{ONE}&workload=web") == ["target", "occupied"]


def test_a_migration_keeps_others_off_its_host_even_in_the_write_that_moves_its_instance(nova):
    nova.api.rule("web", "web", "anti-affinity")
    nova.api.run("web", "occupied", consumer=OTHER)
    nova.hand_over(VM, MIGRATION)
    both = {VM: nova.body(VM, held_on("target")), OTHER: nova.body(OTHER, held_on("source"))}
    refusal(nova.api.post("/allocations", both, version="1.28"), 409, "affinity_violation")


def test_only_the_sole_member_of_a_group_that_attracts_can_leave_its_host(nova):
    nova.api.rule("web", "web", "affinity")
    nova.hand_over(VM, MIGRATION)
    succeeded(nova.claim(VM, "target"))
    nova.api.release(MIGRATION)
    succeeded(nova.claim(VM, "target", "source"))  # an evacuation holds both for a while
    succeeded(nova.claim(VM, "source"))
    nova.api.run("web", "source")
    refusal(nova.claim(VM, "source", "target"), 409, "affinity_violation")
    nova.hand_over(VM, MIGRATION)
    refusal(nova.claim(VM, "target"), 409, "affinity_violation")
