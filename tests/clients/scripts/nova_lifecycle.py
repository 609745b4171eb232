"""A host and a server, from first report to deletion, through nova's own client. Takes nova's options."""

import copy
import sys
from unittest import TestCase
from uuid import uuid4

from nova import config, context, exception, objects
from nova.scheduler import utils
from nova.scheduler.client import report

HOST, GPU, POOL, ZONE, SERVER, MIGRATION = (str(uuid4()) for _ in range(6))
PROJECT, USER = "nova-project", "nova-user"
raises = TestCase().assertRaises

objects.register_all()
config.parse_args(sys.argv, configure_db=False, init_rpc=False)
admin = context.get_admin_context()
compute, scheduler = report.SchedulerReportClient(), report.SchedulerReportClient()


def inventory(total, ratio=1.0):
    fields = {"reserved": 0, "min_unit": 1, "max_unit": total, "step_size": 1}
    return {"total": total, "allocation_ratio": ratio, **fields}


def tree_of(client):
    return client.get_provider_tree_and_ensure_root(admin, HOST, name="nova-host")


def held_by(consumer):
    allocations = scheduler.get_allocs_for_consumer(admin, consumer)["allocations"]
    return {provider: entry["resources"] for provider, entry in allocations.items()}


def candidates():
    device = objects.RequestGroup(resources={"CUSTOM_GPU": 2}, requester_id=f"{SERVER}-0", aggregates=[[ZONE]])
    spec = objects.RequestSpec(
        flavor=objects.Flavor(vcpus=2, memory_mb=512, root_gb=10, ephemeral_gb=0, swap=0, extra_specs={}),
        is_bfv=False,
        requested_resources=[device],
        request_level_params=objects.RequestLevelParams(
            root_required={"CUSTOM_NOVA"}, root_forbidden={"COMPUTE_STATUS_DISABLED"}
        ),
    )
    return scheduler.get_allocation_candidates(admin, utils.ResourceRequest.from_request_spec(spec))


def report_a_tree():
    storage = report.SchedulerReportClient()
    tree = storage.get_provider_tree_and_ensure_root(admin, POOL, name="nova-pool")
    tree.update_inventory(POOL, {"DISK_GB": inventory(100)})
    tree.update_traits(POOL, ["MISC_SHARES_VIA_AGGREGATE"])
    storage.update_from_provider_tree(admin, tree)
    storage.aggregate_add_host(admin, ZONE, host_name="nova-pool")

    tree = tree_of(compute)
    stock = {"VCPU": inventory(8, 1.1), "MEMORY_MB": inventory(4096), "CUSTOM_GPU": inventory(2)}
    tree.update_inventory(HOST, stock)
    tree.update_traits(HOST, ["CUSTOM_NOVA", "HW_CPU_X86_AVX"])
    tree.update_aggregates(HOST, [ZONE])
    compute.update_from_provider_tree(admin, tree)

    after_restart = tree_of(report.SchedulerReportClient())
    assert after_restart.data(HOST) == tree_of(compute).data(HOST)
    assert not after_restart.has_inventory_changed(HOST, stock)
    assert after_restart.exists(POOL)


def create_a_provider_twice():
    assert compute._create_resource_provider(admin, HOST, "nova-host")["uuid"] == HOST
    with raises(exception.ResourceProviderCreationFailed):
        compute._create_resource_provider(admin, str(uuid4()), "nova-host")


def search_and_claim():
    (candidate,), summaries, version = candidates()
    assert set(summaries) == {HOST, POOL}
    assert candidate["mappings"][f"{SERVER}-0"] == [HOST]
    assert scheduler.claim_resources(admin, SERVER, candidate, PROJECT, USER, version)
    assert held_by(SERVER) == {HOST: {"VCPU": 2, "MEMORY_MB": 512, "CUSTOM_GPU": 2}, POOL: {"DISK_GB": 10}}
    assert scheduler.get_usages_counts_for_quota(admin, PROJECT, USER)["user"] == {"cores": 2, "ram": 512}

    assert scheduler.claim_resources(admin, str(uuid4()), candidate, PROJECT, USER, version) is False
    assert candidates()[:2] == ([], {})


def write_from_stale_views():
    with raises(exception.AllocationUpdateFailed):
        stale = scheduler.get_allocs_for_consumer(admin, SERVER) | {"consumer_generation": 0}
        scheduler.put_allocations(admin, SERVER, stale)
    tree = tree_of(compute)
    tree.update_inventory(HOST, {"VCPU": inventory(8)})
    with raises(exception.ResourceProviderUpdateConflict):  # the claim came after compute's last read
        compute.update_from_provider_tree(admin, tree)
    tree = tree_of(compute)
    tree.update_inventory(HOST, {"VCPU": inventory(8)})
    with raises(exception.InventoryInUse):
        compute.update_from_provider_tree(admin, tree)


def move():
    before = held_by(SERVER)
    assert scheduler.move_allocations(admin, SERVER, MIGRATION)
    assert (held_by(SERVER), held_by(MIGRATION)) == ({}, before)
    assert scheduler.move_allocations(admin, MIGRATION, SERVER)
    assert (held_by(SERVER), held_by(MIGRATION)) == (before, {})


def reshape():
    compute.clear_provider_cache()
    tree = tree_of(compute)
    stock = copy.deepcopy(tree.data(HOST).inventory)
    tree.new_child("nova-gpu", HOST, uuid=GPU)
    tree.update_inventory(GPU, {"CUSTOM_GPU": stock.pop("CUSTOM_GPU")})
    tree.update_inventory(HOST, stock)
    claims = compute.get_allocations_for_provider_tree(admin, "nova-host")
    held = claims[SERVER]["allocations"]
    held[GPU] = {"resources": {"CUSTOM_GPU": held[HOST]["resources"].pop("CUSTOM_GPU")}}
    compute.update_from_provider_tree(admin, tree, allocations=claims)
    assert held_by(SERVER) == {
        HOST: {"VCPU": 2, "MEMORY_MB": 512},
        GPU: {"CUSTOM_GPU": 2},
        POOL: {"DISK_GB": 10},
    }


def delete():
    with raises(exception.ResourceProviderInUse):
        compute._delete_provider(GPU)
    assert compute.delete_allocation_for_instance(admin, SERVER)
    assert compute.delete_allocation_for_instance(admin, SERVER, force=True) is False
    compute.delete_resource_provider(
        admin, objects.ComputeNode(uuid=HOST, host="host", hypervisor_hostname="nova-host")
    )
    assert compute.get_providers_in_tree(admin, HOST) == []


for step in (
    report_a_tree,
    create_a_provider_twice,
    search_and_claim,
    write_from_stale_views,
    move,
    reshape,
    delete,
):
    step()
