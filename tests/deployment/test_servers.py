"""placement-api, and an installation outside the checkout under gunicorn and uWSGI."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
from uv import find_uv_bin

from tests.deployment.programs import ETC, ROOT, assert_refused, run, serving
from tests.support.client import uuid_of
from tests.support.processes import free_port
from tests.support.service import write_config


def assert_takes_the_longest_urls_of_nova(client):
    aggregates = [uuid_of(f"aggregate {number}") for number in range(200)]
    pool = client.pool("far pool", {"DISK_GB": 10}, aggregates[-1:])
    query = urlencode({"member_of": "in:" + ",".join(aggregates), "required": "MISC_SHARES_VIA_AGGREGATE"})
    assert [found["uuid"] for found in client.read(f"/resource_providers?{query}")["resource_providers"]] == [pool]

    device, traits = "CUSTOM_PCI_8086_1572", ["COMPUTE_MANAGED_PCI_DEVICE", "CUSTOM_PHYSNET_DATACENTRE"]
    host = client.provider("pci host", {device: 64}, traits=traits)
    group = {"resources": f"{device}:1", "required": ",".join(traits), "in_tree": host}
    groups = {f"{key}{uuid_of('request')}-{index}": value for index in range(64) for key, value in group.items()}
    assert client.candidates(urlencode(groups | {"group_policy": "none", "limit": 1000})) == [{host: {device: 64}}]


def test_local_serves_a_demo_and_keeps_its_data(tmp_path):
    port = free_port()
    command = [
        "placement-api",
        "--local",
        "--demo",
        f"--bind=127.0.0.1:{port}",
        "--workers=2",
        "--database=demo.db",
    ]
    with serving(tmp_path, port, *command) as client:
        assert client.candidates("resources=VCPU:1")
        assert_takes_the_longest_urls_of_nova(client)
        providers = client.read("/resource_providers")
    assert f"http://127.0.0.1:{port}/allocation_candidates" in (tmp_path / "output").read_text()
    assert (tmp_path / "demo.db").exists()
    with serving(tmp_path, port, *command) as client:
        assert client.read("/resource_providers") == providers


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_local_refuses_to_listen_beyond_loopback(tmp_path, dead_port, host):
    assert_refused(run(tmp_path, "placement-api", "--local", f"--bind={host}:{dead_port}"), "loopback")
    assert list(tmp_path.iterdir()) == []


def test_without_local_it_needs_a_configuration(tmp_path, dead_port):
    assert_refused(run(tmp_path, "placement-api", f"--bind=127.0.0.1:{dead_port}"), "no configuration file")


def test_a_file_that_names_no_strategy_means_keystone(tmp_path, sqlite_url, absent_keystone):
    options = {"keystone_authtoken": absent_keystone, "placement_database": {"sync_on_startup": True}}
    written = write_config(tmp_path, sqlite_url, options)
    config = written.rename(tmp_path / "other.conf")
    config.write_text(config.read_text().replace("auth_strategy = noauth2", ""))
    port = free_port()
    command = ["placement-api", "--config-file", config, f"--bind=127.0.0.1:{port}", "--workers=1"]
    with serving(tmp_path, port, *command) as client:
        assert client.get("/traits", headers={"x-auth-token": None}).status_code == 401
        assert client.get("/traits", headers={"x-auth-token": "admin"}).status_code == 503  # Keystone is away


def succeed(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of what a commit of the working tree would hold."""
    folder = tmp_path_factory.mktemp("source")
    for name in succeed("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    succeed("git", "init", cwd=folder)
    succeed("git", "add", ".", cwd=folder)
    succeed("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def install_and_migrate(tmp_path_factory):
    """One new environment serves both tests, so that the libraries are compiled once."""
    programs = tmp_path_factory.mktemp("installed") / "bin"
    succeed(find_uv_bin(), "venv", "--python", sys.executable, programs.parent)

    def install(folder, database_url, *packages):
        options = ["--python", programs / "python", "--reinstall-package=butterfly-placement"]
        succeed(find_uv_bin(), "pip", "install", *options, *packages)
        write_config(folder, database_url)
        migrated = run(folder, programs / "placement-manage", "db", "sync")
        assert migrated.returncode == 0, migrated.stderr
        return programs

    return install


def test_from_a_wheel_under_uwsgi(source, install_and_migrate, tmp_path, sqlite_url):
    succeed(find_uv_bin(), "build", "--out-dir", tmp_path, source)
    programs = install_and_migrate(tmp_path, sqlite_url, *tmp_path.glob("*.whl"), "pyuwsgi")
    port = free_port()
    (tmp_path / "uwsgi.ini").write_text((ETC / "uwsgi.ini").read_text().replace(":8778", f":{port}"))
    with serving(tmp_path, port, programs / "pyuwsgi", "--ini", "uwsgi.ini") as client:
        assert_takes_the_longest_urls_of_nova(client)
        client.process.terminate()
        client.process.wait(60)
    database = Path(sqlite_url.removeprefix("sqlite:///"))
    assert list(database.parent.glob(f"{database.name}*")) == [database]


def test_from_a_git_url_under_gunicorn(source, install_and_migrate, tmp_path, make_database):
    package = f"butterfly-placement[mysql] @ git+{source.as_uri()}"
    programs = install_and_migrate(tmp_path, make_database("mariadb"), package)
    port = free_port()
    options = [f"--bind=127.0.0.1:{port}", "--limit-request-line=0"]
    with serving(tmp_path, port, programs / "gunicorn", *options, "placement.wsgi.api:application") as client:
        assert_takes_the_longest_urls_of_nova(client)
