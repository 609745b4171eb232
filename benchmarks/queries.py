"""The searches that are timed, as nova would write them. A flavor fills in the braces."""

from benchmarks.fleets import DISABLED


def flavor(cores, memory, disk):
    return {"cores": cores, "memory": memory, "disk": disk}


FLAVORS = [flavor(2, 2048, 20), flavor(1, 512, 1), flavor(4, 8192, 80), flavor(8, 16_384, 160)]
MANY_FLAVORS = [flavor(1 + number % 8, 1024 + 128 * number, 10 + number % 25) for number in range(200)]

INSTANCE = "resources=DISK_GB:{disk},MEMORY_MB:{memory},VCPU:{cores}"
ENABLED = f"root_required=!{DISABLED}"
UNLIMITED_BOOT = f"{INSTANCE}&{ENABLED}"
BOOT = f"limit=1000&{UNLIMITED_BOOT}"
SHORT_BOOT = f"limit=100&{UNLIMITED_BOOT}"
RANKED = "&order=spread"
# No host has this many, so none is ruled out more cheaply by another class.
TOO_BIG = BOOT.replace("{cores}", "512")


def _port(name, physnet):
    resources = "NET_BW_EGR_KILOBIT_PER_SEC:100000,SRIOV_NET_VF:1"
    return f"resources_{name}={resources}&required_{name}=CUSTOM_PHYSNET_{physnet}"


NUMA_WITH_PORTS = "&".join(
    [
        f"limit=1000&{ENABLED}",
        "resources=DISK_GB:{disk}&resources_numa=MEMORY_MB:{memory},VCPU:{cores}",
        _port("port1", "A"),
        _port("port2", "B"),
        "same_subtree=_numa,_port1,_port2&group_policy=none",
    ]
)


def gpus(count):
    groups = "&".join(f"resources_gpu{number}=PGPU:1" for number in range(count))
    return f"{BOOT}&{groups}&group_policy=none"
