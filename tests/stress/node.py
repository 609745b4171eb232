"""`placement-api` on loopback, with its workers in reach."""

import contextlib
import subprocess
import sys
import time

import httpx
import psutil

from placement.db.admin import integrity, schema
from placement.db.connection.database import Database
from placement.db.connection.engine import Settings
from tests.support.service import Service


def opened(url):
    return contextlib.closing(Database(Settings(url)))


def migrate(url):
    with opened(url) as database:
        schema.upgrade(database)
    return url


def faults_in(url):
    with opened(url) as database:
        return [f"{fault.subject}: {fault.problem}" for fault in integrity.check(database)]


class Node(Service):
    """`prelude` is Python that runs in the server before it starts."""

    def __init__(self, database_url, config=None, workers=4, prelude=""):
        super().__init__(database_url, config, workers=workers)
        self.prelude = prelude

    def prepare(self):
        """The schema is left to the caller."""

    def start(self):
        program = f"{self.prelude}\nfrom placement.cmd.api import main\nmain()"
        options = [f"--config-file={self.config_file}", f"--bind=127.0.0.1:{self.port}"]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", program, *options, f"--workers={self.workers}"],
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        wait_until(lambda: self.process.poll() is not None or self.answers("/"), "placement-api starts")
        assert self.process.poll() is None, self.log.read_text()
        wait_until(lambda: len(self.worker_processes()) == self.workers, "every worker starts")

    def answers(self, path="/resource_classes/VCPU"):
        try:
            return self.client.get(path).is_success
        except httpx.TransportError:
            return False

    def worker_processes(self):
        return psutil.Process(self.process.pid).children()


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s until {what}"
        time.sleep(0.05)
