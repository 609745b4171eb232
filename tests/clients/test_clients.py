"""The programs that clouds run, unchanged, finding the service through Keystone's catalogue."""

import json

import pytest

from tests.support.client import uuid_of

ZONE, SERVER = uuid_of("cli zone"), uuid_of("cli server")


def test_nova_reports_claims_moves_reshapes_and_deletes(run_script, keystone, tmp_path):
    config = tmp_path / "nova.conf"
    config.write_text("\n".join(["[placement]", *(f"{k} = {v}" for k, v in keystone.login("nova").items())]))
    run_script("nova_lifecycle.py", "--config-file", config)


def test_openstacksdk(run_script):
    run_script("sdk_lifecycle.py")


@pytest.fixture
def openstack(run_client):
    def run(command, shows=True):
        result = run_client("openstack", *command.split(), *(["--format=json"] if shows else []))
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout) if shows else None

    return run


def test_the_command_line(openstack, run_client):
    # At 1.0 the client learns of the new provider only by following Location.
    host = openstack("--os-placement-api-version=1.0 resource provider create cli-host")["uuid"]
    assert openstack(f"resource provider aggregate set {host} --aggregate {ZONE} --generation 0") == [{"uuid": ZONE}]
    (stock,) = openstack(f"resource provider inventory set {ZONE} --aggregate --resource PCPU=8")
    assert (stock["resource_provider"], stock["total"]) == (host, 8)
    assert openstack(f"resource provider trait set {host} --trait HW_CPU_X86_SSE") == [{"name": "HW_CPU_X86_SSE"}]

    newest = "--os-placement-api-version=1.39"
    (row,) = openstack(f"{newest} allocation candidate list --resource PCPU=2 --required HW_CPU_X86_SSE,HW_NUMA_ROOT")
    assert (row["resource provider"], row["inventory used/capacity"]) == (host, "PCPU=0/8")
    owner = "--project-id cli-project --user-id cli-user"
    openstack(f"resource provider allocation set {SERVER} --allocation rp={host},PCPU=2 {owner}")
    assert openstack("resource usage show cli-project") == [{"resource_class": "PCPU", "usage": 2}]

    refused = run_client("openstack", "resource", "provider", "inventory", "show", host, "VCPU")
    assert refused.returncode == 1
    assert f"No inventory of class VCPU for {host}" in refused.stderr

    assert openstack(f"resource provider allocation unset {SERVER}") == []
    openstack(f"resource provider delete {host}", shows=False)
