"""A placement service to test: as a server, or inside the test's own process."""

import configparser
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.support.client import Client
from tests.support.processes import free_port, kill_with_children, start_server, wait_until
from tests.support.running import Running


def write_config(folder, database_url, config=None, policy=None):
    """Write placement.conf, with `config` as {group: {option: value}}, and policy.yaml if there are rules."""
    parser = configparser.ConfigParser(interpolation=None)
    parser["api"] = {"auth_strategy": "noauth2"}
    parser["placement_database"] = {"connection": database_url}
    if policy is not None:
        policy_file = folder / "policy.yaml"
        policy_file.write_text(json.dumps(policy))
        parser["oslo_policy"] = {"policy_file": policy_file}
    parser.read_dict(config or {})
    path = folder / "placement.conf"
    with path.open("w") as file:
        parser.write(file)
    return path


@contextlib.contextmanager
def application(database_url, config=None, policy=None, seed=None):
    """The WSGI application on a migrated database. A second one on the same URL is a second worker."""
    # Imported here so that environments without this project, such as nova's, can still use Service.
    from placement import conf as configuration
    from placement.api.app import build_application
    from placement.db.admin import schema
    from placement.db.connection.database import Database

    config = dict(config or {})
    config["placement_database"] = {"sqlite_synchronous": False} | config.get("placement_database", {})
    with tempfile.TemporaryDirectory(prefix="placement-app-") as folder:
        config_file = write_config(Path(folder), database_url, config, policy)
        conf = configuration.load(["--config-file", str(config_file)])
        with contextlib.closing(Database.from_options(conf.placement_database)) as database:
            schema.upgrade(database)
        with contextlib.closing(build_application(conf, seed)) as app:
            yield app


class Service(Running):
    """Migrates the database and serves it on loopback with `placement-api`, after running any Python in `prelude`.

    Plain gunicorn serves it instead if there is a list of `gunicorn_options`, or a `venv` with another installation.
    """

    def __init__(self, database_url, config=None, policy=None, workers=1, venv=None, gunicorn_options=None, prelude=""):
        self.database_url = database_url
        self.workers = workers
        self.gunicorn_options = gunicorn_options or () if venv else gunicorn_options
        self.prelude = prelude
        self.bin = Path(venv or sys.prefix).absolute() / "bin"
        # Also the working directory, so that nothing is imported from the checkout by accident.
        self.folder = Path(tempfile.mkdtemp(prefix="placement-service-"))
        self.config_file = write_config(self.folder, database_url, config, policy)
        self.log = self.folder / "service.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = Client(self.url)
        self.process = None

    def manage(self, *arguments, check=True):
        """Run placement-manage, and return the completed process."""
        command = [self.bin / "placement-manage", "--config-file", self.config_file, *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if check and result.returncode:
            raise RuntimeError(f"{arguments} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
        return result

    def prepare(self):
        self.manage("db", "sync")

    def start(self):
        environment = os.environ | {"OS_PLACEMENT_CONFIG_DIR": str(self.folder)}
        options = [f"--bind=127.0.0.1:{self.port}", f"--workers={self.workers}"]
        self.process = start_server([*self._command(), *options], self.port, self.log, environment)
        wait_until(lambda: len(self.worker_processes()) >= self.workers, "every worker starts")

    def _command(self):
        if self.gunicorn_options is not None:
            return [self.bin / "gunicorn", "--timeout=600", *self.gunicorn_options, "placement.wsgi.api:application"]
        program = [self.bin / "python", "-c", f"{self.prelude}\nfrom placement.cmd.api import main\nmain()"]
        return [*(program if self.prelude else [self.bin / "placement-api"]), f"--config-file={self.config_file}"]

    def worker_processes(self):
        return psutil.Process(self.process.pid).children()

    def stop(self):
        """Let the requests in progress finish, then stop."""
        self.process.terminate()
        self.process.wait()

    def kill(self):
        """Stop as a crash would."""
        if self.process:
            kill_with_children(self.process)

    def close(self):
        self.client.close()
        self.kill()
        shutil.rmtree(self.folder)
