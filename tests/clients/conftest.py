"""One small cloud for all of these tests: Keystone, and this service in its catalogue under /placement."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.clients.keystone import Keystone
from tests.support.nova import clients_venv
from tests.support.service import Service


@pytest.fixture(scope="session")
def keystone(tmp_path_factory):
    with Keystone(tmp_path_factory.mktemp("keystone")).running() as server:
        services = "projects/" + server.create("project", name="service", domain_id="default")
        server.add_user("placement", services, ["admin"])
        server.add_user("nova", services, ["admin", "service"])
        server.add_user("neutron", services, ["service"])
        yield server


@pytest.fixture(scope="session")
def placement(keystone, tmp_path_factory):
    config = {
        "DEFAULT": {"debug": True},
        "api": {"auth_strategy": "keystone"},
        "keystone_authtoken": keystone.login("placement") | {"www_authenticate_uri": keystone.url},
    }
    database = f"sqlite:///{tmp_path_factory.mktemp('placement')}/placement.db"
    service = Service(database, config, gunicorn_options=["--env=SCRIPT_NAME=/placement", "--access-logfile=-"])
    with service:
        service.url += "/placement"
        entry = keystone.create("service", name="placement", type="placement")
        for interface in ("public", "internal"):
            keystone.create("endpoint", service_id=entry, interface=interface, region_id="one", url=service.url)
        yield service


@pytest.fixture(scope="session")
def run_client(keystone, placement, tmp_path_factory):
    """`run_client("openstack", ...)` runs a program of the clients' environment as nova's user."""
    programs = clients_venv() / "bin"
    home = tmp_path_factory.mktemp("home")
    login = {f"OS_{name.upper()}": value for name, value in keystone.login("nova").items()}
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONWARNINGS": "ignore", **login}

    def run(program, *arguments):
        command = [programs / program, *arguments]
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture
def run_script(run_client):
    """Runs a file of scripts/, which holds its own assertions, in the clients' environment."""

    def run(name, *arguments):
        result = run_client("python", Path(__file__).with_name("scripts") / name, *arguments)
        assert result.returncode == 0, result.stdout + result.stderr

    return run
