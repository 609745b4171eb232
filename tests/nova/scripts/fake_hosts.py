"""What the tests add to nova: a fake hypervisor with NUMA nodes and PCI devices, and a way to force a race."""

import json
import threading
from typing import ClassVar

from nova import exception, objects
from nova.scheduler import filters
from nova.virt import fake

DEVICE = {"vendor_id": "8086", "product_id": "1520"}
PINNABLE_CPUS = 4


class Hypervisor(fake.FakeDriver):
    """A server whose metadata names a host in `fail_on` cannot be built there."""

    sizes: ClassVar = {}

    def __init__(self, virtapi, host):
        size = self.sizes[host]
        self.vcpus, self.memory_mb, self.local_gb = 8 * size, 16_384 * size, 100 * size
        super().__init__(virtapi)

    def spawn(self, context, instance, *arguments, **options):
        if instance.vm_state == "building" and instance.metadata.get("fail_on") == self._host:
            raise exception.ComputeResourcesUnavailable(reason="the test said so")
        super().spawn(context, instance, *arguments, **options)

    def post_live_migration(self, context, instance, *_, **__):
        del self.instances[instance.uuid]  # or the server could not be evacuated back here

    def get_available_resource(self, nodename):
        return super().get_available_resource(nodename) | {
            "disk_available_least": None,
            "numa_topology": objects.NUMATopology(cells=[self._numa_node(0), self._numa_node(1)])._to_json(),
            "pci_passthrough_devices": json.dumps([_device(0), _device(1)]),
        }

    def update_provider_tree(self, provider_tree, nodename, allocations=None):
        super().update_provider_tree(provider_tree, nodename, allocations)
        pinnable = {"total": PINNABLE_CPUS, "min_unit": 1, "max_unit": PINNABLE_CPUS, "step_size": 1}
        stock = provider_tree.data(nodename).inventory | {"PCPU": pinnable | {"allocation_ratio": 1.0, "reserved": 0}}
        provider_tree.update_inventory(nodename, stock)

    def _numa_node(self, number):
        shared = set(range(number, self.vcpus, 2))
        pinnable = set(range(self.vcpus + number, self.vcpus + PINNABLE_CPUS, 2))
        return objects.NUMACell(
            id=number,
            socket=number,
            cpuset=shared,
            pcpuset=pinnable,
            pinned_cpus=set(),
            siblings=[{cpu} for cpu in shared | pinnable],
            memory=self.memory_mb // 2,
            mempages=[objects.NUMAPagesTopology(size_kb=4, total=self.memory_mb * 128, used=0, reserved=0)],
            cpu_usage=0,
            memory_usage=0,
        )


def _device(number):
    address = f"0000:8{number}:00.0"
    return DEVICE | {"address": address, "dev_type": "type-PCI", "numa_node": number, "label": "accelerator"}


class RaceFilter(filters.BaseHostFilter):
    """Holds each request with the hint `racers=N` until N have read their hosts, so that none sees another's choice."""

    run_filter_once_per_request = True
    _barriers: ClassVar = {}

    def filter_all(self, hosts, spec):
        if racers := int(spec.get_scheduler_hint("racers", 0)):
            self._barriers.setdefault(racers, threading.Barrier(racers)).wait(timeout=50)
        return hosts
