"""Shapes and routes with no target of their own. None may be slower than upstream's."""

from dataclasses import replace

from benchmarks import main_suite, routes
from benchmarks.cases import DEFAULTS, OUR_VERSION, WIDE, Case, read, search, time_search
from benchmarks.contention import search_during_writes
from benchmarks.fleets import RARE_TRAIT, node_class, project, zone
from benchmarks.queries import BOOT, ENABLED, INSTANCE, gpus

_MAIN = {case.name: case for case in main_suite.CASES}
# Too long for a case's title, which shows the field instead.
_FIELDS = {
    "project": project(0),
    "zone": zone(0),
    "traits": "COMPUTE_IMAGE_TYPE_QCOW2,COMPUTE_DEVICE_TAGGING,COMPUTE_ACCELERATORS,COMPUTE_IMAGE_TYPE_RAW",
}


def _cold_search(turn):
    turn.side.service(turn.setup)
    turn.side.stop(turn.setup)
    time_search(turn, BOOT)


def _get(name, path, version="1.39", counted=None, fleet="flat", **options):
    title = f"GET {path} at {version}, {fleet}"
    return Case(name, title, fleet, read(path, version, counted, **_FIELDS), **options)


def _listing(name, query, fleet="flat"):
    return _get(f"list-{name}", f"/resource_providers?{query}", counted="resource_providers", fleet=fleet)


def _old_search(version, fleet, query):
    title = f"Search at {version}, {fleet} 1,000"
    return Case(f"v{version}-{fleet}", title, fleet, search(query, version), rounds=3, upstream_setup=DEFAULTS)


def _devices(count):
    title = f"{count} of 500 devices in a tree"
    options = {"upstream_setup": WIDE, "upstream_may_fail": True, "rounds": 3}
    return Case(f"devices-{count}", title, "devices", search(gpus(count)), **options)


def _on_sqlite(name):
    case = _MAIN[name]
    return replace(case, name=f"sqlite-{name}", engine="sqlite", goal=None)


def _growth(case, most=10):
    """The case on 10,000 hosts, and then on 100,000, where it may take `most` times as long."""
    alone = replace(case, upstream=False, against=(), floor=None, goal=None)
    small = replace(alone, name=f"10k-{case.name}")
    large = replace(alone, name=f"100k-{case.name}", fleet="huge")
    return [small, replace(large, grows_from=small.name, floor=1 / most)]


_ROUTES = [
    Case("names", "Names", "flat", routes.names_come_and_go, rounds=15),
    Case("provider", "Providers", "flat", routes.a_provider_comes_and_goes, rounds=15),
    Case("move", "Allocations", "flat", routes.an_instance_moves, rounds=15),
    Case("reshape", "POST /reshaper", "flat", routes.a_tree_is_reshaped, rounds=15),
    Case("commands", "Commands", "flat", routes.commands, rounds=3, is_warmed_up=False),
    _get("versions", "/", rounds=50),
    _get("classes", "/resource_classes", counted="resource_classes", rounds=30),
    _get("traits", "/traits", counted="traits", rounds=30),
    _get("traits-in-use", "/traits?associated=true", counted="traits"),
    _get("traits-unused", "/traits?associated=false", counted="traits"),
    _get("traits-by-prefix", "/traits?name=startswith:HW_", counted="traits", rounds=30),
    _get("traits-by-name", f"/traits?name=in:{RARE_TRAIT},HW_NUMA_ROOT", counted="traits", rounds=30),
    _get("user-usages", "/usages?project_id={project}&user_id=user-0", "1.9", "usages"),
    # Upstream answers this with a 500 on PostgreSQL.
    _get("typed-usages", "/usages?project_id={project}", "1.38", "usages", upstream_may_fail=True),
    _listing("name", "name={name}"),
    _listing("uuid", "uuid={host}"),
    _listing("zone", "member_of={zone}"),
    _listing("trait", f"required={RARE_TRAIT}"),
    _listing("resources", INSTANCE),
    _listing("pools", "required=MISC_SHARES_VIA_AGGREGATE", "shared"),
    _get("list-old", "/resource_providers", "1.0", "resource_providers"),
]

_OLD_VERSIONS = [
    _old_search("1.10", "small", INSTANCE),
    _old_search("1.12", "shared", INSTANCE),
    _old_search("1.17", "small", f"{INSTANCE}&limit=1000"),
    _old_search("1.25", "nested", "resources1=VCPU:2,MEMORY_MB:2048&limit=1000"),
    _old_search("1.29", "nested", f"{INSTANCE}&limit=1000"),
]

_SHAPES = [
    Case("cold", "First boot of a new worker, flat 10,000", "flat", _cold_search, rounds=3, is_warmed_up=False),
    Case("busy", "Boot during 100 claims a second, flat 10,000", "flat", search_during_writes(BOOT), rounds=3),
    Case("full", "Boot, 10,000 hosts of which 95% are full", "full", search(BOOT), rounds=3),
    Case("one-pool", "Boot, 10,000 hosts on one pool", "onepool", search(BOOT), rounds=3),
    replace(_MAIN["claim"], name="one-pool-claim", title="Claim on one pool", fleet="onepool", floor=1, goal=None),
    _devices(1),
    _devices(8),
    _devices(32),
    _get("devices-tree", "/resource_providers?in_tree={host}", counted="resource_providers", fleet="devices"),
    replace(
        _MAIN["claim"],
        name="devices-claim",
        title="Claim on a tree of 500",
        fleet="devices",
        floor=1,
        goal=None,
    ),
    Case(
        "node",
        "Boot a node by its class, among 10,000 classes",
        "baremetal",
        search(f"limit=1000&resources={node_class(0)}:1&{ENABLED}"),
    ),
    Case("node-boot", "Boot, 10,000 hosts with a class each", "baremetal", search(BOOT), rounds=3),
    _get("node-classes", "/resource_classes", counted="resource_classes", fleet="baremetal"),
]

_OURS_ALONE = [
    _get("capacity", "/capacity", OUR_VERSION),
    _get("aggregates", "/aggregates", OUR_VERSION),
    _get("consumers", "/consumers?limit=1000", OUR_VERSION),
    _get("list-hosts", f"/resource_providers?{INSTANCE}&required=in:{{traits}}&limit=1000", OUR_VERSION),
]
_GROWING = [case for case in main_suite.CASES if case.fleet == "flat" and case.name != "boot"]
_GROWTH = [
    *_growth(_MAIN["boot"], most=1.5),
    *(case for main in _GROWING for case in _growth(main)),
    *(case for own in _OURS_ALONE for case in _growth(own)),
]

_SQLITE = [_on_sqlite(name) for name in ("boot", "boot-nested", "gpus-8", "read-consumer", "claim", "list")]

CASES = [*_ROUTES, *_OLD_VERSIONS, *_SHAPES, *_GROWTH, *_SQLITE]
