import contextlib
import socket
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from placement import conf
from placement.api.app import build_application
from placement.db.admin import schema
from placement.db.connection.database import Database
from tests.support.client import Client


@pytest.fixture
def dead_port():
    """A loopback port that this test holds, and on which nothing answers."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def absent_keystone(dead_port):
    """[keystone_authtoken] options that are enough to turn away a request with no token."""
    url = f"http://127.0.0.1:{dead_port}"
    return {
        "www_authenticate_uri": url,
        "auth_url": url,
        "auth_type": "password",
        "http_request_max_retries": 0,
    }


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs one of our commands on tmp_path's placement.conf. It stays in this process, to save a second."""
    monkeypatch.setenv("OS_PLACEMENT_CONFIG_DIR", str(tmp_path))

    def run(program, *arguments):
        monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            entry_points(group="console_scripts")[program].load()()
        return subprocess.CompletedProcess(sys.argv, ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def start_with(tmp_path, make_database):
    """`start_with(content)` saves those bytes as placement.conf, migrates, and returns a worker's client."""
    with contextlib.ExitStack() as stack:

        def start(content):
            (tmp_path / "placement.conf").write_bytes(content)
            options = conf.load(["--config-file", str(tmp_path / "placement.conf")])
            with contextlib.closing(Database.from_options(options.placement_database)) as database:
                schema.upgrade(database)
            return Client(stack.enter_context(contextlib.closing(build_application(options))))

        yield start
