"""Requests written for the starting fleet: one for each shape of each operation, and the known corners."""

from urllib.parse import parse_qsl

from tests.differential.call import NEWEST, Call
from tests.differential.fleet import (
    BARE,
    FLAT,
    GENERATION,
    HOST,
    MIGRATION,
    NEW_CONSUMER,
    NEW_PROVIDER,
    NIC,
    NO_AGGREGATE,
    NO_CONSUMER,
    NO_PROVIDER,
    NUMA0,
    NUMA1,
    OTHER_PROJECT,
    OTHER_USER,
    PROJECT,
    RACK,
    SERVER,
    STORAGE,
    UNTYPED,
    USER,
    ZONE,
    claim,
    rp,
)  # fmt: skip

PROVIDERS = "/resource_providers"
FULL = {"total": 16, "reserved": 2, "min_unit": 1, "max_unit": 8, "step_size": 1, "allocation_ratio": 1.5}
SMALL = {FLAT: {"VCPU": 1}}


def get(target, minor=NEWEST):
    path, _, query = target.partition("?")
    return Call("GET", path, minor, query=tuple(parse_qsl(query, keep_blank_values=True)))


def search(query, minor=NEWEST):
    return get(f"/allocation_candidates?{query}", minor)


def current(uuid, **fields):
    return {"resource_provider_generation": GENERATION.get(uuid, 0), **fields}


def put_part(uuid, part, value, minor=NEWEST):
    return Call("PUT", rp(uuid, part), minor, current(uuid, **{part: value}))


def put_claim(consumer, amounts, minor=NEWEST, **options):
    return Call("PUT", f"/allocations/{consumer}", minor, claim(amounts, minor, **options))


def post_claims(claims, minor=NEWEST):
    body = {uuid: claim(amounts, minor, generation) for uuid, (amounts, generation) in claims.items()}
    return Call("POST", "/allocations", minor, body)


def reshape(inventories, claims, minor=NEWEST):
    stock = {uuid: current(uuid, inventories=value) for uuid, value in inventories.items()}
    return Call("POST", "/reshaper", minor, {"inventories": stock, "allocations": post_claims(claims, minor).body})


def _echoed(minor):
    """A claim with everything that a client may copy into it from a read or a candidate."""
    return claim(SMALL, minor, 1) | {
        "allocations": {FLAT: {"resources": {"VCPU": 1}, "generation": 99}},
        "mappings": {"_a": [FLAT]},
    }


_NEW_OWNER = {"project": OTHER_PROJECT, "user": OTHER_USER, "kind": "OTHER"}
_FILTERED_ROUTES = [f"{PROVIDERS}?", "/allocation_candidates?resources=VCPU:1&"]
_MOVE = {UNTYPED: ({NUMA0: {"VCPU": 1}, BARE: {"CUSTOM_MAGIC": 1}}, 1)}
_MOVED_STOCK = {NIC: {}, BARE: {"CUSTOM_MAGIC": {"total": 4}}}

# One good request for each operation.
OPERATIONS = [
    get("/"),
    get(PROVIDERS),
    Call("POST", PROVIDERS, body={"name": "new", "uuid": NEW_PROVIDER, "parent_provider_uuid": NUMA0}),
    get(rp(NIC)),
    Call("PUT", rp(NUMA0), body={"name": "renamed", "parent_provider_uuid": FLAT}),
    Call("DELETE", rp(NUMA1)),
    get(rp(FLAT, "inventories")),
    Call("POST", rp(FLAT, "inventories"), body=current(FLAT, resource_class="DISK_GB", **FULL)),
    put_part(NUMA1, "inventories", {"VCPU": FULL}),
    Call("DELETE", rp(NUMA1, "inventories")),
    get(rp(FLAT, "inventories/VCPU")),
    Call("PUT", rp(FLAT, "inventories/VCPU"), body=current(FLAT, **FULL)),
    Call("DELETE", rp(NUMA1, "inventories/VCPU")),
    get(rp(NUMA0, "usages")),
    get(rp(FLAT, "aggregates")),
    put_part(FLAT, "aggregates", [RACK, ZONE]),
    get(rp(FLAT, "allocations")),
    get(rp(NUMA1, "traits")),
    put_part(FLAT, "traits", ["CUSTOM_GOLD", "HW_CPU_X86_AVX"]),
    Call("DELETE", rp(FLAT, "traits")),
    get("/resource_classes"),
    Call("POST", "/resource_classes", body={"name": "CUSTOM_NEW"}),
    get("/resource_classes/CUSTOM_MAGIC"),
    Call("PUT", "/resource_classes/CUSTOM_NEW"),
    Call("DELETE", "/resource_classes/CUSTOM_IDLE"),
    get("/traits?name=startswith:CUSTOM_&associated=true"),
    get("/traits/CUSTOM_GOLD"),
    Call("PUT", "/traits/CUSTOM_NEW"),
    Call("DELETE", "/traits/CUSTOM_IDLE"),
    get(f"/allocations/{SERVER}"),
    Call("PUT", f"/allocations/{SERVER}", body=_echoed(NEWEST)),
    Call("DELETE", f"/allocations/{SERVER}"),
    Call("POST", "/allocations", body={SERVER: _echoed(NEWEST)}),
    search("resources=VCPU:1,DISK_GB:5"),
    get(f"/usages?project_id={PROJECT}&user_id={USER}&consumer_type=INSTANCE"),
    reshape({NUMA1: {"VCPU": FULL}}, {NEW_CONSUMER: ({NUMA1: {"VCPU": 1}}, None)}),
]

# Good requests in older shapes, and with the remaining parameters.
SHAPES = [
    Call("POST", PROVIDERS, 0, {"name": "new", "uuid": NEW_PROVIDER}),
    Call("PUT", rp(NUMA0), 0, {"name": "renamed"}),
    Call("PUT", rp(BARE), 14, {"name": "bare", "parent_provider_uuid": NIC}),
    Call("PUT", rp(FLAT, "aggregates"), 1, [RACK, NO_AGGREGATE]),
    Call("PUT", "/resource_classes/CUSTOM_MAGIC", 2, {"name": "CUSTOM_NEW"}),
    *(put_claim(NEW_CONSUMER, SMALL, minor) for minor in (0, 8, 12, 28)),
    post_claims({NEW_CONSUMER: (SMALL, None)}, 13),
    get(f"{PROVIDERS}?name=flat&uuid={FLAT}", 0),
    get(f"{PROVIDERS}?member_of=in:{RACK},{STORAGE}", 3),
    get(f"{PROVIDERS}?resources=VCPU:5,MEMORY_MB:2", 4),
    get(f"{PROVIDERS}?required=HW_NUMA_ROOT", 18),
    get(f"{PROVIDERS}?in_tree={NIC}&required=HW_NUMA_ROOT&member_of={RACK}&resources=VCPU:1"),
    get("/traits?name=in:CUSTOM_GOLD,CUSTOM_NONE,HW_CPU_X86_SSE", 6),
    get(f"/usages?project_id={PROJECT}", 9),
    search("resources=VCPU:1&limit=50", 16),
    search("resources=VCPU:1&required=HW_CPU_X86_AVX", 17),
    search(f"resources=VCPU:1&member_of={ZONE}", 21),
    search(f"resources1=VCPU:1&required1=HW_CPU_X86_AVX&member_of1={ZONE}", 25),
    search("resources1=VCPU:1&resources2=MEMORY_MB:2&group_policy=none", 25),
    search(f"resources_a=VCPU:1&in_tree_a={HOST}", 33),
    search(f"resources=VCPU:1&in_tree={NIC}&root_required=CUSTOM_GOLD&required=HW_NUMA_ROOT&member_of={ZONE}"),
    search("resources_a=SRIOV_NET_VF:1&required_b=HW_NUMA_ROOT&same_subtree=_a,_b&group_policy=isolate"),
]

# One refusal from each stage of a request.
REFUSALS = [
    get("/nowhere"),
    get(PROVIDERS).with_headers({"OpenStack-API-Version": "placement 9.9"}),
    get(PROVIDERS).with_headers({"X-Roles": "reader"}),
    Call("DELETE", PROVIDERS),
    Call("DELETE", rp(NO_PROVIDER)),
    Call("POST", PROVIDERS, body={"name": "flat"}),
    get("/traits", 0),
]

# Requests whose answer depends on the version or on what is stored. Many are refused.
CORNERS = [
    *(get(rp(uuid, part)) for uuid in (BARE, NO_PROVIDER)
      for part in ("", "inventories", "inventories/VCPU", "usages", "aggregates", "traits", "allocations")),
    *(Call("DELETE", rp(uuid, part)) for uuid in (BARE, NUMA0, FLAT, NO_PROVIDER)
      for part in ("", "inventories", "inventories/VCPU", "traits")),
    *(Call(method, path) for method in ("GET", "PUT", "DELETE") for path in [
        "/resource_classes/VCPU", "/resource_classes/CUSTOM_MAGIC", "/traits/HW_NUMA_ROOT",
        "/traits/CUSTOM_GOLD"]),
    *(Call("PUT", f"/resource_classes/{old}", 2, {"name": new}) for old, new in [
        ("VCPU", "CUSTOM_NEW"), ("CUSTOM_IDLE", "CUSTOM_MAGIC"), ("CUSTOM_IDLE", "CUSTOM_IDLE"),
        ("CUSTOM_NONE", "CUSTOM_MAGIC"), ("VCPU", "CUSTOM_MAGIC")]),
    *(Call("POST", PROVIDERS, body=body) for body in [
        {"name": "new"}, {"name": "flat"}, {"name": "flat", "uuid": FLAT}, {"name": "new", "uuid": FLAT},
        {"name": "pool", "uuid": FLAT}, {"name": "flat", "parent_provider_uuid": NO_PROVIDER},
        {"name": "new", "uuid": NEW_PROVIDER, "parent_provider_uuid": NEW_PROVIDER},
        {"name": "new", "uuid": FLAT, "parent_provider_uuid": FLAT}]),
    *(Call("PUT", rp(uuid), body={"name": name, "parent_provider_uuid": parent}) for uuid, name, parent in [
        (NUMA0, "numa0", None), (NUMA0, "numa0", HOST), (NUMA0, "numa0", NUMA1), (NUMA0, "numa0", NIC),
        (HOST, "host", NIC), (HOST, "host", HOST), (HOST, "host", FLAT), (HOST, "host", None),
        (NUMA0, "flat", FLAT), (HOST, "flat", NO_PROVIDER), (NUMA0, "numa0", NO_PROVIDER)]),
    *(put_part(FLAT, "inventories", {"VCPU": fields, "MEMORY_MB": {"total": 32}}) for fields in [
        {"total": 1}, {"total": 4, "reserved": 4}, {"total": 4, "reserved": 5},
        {"total": 4, "allocation_ratio": 0},
        {"total": 4, "allocation_ratio": 0.1}, {"total": 4, "min_unit": 3, "max_unit": 2},
        {"total": 4, "reserved": 5, "allocation_ratio": 0.5}, {"total": 4, "allocation_ratio": 2.5},
        {"total": 4, "resource_provider_generation": 0}]),
    put_part(FLAT, "inventories", {}),
    put_part(FLAT, "inventories", {"VCPU": {"total": 4, "reserved": 5}}),
    put_part(FLAT, "inventories", {"CUSTOM_NONE": {"total": 4}}),
    put_part(BARE, "inventories", {}),
    Call("PUT", rp(BARE, "inventories/VCPU"), body=current(BARE, total=4)),
    Call("PUT", rp(FLAT, "inventories/VCPU"), body=current(FLAT, total=4, reserved=4)),
    Call("POST", rp(FLAT, "inventories"), body={"resource_class": "VCPU", "total": 4}),
    Call("POST", rp(BARE, "inventories"), body={"resource_class": "VCPU", "total": 4, "reserved": 4}),
    put_part(FLAT, "traits", []),
    put_part(NO_PROVIDER, "traits", ["CUSTOM_NONE"]),
    *(call.but(path=call.path.replace(FLAT, NO_PROVIDER), body={}) for call in OPERATIONS if FLAT in call.path),
    put_part(FLAT, "traits", ["HW_CPU_X86_AVX"]),
    put_part(FLAT, "aggregates", []),
    put_part(FLAT, "aggregates", [ZONE, STORAGE]),
    *(get(f"/allocations/{consumer}") for consumer in (UNTYPED, NO_CONSUMER)),
    Call("DELETE", f"/allocations/{NO_CONSUMER}"),
    *(put_claim(SERVER, amounts, minor, generation=generation, **_NEW_OWNER)
      for minor in (7, 11, 27, 37, 39) for amounts, generation in [({}, 1), (SMALL, 1), (SMALL, None)]),
    put_claim(NEW_CONSUMER, {}),
    put_claim(NEW_CONSUMER, SMALL, generation=0),
    put_claim(UNTYPED, SMALL, generation=1, kind="unknown"),
    *(put_claim(NEW_CONSUMER, amounts) for amounts in [
        {FLAT: {"VCPU": 7}}, {FLAT: {"VCPU": 8}}, {NUMA1: {"VCPU": 5}}, {NUMA1: {"MEMORY_MB": 3}},
        {FLAT: {"DISK_GB": 1}}, {BARE: {"VCPU": 1}}, {FLAT: {"VCPU": 99, "CUSTOM_NONE": 1}}]),
    post_claims({SERVER: ({}, 1), NEW_CONSUMER: ({FLAT: {"VCPU": 9}}, None)}, 13),
    post_claims({SERVER: ({}, 1), NEW_CONSUMER: ({FLAT: {"VCPU": 9}}, None)}, 28),
    post_claims({SERVER: ({FLAT: {"VCPU": 6}}, 1), MIGRATION: ({FLAT: {"VCPU": 5}}, 1)}),
    post_claims({SERVER: ({NO_PROVIDER: {"VCPU": 1}}, 1), MIGRATION: (SMALL, 7)}),
    post_claims({NEW_CONSUMER: ({}, None)}),
    reshape(_MOVED_STOCK, _MOVE, 30),
    reshape(_MOVED_STOCK, _MOVE),
    reshape(_MOVED_STOCK, {}),
    reshape(_MOVED_STOCK, {UNTYPED: ({}, 1)}),
    reshape({}, _MOVE),
    reshape({NIC: {}}, {UNTYPED: ({NIC: {"CUSTOM_MAGIC": 1}}, 1)}),
    reshape({FLAT: {"VCPU": {"total": 1}, "MEMORY_MB": {"total": 8}}}, {}),
    reshape({BARE: {"VCPU": {"total": 1, "reserved": 2}}}, {}),
    Call("POST", "/reshaper", 34, {"inventories": {BARE: current(BARE, inventories={})},
                                   "allocations": {SERVER: _echoed(34)}}),
    Call("PUT", f"/allocations/{SERVER}", 34, _echoed(34)),
    Call("POST", "/allocations", 34, {SERVER: _echoed(34)}),
    *(get(f"/usages?project_id={PROJECT}&consumer_type={kind}") for kind in ("all", "unknown", "NONE")),
    get("/usages?project_id=nobody"),
    get("/usages?project_id=nobody&consumer_type=all"),
    get("/traits"),
    get("/traits?associated=False&name=startswith:CUSTOM"),
    *(get(f"{route}{query}") for route in _FILTERED_ROUTES for query in [
        "required=!HW_CPU_X86_AVX", "required=HW_NUMA_ROOT,!HW_NUMA_ROOT",
        "required=in:HW_NUMA_ROOT,CUSTOM_GOLD", "required=HW_NUMA_ROOT&required=HW_CPU_X86_AVX",
        "required=CUSTOM_NONE&required=HW_CPU_X86_AVX",
        "required=in:HW_NUMA_ROOT,CUSTOM_GOLD&required=!HW_NUMA_ROOT",
        "required=in:HW_NUMA_ROOT,CUSTOM_GOLD&required=!HW_NUMA_ROOT,!CUSTOM_GOLD",
        f"member_of={ZONE}&member_of={STORAGE}", f"member_of=!{STORAGE}", f"member_of=!in:{STORAGE},{RACK}",
        f"member_of={ZONE}&member_of=!{ZONE}", f"member_of={NO_AGGREGATE}", f"member_of=!{NO_AGGREGATE}",
        f"in_tree={NO_PROVIDER}", f"in_tree={NO_PROVIDER}&required=CUSTOM_NONE",
        f"member_of={NO_AGGREGATE}&required=CUSTOM_NONE"]),
    *map(search, [
        "", "limit=1", "required=CUSTOM_GOLD", "resources=VCPU:1&limit=1", "resources=VCPU:99",
        "resources=DISK_GB:5", "resources=VCPU:1,SRIOV_NET_VF:1", "resources1=VCPU:1&resources2=VCPU:1",
        "resources1=VCPU:1&resources2=VCPU:1&group_policy=none",
        "resources1=VCPU:1&resources2=VCPU:1&group_policy=isolate&group_policy=none",
        "resources=VCPU:1&group_policy=isolate", "resources1=VCPU:1&required=CUSTOM_GOLD",
        "resources=VCPU:1&required1=CUSTOM_GOLD", f"resources=VCPU:1&member_of1={ZONE}",
        f"resources=VCPU:1&in_tree1={HOST}", f"resources1=VCPU:1&in_tree={HOST}",
        f"resources1=VCPU:1&member_of={ZONE}", "required1=CUSTOM_GOLD&same_subtree=1",
        "resources=VCPU:1&required1=CUSTOM_GOLD&same_subtree=1", "resources=VCPU:1&same_subtree=",
        f"resources1=VCPU:1&member_of2={ZONE}&same_subtree=1,2&group_policy=none",
        f"resources1=VCPU:1&in_tree2={HOST}&same_subtree=1,2&group_policy=none",
        "resources1=VCPU:1&required1=in:HW_NUMA_ROOT,CUSTOM_GOLD&required1=!HW_CPU_X86_AVX",
        "resources=VCPU:1&root_required=!CUSTOM_GOLD",
        "resources=VCPU:1&root_required=CUSTOM_GOLD,!CUSTOM_GOLD",
        "resources=DISK_GB:1&root_required=HW_CPU_X86_AVX",
        "resources=CUSTOM_IDLE:1&resources1=CUSTOM_NONE:1",
        "resources01=VCPU:1", "resources0=VCPU:1", f"resources{'1' * 65}=VCPU:1",
        f"resources{'x' * 64}=VCPU:1"]),
]  # fmt: skip
