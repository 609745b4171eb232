"""A small fleet to try the service on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import inventories, labels, providers
from placement.db.records.catalog import TRAITS
from placement.objects.inventory import InventorySpec
from placement.objects.names import POOL_TRAIT

_STORAGE = "aaaaaaaa-0000-4000-8000-000000000001"
_ZONE = "aaaaaaaa-0000-4000-8000-000000000002"
FIRST_HOST = "00000000-0000-4000-8000-000000000001"


class _Node(NamedTuple):
    name: str
    totals: dict[str, int]
    traits: Sequence[str] = ()
    aggregates: Sequence[str] = ()
    children: Sequence["_Node"] = ()


def _fleet() -> Iterator[_Node]:
    for number in (1, 2, 3):
        totals = {"VCPU": 16 * number, "MEMORY_MB": 65536, "DISK_GB": 500}
        yield _Node(f"flat-{number}", totals, ["HW_CPU_X86_AVX2"], [_ZONE])
    for name in ("numa-1", "numa-2"):
        yield _Node(name, {}, [], [_STORAGE], [_numa_cell(f"{name}-cell-{cell}") for cell in (0, 1)])
    gpus = [_Node(f"gpu-1-device-{number}", {"PGPU": 1}) for number in range(4)]
    yield _Node("gpu-1", {"VCPU": 64, "MEMORY_MB": 262144}, [], [_STORAGE], gpus)
    yield _Node("disk-pool", {"DISK_GB": 10000}, [POOL_TRAIT], [_STORAGE])


def _numa_cell(name: str) -> _Node:
    nic = _Node(f"{name}-nic", {"SRIOV_NET_VF": 8, "NET_BW_EGR_KILOBIT_PER_SEC": 10_000_000}, ["CUSTOM_PHYSNET_PUBLIC"])
    return _Node(name, {"VCPU": 16, "MEMORY_MB": 32768}, ["HW_NUMA_ROOT"], [], [nic])


def ensure_fleet(database: Database) -> bool:
    """Fill an empty database, and say whether the demo fleet is there."""
    return database.write(_ensure_fleet)


def _ensure_fleet(connection: Connection) -> bool:
    if not providers.exist(connection):
        TRAITS.add(connection, "CUSTOM_PHYSNET_PUBLIC")
        waiting: list[tuple[_Node, str | None]] = [(node, None) for node in _fleet()]
        for number, (node, parent) in enumerate(waiting, 1):
            uuid = f"{FIRST_HOST[:-12]}{number:012}"
            provider = providers.create(connection, uuid, node.name, parent)
            specs = {name: InventorySpec(total) for name, total in node.totals.items()}
            inventories.replace(connection, provider, inventories.read(connection, uuid), specs)
            labels.TRAIT.replace(connection, provider, node.traits)
            labels.AGGREGATE.replace(connection, provider, node.aggregates)
            waiting += [(child, uuid) for child in node.children]
    return bool(providers.roots_of(connection, [FIRST_HOST]))
