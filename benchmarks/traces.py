"""Replays production traces through POST /placements under each order. How much does the same hardware hold?

The folder holds these files, each with a header line. The manual's scheduling page names their sources.

  gpu_hosts.csv       cpu_milli, memory_mib, gpu, count
  gpu_jobs_MIX.csv    cpu_milli, memory_mib, num_gpu, gpu_milli, count; one file for each mix
  vm_hosts.csv        cpu1, ram1, cpu2, ram2: a host's two NUMA cells
  vm_requests.csv     flavor_vcpus, flavor_ram, numa: in order of arrival
"""

import argparse
import contextlib
import csv
import shutil
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import NamedTuple

from more_itertools import chunked

from benchmarks.simulation import ORDERS, place
from tests.support.client import Client, succeeded, uuid_of
from tests.support.service import application

GPU, WHOLE_GPU = "CUSTOM_GPU_MILLI", 1000
GPUS_ASKED_FOR = 1.3  # times as many as the fleet has


class Shape(NamedTuple):
    """A host's inventories or a job's amounts: on the root, and on each of some children."""

    root: dict
    children: list

    @property
    def gpu(self):
        return sum(child.get(GPU, 0) for child in self.children)

    @property
    def request(self):
        groups = {"": self.root} | {f"_{number}": child for number, child in enumerate(self.children)}
        asked = {suffix: ",".join(f"{name}:{n}" for name, n in group.items()) for suffix, group in groups.items()}
        return "&".join(f"resources{suffix}={text}" for suffix, text in asked.items() if text) + "&group_policy=isolate"


def read_rows(path, *columns, kind=int):
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file, restval="")
        if missing := set(columns).difference(rows.fieldnames or ()):
            raise ValueError(f"{path} has no column {', '.join(sorted(missing))}")
        return [[kind(row[column]) for column in columns] for row in rows]


def _compute(cpu, memory):
    return {name: amount for name, amount in {"VCPU": cpu, "MEMORY_MB": memory}.items() if amount}


def gpu_hosts(folder):
    rows = read_rows(folder / "gpu_hosts.csv", "cpu_milli", "memory_mib", "gpu", "count")
    return [Shape(_compute(cpu, ram), [{GPU: WHOLE_GPU}] * gpus) for cpu, ram, gpus, n in rows for _ in range(n)]


def gpu_jobs(folder, mix, hosts, seed):
    """The jobs shuffled, and then more of them drawn at random, until enough GPUs have been asked for."""
    rows = read_rows(folder / f"gpu_jobs_{mix}.csv", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli", "count")
    jobs = [Shape(_compute(cpu, ram), [{GPU: share}] * gpus) for cpu, ram, gpus, share, n in rows for _ in range(n)]
    if not any(job.gpu for job in jobs):
        raise ValueError(f"no job of the mix {mix} asks for a GPU")
    random, drawn, to_ask = Random(seed), [], GPUS_ASKED_FOR * sum(host.gpu for host in hosts)
    random.shuffle(jobs)
    while to_ask > 0:
        drawn.append(jobs[len(drawn)] if len(drawn) < len(jobs) else random.choice(jobs))
        to_ask -= drawn[-1].gpu
    return drawn


def vm_hosts(folder):
    rows = read_rows(folder / "vm_hosts.csv", "cpu1", "ram1", "cpu2", "ram2")
    return [Shape({}, [_compute(row[0], row[1] * 1024), _compute(row[2], row[3] * 1024)]) for row in rows]


def vm_requests(folder):
    rows = read_rows(folder / "vm_requests.csv", "flavor_vcpus", "flavor_ram", "numa")
    return [Shape({}, [_compute(cpu // cells, ram * 1024 // cells)] * cells) for cpu, ram, cells in rows]


@contextlib.contextmanager
def empty_fleet(hosts):
    """A database file to copy for each replay."""
    with tempfile.TemporaryDirectory() as folder:
        path, inventories = Path(folder, "fleet.db"), {}
        with application(f"sqlite:///{path}") as app:
            client = Client(app)
            client.create_custom("resource_classes", [GPU])
            for number, host in enumerate(hosts):
                root = client.provider(f"host {number}")
                inventories[root] = host.root
                for child, totals in enumerate(host.children):
                    inventories[client.provider(f"host {number} child {child}", parent=root)] = totals
            for some in chunked(inventories, 500):
                body = {"inventories": {uuid: _inventories(inventories[uuid]) for uuid in some}, "allocations": {}}
                succeeded(client.post("/reshaper", body))
        yield path


def _inventories(totals):
    return {"resource_provider_generation": 0, "inventories": {name: {"total": n} for name, n in totals.items()}}


def replay(fleet, jobs, order):
    """The jobs that were placed, and the median seconds that each of those took. None leaves."""
    with tempfile.TemporaryDirectory() as folder, application(f"sqlite:///{shutil.copy(fleet, folder)}", seed=1) as app:
        client = Client(app, version="1.102")
        placed, seconds = [], []
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            if place(client, uuid_of(f"job {number}"), job.request, order):
                placed.append(job)
                seconds.append(time.perf_counter() - start)
        return placed, median(seconds or [0])


def _compare_on_gpus(options):
    hosts = gpu_hosts(options.folder)
    mixes = options.mix or sorted(path.stem.removeprefix("gpu_jobs_") for path in options.folder.glob("gpu_jobs_*.csv"))
    draws = {mix: [gpu_jobs(options.folder, mix, hosts, seed) for seed in options.seed] for mix in mixes}
    capacity = sum(host.gpu for host in hosts)
    with empty_fleet(hosts) as fleet:
        for order in options.order:
            for mix in mixes:
                replays = [replay(fleet, jobs, order) for jobs in draws[mix]]
                shares = [sum(job.gpu for job in placed) / capacity for placed, _ in replays]
                speed = f"{1000 * mean(seconds for _, seconds in replays):.1f} ms for each job"
                each = ", ".join(f"{share:.2%}" for share in shares)
                print(f"{order:<8}  {mix:<12}  {mean(shares):.2%} of the GPUs given out ({each}), {speed}", flush=True)


def _compare_on_servers(options):
    hosts, requests = vm_hosts(options.folder), vm_requests(options.folder)
    for kept in (hosts[:count] for count in options.hosts):
        with empty_fleet(kept) as fleet:
            for order in options.order:
                refused = len(requests) - len(replay(fleet, requests, order)[0])
                print(f"{order:<8}  {len(kept):>5} hosts  {refused} of {len(requests)} refused", flush=True)


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.traces", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trace", choices=["gpu", "vm"], help="By default, both.")
    parser.add_argument("--order", nargs="+", choices=ORDERS, default=ORDERS, help="By default, all.")
    parser.add_argument("--mix", nargs="+", help="Of GPU jobs. By default, all in the folder.")
    parser.add_argument("--seed", nargs="+", type=int, default=[1, 2, 3], help="For GPU jobs. By default, %(default)s.")
    parser.add_argument(
        "--hosts", nargs="+", type=int, default=[1400, 1100], help="How many VM hosts to keep. By default, %(default)s."
    )
    options = parser.parse_args()
    try:
        if options.trace != "vm":
            _compare_on_gpus(options)
        if options.trace != "gpu":
            _compare_on_servers(options)
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
