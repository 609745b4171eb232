"""placement-manage label, against nova's API."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clients.keystone import Keystone
from tests.support.processes import free_port
from tests.support.service import Service

PROJECT = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def label(cloud, tmp_path):
    """`label(*arguments, status=0, settings=None)` runs the command with no placement.conf, and returns its output."""
    without_keystone = {
        "OS_AUTH_TYPE": "admin_token",
        "OS_TOKEN": "admin",
        "OS_ENDPOINT": cloud.service.url,
        "OS_COMPUTE_ENDPOINT_OVERRIDE": cloud.url,
    }

    def run(*arguments, status=0, settings=None, **changes):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        environment |= (without_keystone if settings is None else settings) | changes
        command = [Path(sys.prefix, "bin/placement-manage"), "label", *arguments]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stderr if status else result.stdout

    return run


def outcomes(output):
    return {server["uuid"]: server["outcome"] for server in json.loads(output)["servers"]}


def test_servers_get_the_workload_that_their_flavor_names_now(cloud, label):
    cloud.configure(api={"max_limit": 2})  # so that servers and flavors come in several pages
    web = cloud.flavor()
    old, elsewhere, shelved = cloud.boot(web), cloud.boot(web, project=PROJECT), cloud.boot(web)
    cloud.act(shelved, "shelve", then="SHELVED_OFFLOADED")
    cloud.name_workload(web, "WEB")
    new, plain = cloud.boot(web), cloud.boot(cloud.flavor())

    assert f"{web} as WEB: 2 to be labelled\n" in label("--dry-run")
    assert cloud.workload_of(old) is None
    assert outcomes(label("--json")) == {old: "labelled", elsewhere: "labelled", shelved: "skipped", new: "unchanged"}
    assert [cloud.workload_of(server) for server in (old, elsewhere, new, plain)] == ["WEB", "WEB", "WEB", None]
    assert f"{web} as WEB: 3 already labelled\n" in label()


def test_a_flavor_and_a_project_choose_the_servers_and_another_label_stays_unless_replaced(cloud, label):
    retired, web = cloud.flavor(), cloud.flavor("WEB")
    both, only_flavor = cloud.boot(retired, project=PROJECT), cloud.boot(retired)
    only_project = cloud.boot(web, project=PROJECT)
    cloud.call("DELETE", f"/flavors/{retired}")

    as_db = ["--json", "--workload=DB", f"--project= {PROJECT.upper()}"]
    assert outcomes(label(*as_db, "--flavor", retired)) == {both: "labelled"}
    assert outcomes(label(*as_db)) == {both: "unchanged", only_project: "kept"}
    assert cloud.workload_of(only_project) == "WEB"
    label(*as_db, "--replace")
    assert [cloud.workload_of(server) for server in (both, only_flavor, only_project)] == ["DB", None, "DB"]


def test_a_mistake_is_named_in_one_line_and_changes_nothing(cloud, label):
    flavor = cloud.flavor()
    server = cloud.boot(flavor)
    cloud.name_workload(flavor, "WEB")
    cloud.name_workload(flavor, "BATCH")
    refusals = {
        "--flavor or --project": label("--workload=DB", status=1),
        "'m1.typo'": label("--workload=DB", "--flavor", flavor, "--flavor=m1.typo", status=1),
        "two words": label("--workload=two words", "--flavor", flavor, "--dry-run", status=1),
        "BATCH, WEB": label(status=1),
        "OS_CLOUD": label(status=1, settings={}),
        "Unable to establish connection": label(
            status=1, OS_COMPUTE_ENDPOINT_OVERRIDE=f"http://127.0.0.1:{free_port()}"
        ),
        "403": label("--workload=DB", "--flavor", flavor, status=1, OS_TOKEN="someone"),
    }
    for cause, message in refusals.items():
        assert cause in message
        assert message.count("\n") == 1
    assert cloud.workload_of(server) is None


def test_with_keystone_it_finds_the_services_and_a_project_by_name(cloud, label, tmp_path):
    with Keystone(tmp_path).running() as keystone:
        project = keystone.create("project", name="service", domain_id="default")
        keystone.add_user("operator", f"projects/{project}", ["admin"])
        login = keystone.login("operator")
        config = {"api": {"auth_strategy": "keystone"}, "keystone_authtoken": login}
        with Service(cloud.service.database_url, config) as placement:
            for kind, url in {"placement": placement.url, "compute": cloud.url}.items():
                entry = keystone.create("service", name=kind, type=kind)
                keystone.create("endpoint", service_id=entry, interface="public", region_id="one", url=url)
            server = cloud.boot(cloud.flavor(), project=project)
            openrc = {f"OS_{name.upper()}": value for name, value in login.items()}
            assert "0 projects" in label("--project=typo", "--workload=DB", status=1, settings=openrc)

            auth = {name: value for name, value in login.items() if name != "auth_type"}
            (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"ours": {"auth": auth}}}))
            label("--project=service", "--workload=DB", settings={"OS_CLOUD": "ours"})
    assert cloud.workload_of(server) == "DB"
