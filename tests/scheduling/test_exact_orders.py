"""spread, pack and roomiest against brute force, on a worker that other workers' writes keep outdating."""

import pytest

from tests.scheduling.test_against_the_model import Model, Scene
from tests.search import rules
from tests.search.compare import Answer
from tests.support.client import amounts_of, error_of, uuid_of

ORDERS = ["spread", "pack", "roomiest"]


def most_free(reader, model, search, name):
    """What roomiest divides this class by, worked back from a score that only this class counts for."""
    answer = Answer(reader, model.fleet, search, order="roomiest", weigh=f"{name}:1")
    for candidate, entry in zip(answer.candidates, answer.body["allocation_requests"], strict=True):
        if entry["score"]:
            return round(model.class_score(dict(candidate.amounts), name, "roomiest") / entry["score"])
    return 1


@pytest.mark.fleets(1)
def test_limit_gives_the_best_hosts_whatever_other_workers_write(scheduler_on, database_url, seed, request):
    scene, reader = Scene(scheduler_on(database_url), request.node.name), scheduler_on(database_url)
    reader.get = lambda path, version, get=reader.get: get(path, version="1.102")
    for order in ORDERS * 8:
        scene.mirror.write_something()
        search, model = scene.search(), Model(scene.fleet, {}, [])
        classes = sorted({name for group in search.groups.values() for name, _ in group.resources})
        if order == "roomiest":
            model.most_free = {name: most_free(reader, model, search, name) for name in classes}
        more = {"order": order}
        if scene.rng.random() < 0.5:
            model.weigh = {name: scene.rng.randint(1, 3) for name in scene.rng.sample(classes, -(-len(classes) // 2))}
            more["weigh"] = ",".join(f"{name}:{weight}" for name, weight in model.weigh.items())
        best = {}
        for candidate, rank in model.ranks(search, order, None).items():
            host = frozenset(provider.root for provider in candidate.providers if not provider.is_pool)
            key = host or (None, rules.identity(search, candidate))
            best[key] = max(rank[-1], best.get(key, rank[-1]))
        limit = scene.rng.randint(1, len(best))

        answer = Answer(reader, scene.fleet, search, limit=limit, **more)

        answer.check_candidates(limit)
        expected = pytest.approx(sorted(best.values(), reverse=True)[:limit], abs=1e-8)
        assert [model.score(dict(one.amounts), order) for one in answer.candidates] == expected, answer.context
        assert [entry["score"] for entry in answer.body["allocation_requests"]] == expected, answer.context


def gpu_hosts(api, *names):
    hosts = {name: api.provider(name) for name in names}
    return {name: [api.provider(f"{name}{n}", {"PGPU": 1}, parent=hosts[name]) for n in range(4)] for name in names}


def test_a_host_is_scored_by_all_its_devices(api):
    gpus = gpu_hosts(api, *"abc")
    assert sorted(api.place("resources=PGPU:1", 3, order="spread", dry_run=True)) == list("abc")
    api.claim(uuid_of("vm"), {gpu: {"PGPU": 1} for gpu in gpus["c"][:3]})
    assert api.place("resources=PGPU:1", 2, order="pack") == ["c", "a"]


def test_roomiest_goes_by_amounts_among_the_hosts_that_pass_the_filters(api):
    api.provider("idle", {"VCPU": 8, "MEMORY_MB": 100})
    large = api.provider("large", {"VCPU": 64, "MEMORY_MB": 400})
    api.provider("giant", {"VCPU": 9999, "MEMORY_MB": 9999}, traits=["COMPUTE_STATUS_DISABLED"])
    api.claim(uuid_of("vm"), {large: {"VCPU": 32, "MEMORY_MB": 200}})
    query = "resources=VCPU:4,MEMORY_MB:50&root_required=!COMPUTE_STATUS_DISABLED"

    assert api.ranking(f"{query}&order=spread") == ["idle", "large"]
    assert api.ranking(f"{query}&order=roomiest") == ["large", "idle"]
    assert api.ranking(f"{query}&order=tightest") == ["idle", "large"]
    scores = [one["score"] for one in api.search(f"{query}&order=roomiest")["allocation_requests"]]
    assert scores == pytest.approx([(28 / 32 + 150 / 200) / 2, (4 / 32 + 50 / 200) / 2])


def cores_and_memory(api):
    api.provider("cores", {"VCPU": 100, "MEMORY_MB": 2})
    api.provider("memory", {"VCPU": 4, "MEMORY_MB": 100})
    return "resources=VCPU:1,MEMORY_MB:1"


def test_weigh_comes_from_the_query_the_body_or_the_configuration(make_api):
    api, configured = make_api(), make_api(weigh="vcpu: 1")
    query, configured.names = cores_and_memory(api), api.names
    api.version = configured.version = "1.102"

    assert api.ranking(f"{query}&order=spread") == ["memory", "cores"]
    assert api.ranking(f"{query}&order=spread&weigh=VCPU:3, MEMORY_MB:1") == ["cores", "memory"]
    assert api.ranking(f"{query}&weigh=VCPU:1&limit=1") == ["cores"]
    assert api.place(query, weigh={"VCPU": 1}, dry_run=True) == ["cores"]
    assert configured.place(query, dry_run=True) == ["cores"]
    assert configured.place(query, weigh={"MEMORY_MB": 0.5}, dry_run=True) == ["memory"]


def test_a_bad_weigh_is_refused_with_its_cause(api):
    query = cores_and_memory(api)
    for weigh, says in {
        "VCPU": "must be like",
        "VCPU:heavy": "must be like",
        "": "must be like",
        "VCPU:1,VCPU:2": "VCPU is repeated",
        "VCPU:-1": "from 0 to",
        "VCPU:nan": "from 0 to",
        "VCPU:0": "above 0",
        "vcpu:1": "No such resource class",
        "VCPU:1,CUSTOM_UNKNOWN:1": "No such resource class",
        "DISK_GB:1": "no weight to any requested class",
        "VCPU:1&order=random": "applies only to",
    }.items():
        response = api.get(f"/allocation_candidates?{query}&weigh={weigh}", version="1.102")
        assert (response.status_code, says in error_of(response)["detail"]) == (400, True), weigh
    assert api.get(f"/allocation_candidates?{query}&weigh=VCPU:1", version="1.101").status_code == 400


@pytest.mark.parametrize(
    ("order", "taken"), [("spread", {"nic9": 3, "nic8": 2, "nic7": 1}), ("pack", {"nic4": 4, "nic7": 2})]
)
def test_within_a_host_the_largest_group_chooses_first(api, order, taken):
    host = api.provider("host")
    for free in (7, 9, 4, 8):
        nic = api.provider(f"nic{free}", {"SRIOV_NET_VF": 10}, parent=host)
        api.claim(uuid_of(f"vm{free}"), {nic: {"SRIOV_NET_VF": 10 - free}})
    groups = "&".join(f"resources{amount}=SRIOV_NET_VF:{amount}" for amount in (1, 2, 3))

    (best,) = api.search(f"{groups}&group_policy=none&order={order}&limit=1")["allocation_requests"]

    assert {api.names[nic]: amounts["SRIOV_NET_VF"] for nic, amounts in amounts_of(best).items()} == taken


def test_choosing_leaves_out_disabled_hosts_unless_they_are_asked_for(api):
    api.hosts(small=2)
    disabled = api.provider("disabled", {"VCPU": 64}, traits=["COMPUTE_STATUS_DISABLED"])
    assert api.place("resources=VCPU:1", dry_run=True) == ["small"]
    assert "1 has COMPUTE_STATUS_DISABLED" in error_of(api.try_place("resources=VCPU:4"))["detail"]
    for asking in (f"in_tree={disabled}", "root_required=COMPUTE_STATUS_DISABLED", "required=COMPUTE_STATUS_DISABLED"):
        assert api.place(f"resources=VCPU:1&{asking}") == ["disabled"]
