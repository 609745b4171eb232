"""Shapes and routes with no target of their own. None may be slower than upstream's, or much slower at scale."""

from dataclasses import replace

from benchmarks import main_suite, routes
from benchmarks.cases import DEFAULTS, OUR_VERSION, WIDE, Case, read, search, stir, time_search
from benchmarks.contention import calm_reads, reads_during_a_batch, search_during_writes
from benchmarks.fleets import RARE_TRAIT, node_class, project, zone
from benchmarks.queries import BOOT, ENABLED, FLAVORS, INSTANCE, MANY_FLAVORS, RANKED, UNLIMITED_BOOT, flavor, gpus
from benchmarks.rules import WORKLOAD, under_rules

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
    time_search(turn, BOOT.format(**FLAVORS[0]))


def _new_flavor(turn):
    stir(turn)
    time_search(turn, BOOT.format(**flavor(3, 3000 + turn.round, 30 + turn.round)))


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


def _alone(case, **changes):
    return replace(case, upstream=False, against=(), floor=None, goal=None, **changes)


def _growth(cases, most, shape="flat"):
    """Each case on 10,000 hosts, and then on 100,000, where it may take `most` times as long."""
    small_fleet, large_fleet = {"flat": ("flat", "huge"), "nested": ("numa", "hugenuma")}[shape]
    for case in cases:
        rounds = max(case.rounds, 20) if most == 2 else min(case.rounds, 3)
        small = _alone(case, name=f"10k-{shape}-{case.name}", fleet=small_fleet, rounds=rounds)
        yield small
        yield replace(small, name=f"100k-{shape}-{case.name}", fleet=large_fleet, baseline=small.name, floor=1 / most)


def _main(names):
    return [_MAIN[name] for name in names.split()]


def _under(name, title, setting):
    action = search(f"{BOOT}{RANKED}&workload={WORKLOAD}", OUR_VERSION)
    return Case(name, title, "flat", action, baseline="no-rule", floor=1 / 2, rounds=20, setting=setting)


def _about(topic, *cases):
    return [replace(case, topic=topic) for case in cases]


_ROUTES = [
    Case("names", "Names", "flat", routes.names_come_and_go, rounds=15),
    Case("provider", "Providers", "flat", routes.a_provider_comes_and_goes, rounds=15),
    Case("move", "Allocations", "flat", routes.an_instance_moves, rounds=15),
    Case("reshape", "POST /reshaper", "flat", routes.a_tree_is_reshaped, rounds=15),
    Case("commands", "Commands", "flat", routes.commands, rounds=3, is_warmed_up=False),
    *(
        Case(
            f"commands-{fleet}", "Our own commands", fleet, routes.fleet_commands, upstream=False, floor=None, rounds=1
        )
        for fleet in ("flat", "huge", "numa", "hugenuma")
    ),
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
    Case("new-flavor", "First boot of a new flavor, flat 10,000", "flat", _new_flavor, rounds=3),
    Case(
        "200-flavors",
        "200 flavors in turn, flat 10,000",
        "flat",
        search(BOOT, flavors=MANY_FLAVORS),
        rounds=20,
        upstream_rounds=3,
    ),
    Case("busy", "Boot during 100 claims a second, flat 10,000", "flat", search_during_writes(BOOT), rounds=3),
    Case(
        "busy-ranked",
        "The same, ranked",
        "flat",
        search_during_writes(BOOT + RANKED, OUR_VERSION),
        against=("busy",),
        rounds=3,
    ),
    Case("full", "Boot, 10,000 hosts of which 95% are full", "full", search(BOOT), rounds=3),
    Case("full-ranked", "The same, ranked", "full", search(BOOT + RANKED, OUR_VERSION), against=("full",)),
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

_RULES = [
    _alone(_MAIN["ranked"], name="no-rule"),
    _under("rule-hard", "Under anti-affinity", under_rules("anti-affinity")),
    _under("rule-soft", "Under soft anti-affinity", under_rules("soft-anti-affinity")),
    _under("rule-scope", "At most 200 in a cell", under_rules("anti-affinity", scope="cells", max_together=200)),
    _under("rule-soft-scope", "Spread over the cells", under_rules("soft-anti-affinity", scope="cells")),
    _under("rule-many", "Under 20 rules", under_rules("soft-anti-affinity", [f"other-{n}" for n in range(20)])),
]

_READS = [
    Case("reads-calm", "Small reads", "flat", calm_reads, upstream=False, floor=None, rounds=3),
    Case(
        "reads-in-batch",
        "Small reads during a batch of 10,000",
        "flat",
        reads_during_a_batch,
        baseline="reads-calm",
        floor=1 / 10,
        rounds=1,
        is_warmed_up=False,
    ),
]

_BOUNDED = _main("boot boot-100 ranked ranked-100 randomized place-1")
_BOUNDED_ON_FLAT = [
    *_main("zone named-host claim read-consumer read-tree read-usages"),
    # Its limit is one that both fleets can fill.
    replace(_MAIN["rare-trait"], action=search(f"limit=50&{UNLIMITED_BOOT}&required={RARE_TRAIT}")),
]
_WHOLE_FLEET = _main("no-fit no-limit headroom place-1000")
_WHOLE_FLAT_FLEET = [
    *_main("drain list project-usages"),
    _get("capacity", "/capacity", OUR_VERSION),
    _get("aggregates", "/aggregates", OUR_VERSION),
    _get("consumers", "/consumers?limit=1000", OUR_VERSION),
    _get("list-hosts", f"/resource_providers?{INSTANCE}&required=in:{{traits}}&limit=1000", OUR_VERSION),
]

_SQLITE = [_on_sqlite(name) for name in ("boot", "boot-nested", "gpus-8", "read-consumer", "claim", "list")]

CASES = [
    *_about("Other routes and commands", *_ROUTES),
    *_about("Searches at old microversions", *_OLD_VERSIONS),
    *_about("Cold, busy and unusual fleets", *_SHAPES),
    *_about("On SQLite", *_SQLITE),
    *_about("A search under rules, against none", *_RULES),
    *_about("Small reads during a batch of 10,000, against calm ones", *_READS),
    *_about("Ten times the flat hosts: limited searches, claims", *_growth(_BOUNDED + _BOUNDED_ON_FLAT, 2)),
    *_about("Ten times the flat hosts: whole-fleet work", *_growth(_WHOLE_FLEET + _WHOLE_FLAT_FLEET, 12)),
    *_about("Ten times the nested hosts: limited searches", *_growth(_BOUNDED + _main("numa-ports"), 2, "nested")),
    *_about("Ten times the nested hosts: whole-fleet work", *_growth(_WHOLE_FLEET, 12, "nested")),
]
