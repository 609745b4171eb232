"""The small fleet from which every comparison starts."""

from tests.differential.call import Call


def _uuids(letter, count):
    return [f"{letter * 8}-0000-4000-8000-{number:012d}" for number in range(1, count + 1)]


PROVIDERS = HOST, NUMA0, NUMA1, NIC, FLAT, POOL, BARE, NEW_PROVIDER, NO_PROVIDER = _uuids("a", 9)
AGGREGATES = ZONE, STORAGE, RACK, NO_AGGREGATE = _uuids("b", 4)
CONSUMERS = SERVER, UNTYPED, MIGRATION, NEW_CONSUMER, NO_CONSUMER = _uuids("c", 5)
PROJECTS = PROJECT, OTHER_PROJECT = "project-1", "project-2"
USERS = USER, OTHER_USER = "user-1", "user-2"
CLASSES = ["VCPU", "MEMORY_MB", "DISK_GB", "SRIOV_NET_VF", "CUSTOM_MAGIC", "CUSTOM_IDLE"]
POOL_TRAIT = "MISC_SHARES_VIA_AGGREGATE"
TRAITS = ["HW_CPU_X86_AVX", "HW_NUMA_ROOT", "CUSTOM_GOLD", "CUSTOM_NET", "CUSTOM_IDLE", POOL_TRAIT]

# uuid, name, parent, inventories, traits, aggregates
_PROVIDERS = [
    (HOST, "host", None, {"DISK_GB": {"total": 100, "reserved": 10}}, ["CUSTOM_GOLD"], [ZONE]),
    (NUMA0, "numa0", HOST, {"VCPU": {"total": 8}, "MEMORY_MB": {"total": 64}}, ["HW_NUMA_ROOT"], [RACK]),
    (
        NUMA1,
        "numa1",
        HOST,
        {"VCPU": {"total": 8, "max_unit": 4}, "MEMORY_MB": {"total": 64, "min_unit": 2, "step_size": 2}},
        ["HW_NUMA_ROOT", "HW_CPU_X86_AVX"],
        [],
    ),
    (NIC, "nic", NUMA0, {"SRIOV_NET_VF": {"total": 4}, "CUSTOM_MAGIC": {"total": 4}}, ["CUSTOM_NET"], []),
    (
        FLAT,
        "flat",
        None,
        {"VCPU": {"total": 4, "allocation_ratio": 2.5}, "MEMORY_MB": {"total": 32}},
        ["HW_CPU_X86_AVX"],
        [ZONE, STORAGE],
    ),
    (POOL, "pool", None, {"DISK_GB": {"total": 1000}}, [POOL_TRAIT], [STORAGE]),
    (BARE, "bare", None, {}, [], []),
]


def rp(uuid, part=""):
    return f"/resource_providers/{uuid}/{part}".rstrip("/")


def claim(amounts, minor, generation=None, project=PROJECT, user=USER, kind="INSTANCE"):
    """The body of an allocation write, in the shape that microversion 1.`minor` takes."""
    if minor < 12:
        held = [{"resource_provider": {"uuid": uuid}, "resources": some} for uuid, some in amounts.items()]
    else:
        held = {uuid: {"resources": some} for uuid, some in amounts.items()}
    body = {"allocations": held}
    if minor >= 8:
        body |= {"project_id": project, "user_id": user}
    if minor >= 28:
        body["consumer_generation"] = generation
    if minor >= 38:
        body["consumer_type"] = kind
    return body


def building_calls():
    for name in CLASSES:
        if name.startswith("CUSTOM_"):
            yield Call("PUT", f"/resource_classes/{name}")
    for name in TRAITS:
        if name.startswith("CUSTOM_"):
            yield Call("PUT", f"/traits/{name}")
    for uuid, name, parent, inventories, traits, aggregates in _PROVIDERS:
        yield Call("POST", "/resource_providers", body={"uuid": uuid, "name": name, "parent_provider_uuid": parent})
        parts = {"inventories": inventories, "traits": traits, "aggregates": aggregates}
        for generation, (part, value) in enumerate(item for item in parts.items() if item[1]):
            yield Call("PUT", rp(uuid, part), body={part: value, "resource_provider_generation": generation})
    server = claim({FLAT: {"VCPU": 2, "MEMORY_MB": 8}, POOL: {"DISK_GB": 10}}, 39)
    yield Call("PUT", f"/allocations/{SERVER}", body=server)
    untyped = claim({NUMA0: {"VCPU": 1}, NIC: {"CUSTOM_MAGIC": 1}}, 28, user=OTHER_USER)
    yield Call("PUT", f"/allocations/{UNTYPED}", 28, untyped)
    migration = claim({FLAT: {"VCPU": 1}}, 39, kind="MIGRATION")
    yield Call("PUT", f"/allocations/{MIGRATION}", body=migration)


# Once it is built.
GENERATION = {HOST: 3, NUMA0: 4, NUMA1: 2, NIC: 3, FLAT: 5, POOL: 4, BARE: 0}
