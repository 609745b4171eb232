"""Seeded fleets. A host is worked out from its number alone, so no fleet has to be kept in memory."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

from placement.objects.inventory import InventorySpec
from placement.objects.names import POOL_TRAIT, STANDARD_TRAITS
from tests.support.client import uuid_of

DISABLED = "COMPUTE_STATUS_DISABLED"
RARE_TRAIT = "CUSTOM_RARE"
PROJECTS = 200
ZONES = 3
HOSTS_PER_CELL = 200

_HOST_TRAITS = [
    trait for trait in STANDARD_TRAITS if trait.startswith(("COMPUTE_", "HW_CPU_X86_")) and trait != DISABLED
]
_COMMON_TRAITS, _VARIED_TRAITS = _HOST_TRAITS[:40], _HOST_TRAITS[40:70]
_FLAVOURS = [{"VCPU": cores, "MEMORY_MB": 2048 * cores, "DISK_GB": 10 * cores} for cores in (1, 1, 2, 2, 4, 8)]
_SMALL_CLAIM = {"VCPU": 1, "MEMORY_MB": 512, "DISK_GB": 1}
_VCPU = InventorySpec(64, max_unit=64, allocation_ratio=4.0)
_MEMORY = InventorySpec(524_288, reserved=4096, max_unit=524_288)
_DISK = InventorySpec(3600, max_unit=3600)


def zone(number):
    return uuid_of(f"zone-{number}")


def cell(host_number):
    return uuid_of(f"cell-{host_number // HOSTS_PER_CELL}")


def project(number):
    return uuid_of(f"project-{number}")


def random_uuid(random):
    return str(uuid.UUID(int=random.getrandbits(128), version=4))


@dataclass
class Provider:
    name: str
    inventories: dict[str, InventorySpec]
    traits: list[str] = field(default_factory=list)
    aggregates: list[str] = field(default_factory=list)
    parent: "Provider | None" = None

    @cached_property
    def uuid(self):
        return uuid_of(self.name)


@dataclass
class Consumer:
    uuid: str
    project: int
    amounts: dict[str, dict[str, int]]  # by provider UUID, then class


@dataclass
class Host:
    """`givers` names the provider of each of an instance's classes."""

    random: Random
    providers: list[Provider]
    givers: dict[str, Provider]
    consumers: list[Consumer] = field(default_factory=list)
    has_room: bool = True

    @property
    def root(self):
        return self.providers[0]

    @property
    def small_claim(self):
        return self.spread(_SMALL_CLAIM)

    def spread(self, flavour, **other_givers):
        amounts = {}
        for name, amount in flavour.items():
            amounts.setdefault((self.givers | other_givers)[name].uuid, {})[name] = amount
        return amounts

    def add_child(self, name, inventories, traits=(), parent=None):
        child = Provider(f"{self.root.name}-{name}", inventories, list(traits), parent=parent or self.root)
        self.providers.append(child)
        return child

    def add_consumer(self, flavour, **other_givers):
        amounts = self.spread(flavour, **other_givers)
        self.consumers.append(Consumer(random_uuid(self.random), self.random.randrange(PROJECTS), amounts))

    def add_instances(self, most=30, **other_givers):
        for _ in range(self.random.randint(0, most)):
            self.add_consumer(self.random.choice(_FLAVOURS), **other_givers)


@dataclass(frozen=True)
class Fleet:
    name: str
    size: int
    equip: Callable[["Fleet", int, Host], None]
    hosts_per_pool: int = 0
    seed: int = 0

    def scaled(self, scale, seed):
        return replace(self, size=max(round(self.size * scale), 4), seed=seed)

    def root_uuid(self, number):
        return uuid_of(_host_name(number))

    def host(self, number):
        random = Random(f"{self.seed}-{number}")
        traits = [*_COMMON_TRAITS, *random.sample(_VARIED_TRAITS, random.randint(8, 12))]
        # The first host is always one that searches may name.
        traits += [DISABLED] if random.random() < 0.02 and number else []
        traits += [RARE_TRAIT] if random.random() < 0.01 or not number else []
        aggregates = [zone(random.randrange(ZONES)), cell(number)]
        inventories = {"VCPU": _VCPU, "MEMORY_MB": _MEMORY, "DISK_GB": _DISK}
        root = Provider(_host_name(number), inventories, traits, aggregates)
        host = Host(random, [root], dict.fromkeys(inventories, root))
        self.equip(self, number, host)
        return host

    def pool_of(self, host_number):
        name = f"pool-{host_number // self.hosts_per_pool}"
        disk = InventorySpec(_DISK.total * self.hosts_per_pool)
        return Provider(name, {"DISK_GB": disk}, [POOL_TRAIT], [uuid_of(f"{name}-users")])

    def pools(self):
        firsts = range(0, self.size, self.hosts_per_pool) if self.hosts_per_pool else ()
        return [self.pool_of(number) for number in firsts]


def _host_name(number):
    return f"host-{number:06}"


def node_class(number):
    return f"CUSTOM_NODE_{number}"


def _flat(fleet, number, host):
    host.add_instances()


def _shared(fleet, number, host):
    del host.root.inventories["DISK_GB"]
    pool = host.givers["DISK_GB"] = fleet.pool_of(number)
    host.root.aggregates += pool.aggregates
    host.add_instances()


def _nested(fleet, number, host):
    host.root.inventories = {"DISK_GB": _DISK}
    half = {"VCPU": InventorySpec(32, max_unit=32, allocation_ratio=4.0), "MEMORY_MB": InventorySpec(262_144)}
    nic = {"SRIOV_NET_VF": InventorySpec(16), "NET_BW_EGR_KILOBIT_PER_SEC": InventorySpec(25_000_000)}
    for side in range(2):
        node = host.add_child(f"numa{side}", half, ["HW_NUMA_ROOT"])
        for physnet in "AB":
            host.add_child(f"numa{side}-nic{physnet}", nic, [f"CUSTOM_PHYSNET_{physnet}"], parent=node)
        host.givers |= dict.fromkeys(half, node)
        host.add_instances(most=15)


def _with_devices(devices, most_taken):
    def equip(fleet, number, host):
        gpus = [host.add_child(f"gpu{slot}", {"PGPU": InventorySpec(1)}) for slot in range(devices)]
        for gpu in host.random.sample(gpus, host.random.randint(0, most_taken) if number else 0):
            host.add_consumer(_FLAVOURS[-1] | {"PGPU": 1}, PGPU=gpu)

    return equip


def _nearly_full(fleet, number, host):
    host.has_room = host.random.random() >= 0.95 or not number
    if host.has_room:
        host.add_instances()
    else:
        for _ in range(16):
            host.add_consumer({"VCPU": 16, "MEMORY_MB": 16_384, "DISK_GB": 100})


def _bare_metal(fleet, number, host):
    host.root.inventories[node_class(number)] = InventorySpec(1)


def _empty_on_pool(fleet, number, host):
    """Empty hosts on one pool, which is all that their claims contend for."""
    _shared(fleet, number, host)
    host.consumers.clear()


FLEETS = {
    fleet.name: fleet
    for fleet in (
        Fleet("flat", 10_000, _flat),
        Fleet("small", 1000, _flat),
        Fleet("shared", 1000, _shared, hosts_per_pool=100),
        Fleet("nested", 1000, _nested),
        Fleet("wide", 100, _with_devices(8, most_taken=3)),
        Fleet("contended", 100, _empty_on_pool, hosts_per_pool=100),
        Fleet("full", 10_000, _nearly_full),
        Fleet("onepool", 10_000, _shared, hosts_per_pool=10_000),
        Fleet("devices", 4, _with_devices(500, most_taken=20)),
        Fleet("baremetal", 10_000, _bare_metal),
        Fleet("huge", 100_000, _flat),
        Fleet("numa", 10_000, _nested),
        Fleet("hugenuma", 100_000, _nested),
    )
}
