"""Running the installed commands as an operator would."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from tests.support.client import Client
from tests.support.processes import running_server

ROOT = Path(__file__).parents[2]
ETC = ROOT / "etc/placement"
BIN = Path(sys.prefix, "bin")


def _environment(folder):
    configured = {"OS_PLACEMENT_CONFIG_DIR": str(folder)} if (folder / "placement.conf").exists() else {}
    return {"PATH": os.environ["PATH"], "HOME": str(folder), **configured}


def run(folder, program, *arguments):
    """Run a command to its end, with `folder` as its home and the place of its placement.conf."""
    command = [BIN / program, *arguments]
    return subprocess.run(command, cwd=folder, env=_environment(folder), capture_output=True, text=True, timeout=60)


def assert_refused(result, cause, code=1):
    assert result.returncode == code, result.stdout + result.stderr
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


@contextlib.contextmanager
def serving(folder, port, program, *arguments):
    """A client of the server that this command starts. Its output goes to `folder`/output."""
    with (
        running_server([BIN / program, *arguments], port, folder / "output", _environment(folder)) as process,
        contextlib.closing(Client(f"http://127.0.0.1:{port}")) as client,
    ):
        client.process = process
        yield client
