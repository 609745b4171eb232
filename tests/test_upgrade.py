"""What the last release stored, and what was written to its manual, still works after the changelog's steps."""

import re
import shlex
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.deployment.programs import run
from tests.stress.node import faults_in
from tests.support.client import amounts_of, claim_body, error_of, succeeded, uuid_of
from tests.support.released import released_file, released_venv
from tests.support.service import Service

CHANGELOG = Path(__file__).parent.parent / "CHANGELOG.rst"
ZONE, POOL, NESTED, GPU = map(uuid_of, ("zone", "pool", "nested", "gpu"))
A, B, C, D = map(uuid_of, "abcd")
WEB, DB, MOVING, MIGRATION, LEAVING, ITS_MIGRATION = map(uuid_of, ("web", "db", "vm", "move", "vm 2", "move 2"))
RULES = {
    "apart": {"workloads": ["db", "db"], "policy": "anti-affinity"},
    "beside": {"workloads": ["cache", "web"], "policy": "affinity"},
    "near": {"workloads": ["db", "web"], "policy": "soft-affinity", "weight": 2.5},
    "quiet": {"workloads": ["batch", "web"], "policy": "soft-anti-affinity"},
}
FLAT = "resources=VCPU:1&root_required=CUSTOM_FLAT"


def hand_over(client, giver, taker):
    """As nova begins a move, or undoes one."""
    bodies = {}
    for consumer, gets in ((giver, {}), (taker, amounts_of(client.read(f"/allocations/{giver}")))):
        generation = client.read(f"/allocations/{consumer}").get("consumer_generation")
        bodies[consumer] = claim_body(gets, consumer_generation=generation)
        del bodies[consumer]["consumer_type"]
    succeeded(client.post("/allocations", bodies, version="1.28"))


def fill(client):
    client.provider("gpu", {"CUSTOM_GPU": {"total": 4, "max_unit": 2}}, traits=["CUSTOM_FAST"])
    client.provider("nested", {"VCPU": {"total": 100, "reserved": 4, "allocation_ratio": 1.15}}, aggregates=[ZONE])
    succeeded(client.put(f"/resource_providers/{GPU}", {"name": "d\xe9vice 蝶", "parent_provider_uuid": NESTED}))
    for name, size in zip("abcd", (8, 16, 32, 64), strict=True):
        client.provider(name, {"VCPU": size}, traits=["CUSTOM_FLAT"], aggregates=[ZONE] if name < "c" else [])
    client.provider("A")  # differs from another name only in letter case
    client.pool("pool", {"DISK_GB": {"total": 1000, "min_unit": 10, "step_size": 10}}, [ZONE])
    client.create_custom("resource_classes", ["CUSTOM_UNUSED"])
    for name, rule in RULES.items():
        succeeded(client.put(f"/affinity_rules/{name}", rule, version="1.101"))

    held = {NESTED: {"VCPU": 2}, GPU: {"CUSTOM_GPU": 1}, POOL: {"DISK_GB": 20}}
    client.claim(WEB, held, workload="web", user_id="other", version="1.101")
    for consumer, host, workload in ((DB, A, "db"), (MOVING, B, "db"), (LEAVING, D, "batch")):
        client.claim(consumer, {host: {"VCPU": 4}}, workload=workload, version="1.101")
    client.set_inventories(A, {"VCPU": 2})  # now over-committed
    ancient = {"allocations": [{"resource_provider": {"uuid": POOL}, "resources": {"DISK_GB": 10}}]}
    succeeded(client.put(f"/allocations/{uuid_of('ancient')}", ancient, version="1.0"))
    # One move has no new host yet, and the other is waiting to be confirmed.
    hand_over(client, MOVING, MIGRATION)
    hand_over(client, LEAVING, ITS_MIGRATION)
    client.claim(LEAVING, {C: {"VCPU": 4}})


def reads_of(client):
    """{version: paths}, which between them show all that is stored."""
    paths = ["/resource_providers", "/resource_classes", "/traits", "/traits?associated=true", "/traits/CUSTOM_FAST"]
    paths += ["/resource_classes/CUSTOM_UNUSED", f"/resource_providers/{POOL}/inventories/DISK_GB"]
    paths += [f"/resource_providers?{query}" for query in ("name=a", "name=A", f"member_of={ZONE}", f"in_tree={GPU}")]
    paths += ["/usages?project_id=project", "/usages?project_id=project&user_id=other"]
    for provider in client.read("/resource_providers")["resource_providers"]:
        parts = ("", "/inventories", "/traits", "/aggregates", "/usages", "/allocations")
        paths += [f"/resource_providers/{provider['uuid']}{part}" for part in parts]
    paths += [f"/allocations/{one}" for one in (WEB, DB, MOVING, MIGRATION, LEAVING, ITS_MIGRATION, uuid_of("ancient"))]
    searches = ["resources=VCPU:1,DISK_GB:10", "resources=VCPU:1&resources1=CUSTOM_GPU:2&required1=CUSTOM_FAST"]
    paths += [f"/allocation_candidates?{query}" for query in searches]

    newer = ["/capacity", f"/capacity?member_of={ZONE}", "/aggregates", "/consumers", "/consumers?workload=db"]
    newer += ["/resource_providers?expand=inventories,usages,traits,aggregates&limit=3", "/affinity_rules"]
    newer += [f"/affinity_rules/{name}" for name in RULES]
    searches = [f"{FLAT}&order=spread", f"{FLAT}&order=pack&limit=2", f"{FLAT}&workload=db&order=pack"]
    searches += ["resources=VCPU:1&workload=cache", "resources=VCPU:500&explain=true"]
    return {"1.39": paths, "1.101": paths + newer + [f"/allocation_candidates?{query}" for query in searches]}


def answer_to(client, version, path):
    response = client.get(path, version=version)
    body = succeeded(response)
    if "allocation_candidates" in path and "order=" not in path:
        body["allocation_requests"].sort(key=lambda candidate: sorted(candidate["allocations"]))  # in no set order
    is_stored_time = re.fullmatch(rf"/resource_providers/[^/]+|.*/inventories/\w+|/allocations/{WEB}|.*UNUSED", path)
    return body, is_stored_time and response.headers["last-modified"]


def answers_to(client, reads):
    return {(version, path): answer_to(client, version, path) for version, paths in reads.items() for path in paths}


def assert_every_route_is_read(client, paths):
    routes = {route for route, methods in client.read("/openapi.json")["paths"].items() if "get" in methods}
    patterns = {route: re.sub(r"{\w+}", "[^/]+", route) + r"(\?.*)?" for route in routes}
    unread = {route for route in routes if not any(re.fullmatch(patterns[route], path) for path in paths)}
    assert unread == {"/", "/openapi.json", "/healthcheck", "/metrics"}


def follow_the_changelog(folder):
    unreleased = CHANGELOG.read_text().partition("\n0.1.0\n")[0]
    commands = re.findall(r"^ +(placement-.*)$", unreleased.partition("\nUpgrading")[2], re.MULTILINE)
    assert commands[0] == "placement-manage db sync"
    for command in commands:
        result = run(folder, *shlex.split(command))
        assert result.returncode == 0, result.stdout + result.stderr


class Released(Service):
    def __init__(self, url):
        super().__init__(url, {"placement_database": {"sync_on_startup": True}}, venv=released_venv())

    def prepare(self):
        """The worker makes the schema, which saves starting a command."""


def test_every_read_is_the_same_and_moves_carry_on(database_url, client_on):
    with Released(database_url) as old:
        fill(old.client)
        reads = reads_of(old.client)
        assert_every_route_is_read(old.client, reads["1.101"])
        before = answers_to(old.client, reads)
        old.stop()
        follow_the_changelog(old.folder)
    client = client_on(database_url)
    for read, answer in answers_to(client, reads).items():
        assert answer == before[read], read
    assert faults_in(database_url) == []

    def workload_of(consumer):
        return client.read(f"/allocations/{consumer}", version="1.101")["workload"]

    # The moving server is still a db, so it may not join the other one.
    client.set_inventories(A, {"VCPU": 16})
    assert error_of(client.try_claim(MOVING, {A: {"VCPU": 4}}))["code"] == "placement.affinity_violation"
    client.claim(MOVING, {C: {"VCPU": 4}})
    client.release(MIGRATION)
    hand_over(client, ITS_MIGRATION, LEAVING)
    assert (workload_of(MOVING), workload_of(LEAVING)) == ("db", "batch")
    assert client.candidates(f"{FLAT}&workload=db&order=pack", version="1.101") == [{D: {"VCPU": 1}}, {B: {"VCPU": 1}}]
    assert faults_in(database_url) == []


def test_a_worker_that_was_left_running_cannot_write(sqlite_url, client_on):
    with Released(sqlite_url) as old:
        old.client.provider("a", {"VCPU": 8})
        client = client_on(sqlite_url)
        assert old.client.try_claim(DB, {A: {"VCPU": 1}}).is_server_error
    assert client.usages(A) == {"VCPU": 0}


# Between them, these use every name that the released manual shows to the authors of plug-ins.
EVERY_NAME = """
def thorough(candidate, context):
    host = candidate.host
    assert host.id > 0 and host.root in list(host.providers) and context.workload == "batch"
    assert "CUSTOM_FLAT" in host.root.traits and len(host.root.uuid) == 36 and len(host.root.aggregates) < 2
    ((provider, name, amount),) = candidate.takes
    ((stock, taken),) = candidate.stock_taken
    assert (name, taken, stock.capacity) == ("VCPU", amount, provider.inventories[name].capacity)
    context.notes.setdefault(provider.name, context.random.random())
    return 1 / (1 + stock.capacity - stock.used)


def second_best(batch):
    assert batch.host_subset_size == 1 and 0 <= batch.random.random() < 1
    while True:
        best, second, *_ = batch.ranked()
        is_clean, weight = best.standing
        assert is_clean and weight == 0
        yield batch.again(second)
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """The released manual's example package and the plug-ins above, where any service will find them."""
    example = "docs/examples/plugins"
    (tmp_path / "my_plugins.py").write_text(released_file(f"{example}/my_plugins.py") + EVERY_NAME)
    groups = tomllib.loads(released_file(f"{example}/pyproject.toml"))["project"]["entry-points"]
    groups["placement.weighers"]["thorough"] = "my_plugins:thorough"
    groups["placement.selectors"]["second_best"] = "my_plugins:second_best"
    (folder := tmp_path / "my_plugins-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: my-plugins\nVersion: 1.0\n")
    sections = (f"[{group}]\n" + "\n".join(map(" = ".join, names.items())) for group, names in groups.items())
    (folder / "entry_points.txt").write_text("\n".join(sections))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def choices_of_the_plugins(client):
    consumers = [uuid_of(f"new {number}") for number in range(20)]
    batch = {"request": FLAT, "consumers": consumers, "workload": "batch", "dry_run": True}
    batch |= {"project_id": "project", "user_id": "user", "consumer_type": "INSTANCE"}
    choices = {}
    for order in ("two_ends", "thorough"):
        choices[order] = client.search(f"{FLAT}&order={order}&workload=batch", version="1.101")
        for selection in ("reweigh", "fill_up", "second_best"):
            body = batch | {"order": order, "selection": selection}
            choices[order, selection] = succeeded(client.post("/placements", body, version="1.101"))
    return choices


def test_plugins_written_for_the_release_choose_the_same(plugins, sqlite_url):
    with Released(sqlite_url) as old:
        fill(old.client)
        before = choices_of_the_plugins(old.client)
    with closing(Service(sqlite_url, {"placement_database": {"sync_on_startup": True}})) as new:
        new.start()
        assert choices_of_the_plugins(new.client) == before
