"""The searches that are timed, as nova would write them."""

from benchmarks.fleets import DISABLED

INSTANCE = "resources=DISK_GB:20,MEMORY_MB:2048,VCPU:2"
ENABLED = f"root_required=!{DISABLED}"
UNLIMITED_BOOT = f"{INSTANCE}&{ENABLED}"
BOOT = f"limit=1000&{UNLIMITED_BOOT}"
# No host has this many, so none is ruled out more cheaply by another class.
TOO_BIG = BOOT.replace("VCPU:2", "VCPU:512")


def _port(name, physnet):
    resources = "NET_BW_EGR_KILOBIT_PER_SEC:100000,SRIOV_NET_VF:1"
    return f"resources_{name}={resources}&required_{name}=CUSTOM_PHYSNET_{physnet}"


NUMA_WITH_PORTS = "&".join(
    [
        f"limit=1000&{ENABLED}&resources=DISK_GB:20&resources_numa=MEMORY_MB:2048,VCPU:2",
        _port("port1", "A"),
        _port("port2", "B"),
        "same_subtree=_numa,_port1,_port2&group_policy=none",
    ]
)


def gpus(count):
    groups = "&".join(f"resources_gpu{number}=PGPU:1" for number in range(count))
    return f"{BOOT}&{groups}&group_policy=none"
