"""Runs the cases of one fleet in rounds. Within a round, every case meets the same fleet and the same flavor."""

import json
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from math import isclose
from pathlib import Path
from random import Random
from statistics import median

from benchmarks import wire
from benchmarks.cases import CAPPED, CLAIMS_BEFORE_A_SEARCH, DEFAULTS
from benchmarks.fleets import DISABLED, random_uuid
from benchmarks.nova.fleet import CPU_RATIO, FLAVORS, RESERVED_MB, used_on
from benchmarks.sides import OURS, OWNER, UPSTREAM, Setup, Side
from benchmarks.storage import Databases
from tests.support.nova import clients_venv

NOVAS_LIMIT = 1000


@dataclass
class Case:
    """`floor` is the least ratio of upstream's time to this, and `least_agreement` a share of the servers."""

    side: str
    limit: int
    rounds: int
    servers: int = 1
    stacking_order: str = ""  # our candidate_order, under a nova that stacks
    floor: float | None = None
    least_agreement: float = 0
    seconds: list[float] = field(default_factory=list)
    # For each server, how many hosts of the whole fleet nova would have preferred to the one that it got.
    better_hosts: list[int] = field(default_factory=list)

    @property
    def setup(self):
        if self.stacking_order:
            return Setup({"scheduler": {"candidate_order": self.stacking_order}})
        return CAPPED if self.side == UPSTREAM else DEFAULTS

    @property
    def milliseconds(self):
        return 1000 * median(self.seconds)

    @property
    def agreed(self):
        return self.better_hosts.count(0)


def measure(server, fleet, cases):
    """Fill in the cases, and leave the databases as they were built."""
    databases = Databases(server, fleet)
    with (
        _restored(Side(OURS, databases.ours), DEFAULTS) as ours,
        _restored(Side(UPSTREAM, databases.upstream), CAPPED) as upstream,
        _nova() as nova,
    ):
        nova("start", [_describe(fleet.host(number)) for number in range(fleet.size)], ours.service(DEFAULTS).url)
        bench = _Bench(nova, {OURS: ours, UPSTREAM: upstream}, Random(fleet.seed))
        for number in range(max(case.rounds for case in cases)):
            bench.play(FLAVORS[number % len(FLAVORS)], [case for case in cases if number < case.rounds])


class _Bench:
    def __init__(self, nova, sides, random):
        self._nova, self._sides, self._random = nova, sides, random
        self._ports = [sides[OURS].service(DEFAULTS).port, sides[UPSTREAM].service(CAPPED).port]

    def play(self, flavor, cases):
        fitting = self._fitting(flavor)
        rank = cache(lambda stacks, taken: dict(self._nova("rank", stacks, flavor, fitting, taken)))
        for case in cases:
            service, stacks = self._sides[case.side].service(case.setup), bool(case.stacking_order)
            servers = [random_uuid(self._random) for _ in range(case.servers)]
            seconds, picks = self._nova("boot", service.url, case.limit, stacks, flavor, servers)
            emptied = {server: {"allocations": {}, **OWNER} for server in servers}
            wire.call(service.port, "POST", "/allocations", emptied, "1.13")
            case.seconds.append(seconds)
            # Each pick costs a ranking of the whole fleet, so a multi-create is judged only once.
            for number, pick in enumerate(() if case.servers > 1 and case.better_hosts else picks):
                weights = rank(stacks, tuple(picks[:number]))
                own = weights[pick]
                case.better_hosts.append(sum(weight > own and not isclose(weight, own) for weight in weights.values()))
        self._move_on(flavor, list(rank(False, ())))

    def _move_on(self, flavor, ranked):
        """Boot servers for good on the emptiest and fullest hosts, so that the leaders change and no cache is warm."""
        half = CLAIMS_BEFORE_A_SEARCH // 2
        roots = list(dict.fromkeys(ranked[:half] + ranked[-half:]))
        claims = {random_uuid(self._random): {"allocations": {root: {"resources": flavor}}, **OWNER} for root in roots}
        for port in self._ports:
            wire.call(port, "POST", "/allocations", claims, "1.13")
        self._nova("record", flavor, roots)

    def _fitting(self, flavor):
        amounts = ",".join(f"{name}:{amount}" for name, amount in flavor.items())
        path = f"/resource_providers?resources={amounts}&required=!{DISABLED}"
        return [provider["uuid"] for provider in wire.call(self._ports[0], "GET", path).json()["resource_providers"]]


def _describe(host):
    cores, memory, disk = (host.root.inventories[name].total for name in ("VCPU", "MEMORY_MB", "DISK_GB"))
    used = used_on(host)
    used["MEMORY_MB"] += RESERVED_MB  # nova counts it as used
    sizes = {"cores": cores, "memory": memory, "disk": disk, "cpu_ratio": CPU_RATIO}
    return {"uuid": host.root.uuid, "name": host.root.name, "used": used, **sizes}


@contextmanager
def _restored(side, setup):
    with closing(side):
        side.release_claims(setup)  # of a run that was cut short
        yield side
        side.release_claims(setup)


@contextmanager
def _nova():
    """`nova("boot", ...)` calls that method in scheduler.py."""
    command = [clients_venv() / "bin/python", "-W", "ignore", Path(__file__).with_name("scheduler.py")]
    with (
        tempfile.TemporaryDirectory(prefix="nova-cell-") as folder,
        Path(folder, "nova.log").open("w+") as log,
        subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
    ):

        def call(*request):
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            if not (answer := process.stdout.readline()):
                log.seek(0)
                raise wire.CaseFailed(f"nova's scheduler stopped:\n{log.read()[-4000:]}")
            return json.loads(answer)

        yield call
