"""One of the two services on its copy of a fleet, under whichever settings a case asks for."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from more_itertools import chunked

from benchmarks import wire
from tests.support.databases import execute
from tests.support.service import Service
from tests.support.upstream import upstream_venv

OURS, UPSTREAM = "ours", "upstream"
OWNER = {"project_id": "benchmark", "user_id": "benchmark"}

_CLAIMED = {
    OURS: "SELECT uuid FROM consumers WHERE project_id = :project",
    UPSTREAM: "SELECT DISTINCT uuid FROM consumers JOIN projects ON projects.id = project_id "
    "JOIN allocations ON consumer_id = uuid WHERE external_id = :project",
}


@dataclass(frozen=True)
class Setup:
    """`purpose` tells apart two services that are otherwise alike."""

    config: dict = field(default_factory=dict)
    workers: int = 1
    purpose: str = ""


class Side:
    def __init__(self, name, database_url):
        self.name = name
        self.peak_megabytes = 0
        self._database_url = database_url
        self._services = {}

    def service(self, setup):
        """Started at first use, and idle by the time that it is returned."""
        if repr(setup) not in self._services:
            venv = upstream_venv() if self.name == UPSTREAM else None
            service = Service(self._database_url, setup.config, workers=setup.workers, venv=venv)
            try:
                service.start()
                _wait_until_idle(service)
            except BaseException:
                service.close()
                raise
            self._services[repr(setup)] = service
        return self._services[repr(setup)]

    def stop(self, setup):
        self._close(self._services.pop(repr(setup)))

    def close(self):
        while self._services:
            self._close(self._services.popitem()[1])

    def release_claims(self, setup):
        """Put the fleet back as it was built, so that no case or run changes the next."""
        claimed = execute(self._database_url, _CLAIMED[self.name], project=OWNER["project_id"])
        for consumers in chunked(claimed, 500):
            body = {uuid: {"allocations": {}, **OWNER} for (uuid,) in consumers}
            wire.call(self.service(setup).port, "POST", "/allocations", body, "1.13")

    def log_tail(self, setup):
        service = self._services.get(repr(setup))
        return "\n".join(service.log.read_text().splitlines()[-25:]) if service else ""

    def _close(self, service):
        if service.process.poll() is None:
            self.peak_megabytes = max([self.peak_megabytes, *map(_peak_megabytes, service.worker_processes())])
        service.close()


def _peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return sum(int(kilobytes) for kilobytes in re.findall(r"VmHWM:\s*(\d+)", status)) / 1024


def _wait_until_idle(service):
    """One worker answers while the others still load."""
    before = None
    while True:
        spent = [sum(worker.cpu_times()[:2]) for worker in service.worker_processes()]
        if spent == before:
            return
        before = spent
        time.sleep(0.1)
