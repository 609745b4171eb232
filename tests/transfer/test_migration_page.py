"""docs/migration.rst, step by step, with the real OpenStack Placement at both ends."""

import re
import shlex
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.client import succeeded, uuid_of
from tests.support.service import Service
from tests.support.upstream import upstream_venv

PAGE = Path(__file__).parents[2] / "docs/migration.rst"
ZONE, HOST = uuid_of("zone"), uuid_of("host")


def fill(client):
    early = client.provider("older than its parent", {"CUSTOM_GOLD": 4}, traits=["CUSTOM_FAST"])
    vcpu = {"total": 64, "reserved": 4, "max_unit": 32, "allocation_ratio": 1.5}
    client.provider("host", {"VCPU": vcpu, "MEMORY_MB": 4096}, traits=["HW_CPU_X86_AVX"], aggregates=[ZONE])
    succeeded(client.put(f"/resource_providers/{early}", {"name": "d\xe9vice", "parent_provider_uuid": HOST}))
    pool = client.pool("pool", {"DISK_GB": {"total": 1000, "min_unit": 10, "step_size": 10}}, [ZONE])
    client.create_custom("resource_classes", ["CUSTOM_UNUSED"])
    client.create_custom("traits", ["CUSTOM_UNUSED"])

    client.claim(uuid_of("vm"), {HOST: {"VCPU": 1}})
    resized = {HOST: {"VCPU": 2, "MEMORY_MB": 512}, early: {"CUSTOM_GOLD": 1}, pool: {"DISK_GB": 20}}
    client.claim(uuid_of("vm"), resized, consumer_generation=1)
    client.claim(uuid_of("move"), {HOST: {"VCPU": 4}}, consumer_type="MIGRATION", user_id="other")
    ancient = {"allocations": [{"resource_provider": {"uuid": pool}, "resources": {"DISK_GB": 10}}]}
    succeeded(client.put(f"/allocations/{uuid_of('ancient')}", ancient, version="1.0"))

    shrunk = client.provider("shrunk", {"VCPU": 8})
    client.claim(uuid_of("big"), {shrunk: {"VCPU": 8}})
    client.set_inventories(shrunk, {"VCPU": 4})


def in_any_order(value):
    if isinstance(value, dict):
        return {key: in_any_order(value[key]) for key in sorted(value)}
    return sorted(map(in_any_order, value), key=repr) if isinstance(value, list) else value


def every_read(client):
    paths = ["/resource_providers", "/resource_classes", "/traits", "/traits?associated=true"]
    dated = ["/resource_classes/CUSTOM_GOLD", "/resource_classes/VCPU"]
    for provider in client.read("/resource_providers")["resource_providers"]:
        own = f"/resource_providers/{provider['uuid']}"
        dated += [own, f"{own}/inventories"]
        paths += [f"{own}/{part}" for part in ("traits", "aggregates", "usages", "allocations")]
        paths += [f"/allocations/{consumer}" for consumer in client.read(f"{own}/allocations")["allocations"]]
    paths += [
        f"/resource_providers?member_of={ZONE}",
        "/allocation_candidates?resources=VCPU:1,DISK_GB:10",
        "/allocation_candidates?resources=VCPU:1&resources1=CUSTOM_GOLD:1&required1=CUSTOM_FAST",
    ]
    answers = {path: client.read(path) for path in paths + dated}
    answers |= {f"time of {path}": client.get(path).headers["last-modified"] for path in dated}
    for query in ("project_id=project", "project_id=project&user_id=other"):
        answers[query] = client.read(f"/usages?{query}", version="1.37")
    return in_any_order(answers)


def follow(service, command, **variables):
    """Run one of the page's commands, and return what it printed."""
    assert f"placement-manage {command}\n" in PAGE.read_text()
    filled = re.sub(r"\$(\w+)", lambda match: variables[match[1]], command)
    return service.manage(*shlex.split(filled)).stdout


@pytest.mark.engines("postgresql", "mariadb")
def test_a_cloud_moves_in_and_back_out(engine_name, make_database):
    old, new, back = (make_database(engine_name) for _ in range(3))
    with closing(Service(new)) as ours:
        with Service(old, venv=upstream_venv()) as original:
            fill(original.client)
            rehearsal = follow(ours, 'db import --dry-run "$OLD"', OLD=old)
            assert "over committed: VCPU on provider 'shrunk'" in rehearsal
            before = every_read(original.client)

        imported = follow(ours, 'db import "$OLD"', OLD=old)
        assert "Counts and usages match" in imported
        ours.start()
        assert every_read(ours.client) == before
        assert "source: " + follow(ours, 'db fingerprint "$OLD"', OLD=old) in imported
        assert "copy: " + follow(ours, "db fingerprint") in imported

        added = ours.client.provider("added", {"CUSTOM_SILVER": 2}, parent=HOST, aggregates=[ZONE])
        ours.client.claim(uuid_of("newcomer"), {added: {"CUSTOM_SILVER": 1}})
        ours.client.release(uuid_of("move"))
        after = every_read(ours.client)
        ours.stop()
        assert follow(ours, "db fingerprint") not in imported

        with closing(Service(back, venv=upstream_venv())) as restored:
            follow(restored, "db sync")
            assert "Counts and usages match" in follow(ours, 'db export "$BACK"', BACK=back)
            restored.start()
            assert every_read(restored.client) == after

            # Upstream's own ids must carry on from those that the export wrote.
            last = restored.client.provider(
                "last", {"CUSTOM_BRONZE": 1}, traits=["CUSTOM_LAST"], aggregates=[uuid_of("last zone")]
            )
            owner = {"project_id": "new", "user_id": "new", "consumer_type": "NEW"}
            restored.client.claim(uuid_of("last vm"), {last: {"CUSTOM_BRONZE": 1}}, **owner)
            assert restored.client.usages(last) == {"CUSTOM_BRONZE": 1}
