import signal
import sys

import pytest

from placement.cmd import manage as command
from tests.operations.fleet import build_fleet
from tests.support.service import write_config


@pytest.fixture
def fleet(client):
    """A client at 1.101 of the fleet that `build_fleet` describes."""
    return build_fleet(client)


@pytest.fixture
def sqlite_fleet(sqlite_client):
    return build_fleet(sqlite_client)


@pytest.fixture
def manage(tmp_path, monkeypatch, capsys):
    """`manage(url, *arguments)` runs the command in this process, and gives its status, output and errors."""

    def run(url, *arguments):
        monkeypatch.setattr(sys, "argv", ["manage", f"--config-file={write_config(tmp_path, url)}", *arguments])
        with pytest.raises(SystemExit) as exit:
            command.main()
        return exit.value.code, *capsys.readouterr()

    handler = signal.getsignal(signal.SIGPIPE)
    yield run
    signal.signal(signal.SIGPIPE, handler)
