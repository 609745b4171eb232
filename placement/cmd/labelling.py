"""Reads nova's servers, and writes their workloads through this service's API."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from keystoneauth1.exceptions import NotFound
from msgspec import Struct

from placement.api.errors import one_line
from placement.api.versions import Feature
from placement.cmd import cloud
from placement.cmd.progress import progress
from placement.objects.errors import BadInput
from placement.objects.names import canonical_uuid
from placement.objects.scheduling.rules.flavors import TRAIT_PREFIX

# The first at which both a server and the list of flavors show extra specs.
_COMPUTE_VERSION = "2.61"
_WORKLOAD_SPEC = re.compile(f"trait[^:]*:{TRAIT_PREFIX}(.+)")

Outcome = Literal["labelled", "unchanged", "kept", "skipped"]
_MEANINGS: dict[Outcome, str] = {
    "labelled": "labelled",
    "unchanged": "already labelled",
    "kept": "left with another workload, which --replace would change",
    "skipped": "skipped, as they hold no allocations (shelved, or in error)",
}


class Server(Struct):
    uuid: str
    name: str
    project_id: str
    flavor: str
    workload: str
    previous_workload: str | None = None
    outcome: Outcome = "skipped"


class Report(Struct):
    dry_run: bool
    servers: list[Server]


def choose_servers(flavors: list[str], projects: list[str], workload: str | None) -> list[Server]:
    """Those of any of `flavors` in any of `projects`, each with the workload that it should have."""
    project_ids = {_project_id(project) for project in projects}
    # A server holds a copy of its flavor as it was at the boot, in which only the name leads back to the flavor.
    current = {flavor["name"]: flavor for flavor in _pages("flavors", is_public="none")}
    names_by_id = {flavor["id"]: name for name, flavor in current.items()}
    names = {given if given in current else names_by_id.get(given, given) for given in flavors}
    unknown, chosen = names - set(current), []
    with progress("Reading servers") as bar:
        for server in _pages("servers", all_tenants="true"):
            bar.advance()
            flavor, project = server["flavor"]["original_name"], server["tenant_id"]
            unknown.discard(flavor)
            if (names and flavor not in names) or (projects and project not in project_ids):
                continue
            wanted = workload or _named_by(flavor, current.get(flavor, {})) or _named_by(flavor, server["flavor"])
            if wanted:
                chosen.append(Server(server["id"], server["name"], project, flavor, wanted))
    if unknown:
        raise BadInput(
            f"No flavor has the name or ID {min(unknown)!r}, and no server was booted from one of that name."
        )
    return chosen


def label_servers(servers: list[Server], replace: bool, dry_run: bool) -> Report:
    placement = cloud.connect("placement")
    placement.default_microversion = Feature.CONSUMER_LABELS.version
    # A bad name or the wrong service is refused here, before any write and in a dry run too.
    for workload in {server.workload for server in servers}:
        placement.get("/consumers", params={"workload": workload, "limit": 1})
    with progress("Checking servers" if dry_run else "Labelling servers", len(servers)) as bar:
        for server in servers:
            path = f"/consumers/{server.uuid}/workload"
            try:
                server.previous_workload = placement.get(path).json()["workload"]
                server.outcome = _outcome(server, replace)
                if server.outcome == "labelled" and not dry_run:
                    placement.put(path, json={"workload": server.workload})
            except NotFound:
                server.outcome = "skipped"
            bar.advance()
    return Report(dry_run, servers)


def draw(report: Report) -> None:
    counts = Counter((server.flavor, server.workload, server.outcome) for server in report.servers)
    for (flavor, workload, outcome), count in sorted(counts.items()):
        meaning = "to be labelled" if report.dry_run and outcome == "labelled" else _MEANINGS[outcome]
        print(one_line(f"{flavor} as {workload}: {count:,} {meaning}"))
    if not counts:
        print("Found no server to label. Without --workload, only those whose flavor names a workload are labelled.")
    if report.dry_run:
        print("Dry run: nothing was written.")


def _outcome(server: Server, replace: bool) -> Outcome:
    if server.previous_workload == server.workload:
        return "unchanged"
    return "labelled" if replace or server.previous_workload is None else "kept"


def _named_by(name: str, flavor: dict[str, Any]) -> str | None:
    forbidden = (key for key, value in flavor.get("extra_specs", {}).items() if value == "forbidden")
    workloads = sorted({match[1] for key in forbidden if (match := _WORKLOAD_SPEC.fullmatch(key))})
    if len(workloads) > 1:
        raise BadInput(f"The flavor {name!r} names more than one workload: {', '.join(workloads)}.")
    return workloads[0] if workloads else None


def _project_id(name_or_id: str) -> str:
    if uuid := canonical_uuid(name_or_id):
        return uuid.replace("-", "")  # as Keystone writes it
    identity = cloud.connect("identity")
    identity.version = "3"
    found = identity.get("/projects", params={"name": name_or_id}).json()["projects"]
    if len(found) != 1:
        raise BadInput(f"{len(found)} projects are named {name_or_id!r}. Give the ID of the one that you mean.")
    return str(found[0]["id"])


def _pages(collection: str, **query: str) -> Iterator[dict[str, Any]]:
    compute = cloud.connect("compute")
    while True:
        page = compute.get(f"/{collection}/detail", params=query, microversion=_COMPUTE_VERSION).json()
        yield from page[collection]
        if not page.get(f"{collection}_links"):
            return
        query["marker"] = page[collection][-1]["id"]
