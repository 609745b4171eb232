"""Hosts of six sizes, from empty to nearly full. No size is the largest in every class."""

from collections import Counter

from benchmarks.fleets import Fleet
from placement.objects.inventory import InventorySpec

RESERVED_MB = 4096
CPU_RATIO = 4.0
# Cores, GB of memory and GB of disk.
_SIZES = [(32, 128, 900), (48, 384, 1800), (64, 256, 3600), (64, 512, 1800), (96, 768, 3600), (128, 512, 7200)]
FLAVORS = [
    {"VCPU": cores, "MEMORY_MB": 1024 * memory, "DISK_GB": disk}
    for cores, memory, disk in [(1, 2, 20), (2, 8, 40), (4, 8, 80), (8, 32, 160), (16, 32, 100), (8, 64, 400)]
]


def mixed_fleet(size, seed):
    return Fleet("mixed", size, _equip, seed=seed)


def used_on(host):
    return sum((Counter(consumer.amounts[host.root.uuid]) for consumer in host.consumers), Counter())


def _equip(_fleet, _number, host):
    cores, memory, disk = host.random.choice(_SIZES)
    host.root.traits.append("OWNER_NOVA")
    host.root.inventories = {
        "VCPU": InventorySpec(cores, max_unit=cores, allocation_ratio=CPU_RATIO),
        "MEMORY_MB": InventorySpec(1024 * memory, reserved=RESERVED_MB, max_unit=1024 * memory),
        "DISK_GB": InventorySpec(disk, max_unit=disk),
    }
    share = host.random.uniform(0, 0.95)
    room = {
        "VCPU": share * cores * CPU_RATIO,
        "MEMORY_MB": share * (1024 * memory - RESERVED_MB),
        "DISK_GB": share * disk,
    }
    while True:
        flavor = host.random.choice(FLAVORS)
        room = {name: left - flavor[name] for name, left in room.items()}
        if min(room.values()) < 0:
            return
        host.add_consumer(flavor)
