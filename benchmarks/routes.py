"""Every route and command that the main suite leaves out."""

import subprocess
import time

from benchmarks.cases import claim_body
from benchmarks.fleets import random_uuid, zone
from benchmarks.sides import OWNER

_SPECS = {"VCPU": {"total": 64}, "MEMORY_MB": {"total": 65_536}}


def _stepper(turn, **names):
    """Times a request as a step named for its route, whose braces are filled from `names`."""

    def step(method, route, body=None, version="1.36", label=""):
        name = f"{method} {route}{label}"
        return turn.timed(method, route.format(**names), body, version, step=name)

    return step


def names_come_and_go(turn):
    name = f"CUSTOM_{turn.random.getrandbits(64):X}"
    step = _stepper(turn, name=name, other=f"{name}_2")
    step("PUT", "/traits/{name}")
    step("GET", "/traits/{name}")
    step("DELETE", "/traits/{name}")
    step("PUT", "/resource_classes/{name}")
    step("GET", "/resource_classes/{name}")
    step("PUT", "/resource_classes/{name}", {"name": f"{name}_2"}, "1.2", label=" (rename)")
    step("DELETE", "/resource_classes/{other}")
    step("POST", "/resource_classes", {"name": name})
    turn.call("DELETE", f"/resource_classes/{name}")


def a_provider_comes_and_goes(turn):
    uuid, host = random_uuid(turn.random), turn.host()
    step = _stepper(turn, uuid=uuid)
    own = "/resource_providers/{uuid}"

    def current(**body):
        return {"resource_provider_generation": _generation(turn, uuid), **body}

    step("POST", "/resource_providers", {"uuid": uuid, "name": uuid})
    step("GET", own)
    step("PUT", f"{own}/inventories", current(inventories=_SPECS))
    step("POST", f"{own}/inventories", current(resource_class="DISK_GB", total=100))
    step("PUT", f"{own}/inventories/DISK_GB", current(total=200))
    step("GET", f"{own}/inventories/DISK_GB")
    step("DELETE", f"{own}/inventories/DISK_GB")
    step("PUT", f"{own}/traits", current(traits=host.root.traits))
    step("PUT", f"{own}/aggregates", current(aggregates=[zone(0), zone(1)]))
    step("PUT", own, {"name": f"renamed-{uuid}"}, label=" (rename)")
    step("PUT", own, {"name": uuid, "parent_provider_uuid": host.root.uuid}, "1.37", label=" (re-parent)")
    step("DELETE", f"{own}/traits")
    step("DELETE", f"{own}/inventories")
    step("DELETE", own)


def an_instance_moves(turn):
    instance, migration = random_uuid(turn.random), random_uuid(turn.random)
    first, second = turn.host().small_claim, turn.host().small_claim
    step = _stepper(turn, uuid=instance, migration=migration)
    turn.call("PUT", f"/allocations/{instance}", claim_body(first))
    step("POST", "/allocations", {instance: claim_body(second, 1), migration: claim_body(first)})
    step("PUT", "/allocations/{uuid}", claim_body(first, 2), label=" (rewrite)")
    listed = [{"resource_provider": {"uuid": key}, "resources": amounts} for key, amounts in second.items()]
    step("PUT", "/allocations/{migration}", {"allocations": listed, **OWNER}, "1.8", label=" (at 1.8)")
    step("PUT", "/allocations/{uuid}", claim_body({}, 3), label=" (empty)")
    step("DELETE", "/allocations/{migration}")


def a_tree_is_reshaped(turn):
    root, child, consumer = (random_uuid(turn.random) for _ in range(3))
    turn.call("POST", "/resource_providers", {"uuid": root, "name": root})
    turn.call("POST", "/resource_providers", {"uuid": child, "name": child, "parent_provider_uuid": root})
    stocked = {"resource_provider_generation": 0, "inventories": _SPECS}
    turn.call("PUT", f"/resource_providers/{root}/inventories", stocked)
    turn.call("PUT", f"/allocations/{consumer}", claim_body({root: {"VCPU": 1}}))
    emptied = {"resource_provider_generation": _generation(turn, root), "inventories": {}}
    body = {
        "inventories": {root: emptied, child: stocked},
        "allocations": {consumer: claim_body({child: {"VCPU": 1}}, 1)},
    }
    turn.timed("POST", "/reshaper", body)
    turn.call("DELETE", f"/allocations/{consumer}")
    turn.call("DELETE", f"/resource_providers/{child}")
    turn.call("DELETE", f"/resource_providers/{root}")


def _generation(turn, provider):
    return turn.call("GET", f"/resource_providers/{provider}").json()["generation"]


def commands(turn):
    _time_commands(
        turn,
        "placement-manage db sync",
        "placement-manage db version",
        "placement-manage db stamp head",
        "placement-manage db online_data_migrations",
        "placement-status upgrade check",
    )


def fleet_commands(turn):
    """Those that upstream does not have. None of them writes."""
    host = turn.fleet.host(0).root.name
    _time_commands(
        turn,
        "placement-manage hosts",
        "placement-manage capacity",
        f"placement-manage tree {host}",
        "placement-manage explain resources=VCPU:512",
        "placement-manage headroom resources=VCPU:8,MEMORY_MB:16384",
        f"placement-manage drain {host}",
        f"placement-manage remove --dry-run --with-allocations {host}",
    )


def _time_commands(turn, *commands):
    service = turn.side.service(turn.setup)
    for command in commands:
        program, *arguments = command.split()
        line = [service.bin / program, "--config-file", service.config_file, *arguments]
        start = time.perf_counter()
        subprocess.run(line, cwd=service.folder, capture_output=True, check=True)
        turn.seconds[command] = time.perf_counter() - start
