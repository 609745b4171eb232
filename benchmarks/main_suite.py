"""The cases that have a floor and a goal of their own."""

from benchmarks.cases import DEFAULTS, OUR_VERSION, WIDE, Case, placement_body, read, search, stir, with_each_flavor
from benchmarks.contention import EIGHT_WORKERS, contended_claims
from benchmarks.fleets import PROJECTS, RARE_TRAIT, project, zone
from benchmarks.queries import BOOT, NUMA_WITH_PORTS, RANKED, SHORT_BOOT, TOO_BIG, UNLIMITED_BOOT, gpus
from benchmarks.sides import Setup
from benchmarks.wire import CaseFailed

_DRAINED_HOSTS = 40
_RANDOMIZED = Setup({"placement": {"randomize_allocation_candidates": True}})


def _claim(turn):
    turn.timed(*turn.claim_of(turn.host().small_claim))


def _project_usages(turn):
    path = f"/usages?project_id={project(turn.random.randrange(PROJECTS))}"
    turn.count = sum(turn.timed("GET", path, version="1.37").json()["usages"].values())


def _place(how_many):
    def ask(turn, flavor):
        body = placement_body(turn, flavor, how_many)
        turn.count = len(turn.timed("POST", "/placements", body, OUR_VERSION).json()["placements"])

    return with_each_flavor(ask)


def _headroom(turn, flavor):
    answer = turn.timed("GET", f"/headroom?{UNLIMITED_BOOT.format(**flavor)}", version=OUR_VERSION).json()
    turn.remark = f"{answer['count']:,} fit on {answer['hosts']:,} hosts"
    if not (answer["exact"] and answer["count"] >= answer["hosts"] > turn.fleet.size / 2):
        raise CaseFailed(f"most hosts have room, but {turn.remark}")


def _drain(turn):
    stir(turn)
    numbers = turn.random.sample(range(turn.fleet.size), min(_DRAINED_HOSTS, turn.fleet.size // 4))
    body = {"hosts": [turn.fleet.root_uuid(number) for number in numbers]}
    plan = turn.timed("POST", "/drain_plans", body, OUR_VERSION).json()
    turn.remark = f"{len(plan['moves']):,} moves"
    if not plan["fits"] or len(plan["moves"]) < sum(len(turn.fleet.host(number).consumers) for number in numbers):
        raise CaseFailed(f"the plan leaves consumers out: it has {turn.remark}")


def _expand(turn):
    stir(turn)
    reply = turn.timed("GET", "/resource_providers?expand=inventories,usages", version=OUR_VERSION)
    turn.count = len(reply.json()["resource_providers"])


def _walk(turn):
    stir(turn)
    providers = turn.timed("GET", "/resource_providers").json()["resource_providers"]
    for provider in providers:
        turn.timed("GET", f"/resource_providers/{provider['uuid']}/inventories")
        turn.timed("GET", f"/resource_providers/{provider['uuid']}/usages")
    turn.count = len(providers)


def _boot(name, title, fleet, floor, goal, rounds=8):
    return Case(name, title, fleet, search(BOOT), rounds=rounds, floor=floor, goal=goal, mariadb_floor=min(floor, 60))


def _against_boot(name, title, action, floor, goal, rounds=20, **options):
    """What upstream cannot do, beside its ordinary search."""
    return _flat(name, title, action, floor, goal, against=("boot",), rounds=rounds, **options)


def _flat(name, title, action, floor, goal, **options):
    return Case(name, title, "flat", action, floor=floor, goal=goal, **options)


def _small_read(name, title, path, version, counted):
    action = read(path, version, counted)
    return _flat(f"read-{name}", f"Read {title}", action, 3, 5, mariadb_floor=3, rounds=150)


def _gpus(count):
    title = f"{count} of 8 GPUs, wide 100"
    return Case(f"gpus-{count}", title, "wide", search(gpus(count)), floor=8, goal=20, upstream_setup=WIDE)


_HOST = "/resource_providers/{host}"

CASES = [
    _boot("boot", "Boot, flat 10,000", "flat", 100, 200),
    _flat("zone", "Boot in one zone", search(f"{BOOT}&member_of=in:{zone(0)}"), 20, 40, rounds=5),
    _flat("rare-trait", "Boot with a trait that 1% have", search(f"{BOOT}&required={RARE_TRAIT}"), 20, 70),
    _flat("no-limit", "Boot with no limit", search(UNLIMITED_BOOT), 10, 20, rounds=3, upstream_setup=DEFAULTS),
    _flat("named-host", "Boot on a named host", search(BOOT + "&in_tree={first_host}"), 5, 15),
    _flat("no-fit", "Boot when no host fits", search(TOO_BIG, OUR_VERSION), 6, 15, upstream=search(TOO_BIG)),
    _against_boot("boot-100", "Boot, limit=100", search(SHORT_BOOT), 200, 400, limit=100),
    _against_boot(
        "ranked-100", "Boot, ranked, limit=100", search(SHORT_BOOT + RANKED, OUR_VERSION), 200, 400, limit=100
    ),
    _against_boot("ranked", "Boot, ranked", search(BOOT + RANKED, OUR_VERSION), 90, 150),
    _against_boot("randomized", "Boot, randomized", search(BOOT), 60, 100, our_setup=_RANDOMIZED),
    _flat("headroom", "Headroom", with_each_flavor(_headroom), 30, 100, against=("no-limit",), rounds=8),
    _against_boot("drain", "A plan to drain 40 hosts", _drain, 2, 10, rounds=5),
    _boot("boot-small", "Boot, flat 1,000", "small", 8, 15),
    _boot("boot-shared", "Boot, shared 1,000", "shared", 8, 15),
    _boot("boot-nested", "Boot, nested 1,000", "nested", 15, 25, rounds=5),
    Case(
        "numa-ports",
        "NUMA node with two ports, nested 1,000",
        "nested",
        search(NUMA_WITH_PORTS),
        floor=15,
        goal=25,
        rounds=5,
    ),
    _gpus(6),
    _gpus(8),
    _small_read("consumer", "a consumer", "/allocations/{consumer}", "1.28", "allocations"),
    _small_read("tree", "a provider's tree", "/resource_providers?in_tree={host}", "1.14", "resource_providers"),
    _small_read("inventories", "a provider's inventories", f"{_HOST}/inventories", "1.0", "inventories"),
    _small_read("traits", "a provider's traits", f"{_HOST}/traits", "1.6", "traits"),
    _small_read("aggregates", "a provider's aggregates", f"{_HOST}/aggregates", "1.19", "aggregates"),
    _small_read("allocations", "a provider's allocations", f"{_HOST}/allocations", "1.0", "allocations"),
    _small_read("usages", "a provider's usages", f"{_HOST}/usages", "1.0", "usages"),
    _flat("claim", "Claim", _claim, 5, 10, mariadb_floor=5, rounds=60),
    _flat("list", "List 10,000 providers", read("/resource_providers", "1.36", "resource_providers"), 3, 6),
    _flat("project-usages", "A project's usages", _project_usages, 2, 5, rounds=30),
    _flat(
        "place-1", "Choose and claim for 1 consumer", _place(1), 130, 250, against=("boot", "claim"), count=1, rounds=20
    ),
    _flat(
        "place-1000",
        "Choose and claim for 1,000 consumers",
        _place(1000),
        5,
        10,
        against=("boot", "claim"),
        count=1000,
        rounds=3,
    ),
    Case(
        "expand",
        "All inventories and usages, flat 1,000",
        "small",
        _expand,
        upstream=_walk,
        floor=50,
        upstream_rounds=1,
    ),
    Case(
        "contended",
        "Time per claim granted: 16 clients, 8 workers, one pool",
        "contended",
        contended_claims,
        floor=100,
        goal=250,
        rounds=1,
        is_warmed_up=False,
        our_setup=EIGHT_WORKERS,
        upstream_setup=EIGHT_WORKERS,
    ),
]
