"""Replays a trace of virtual machines in groups through POST /placements, under hard rules. Is any group broken?

The folder holds the files that `python -m benchmarks.traces` reads, with these columns too:

  vm_hosts.csv        rack
  vm_requests.csv     strategy (affinity, anti-affinity, fault_domain or empty), group, domain
"""

import argparse
import shutil
import sys
import tempfile
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from more_itertools import map_reduce

from benchmarks import traces
from benchmarks.simulation import ORDERS, place
from tests.support.client import Client, succeeded, uuid_of
from tests.support.service import application


class Member(NamedTuple):
    strategy: str
    group: str
    domain: str

    @property
    def workload(self):
        """Each domain of a group is a workload of its own."""
        return ".".join(self if self.strategy == "fault_domain" else self[:2]) if self.strategy else None


class Outcome(NamedTuple):
    refused: int
    groups: int
    broken: int


def rules_for(members):
    for (strategy, _), workloads in map_reduce(members, lambda one: one[:2], lambda one: one.workload, set).items():
        if strategy == "fault_domain":
            for pair in combinations(sorted(workloads), 2):
                yield {"workloads": pair, "policy": "anti-affinity", "scope": "rack"}
        elif strategy:
            yield {
                "workloads": [*workloads] * 2,
                "policy": strategy,
                "scope": "rack" if strategy == "affinity" else None,
            }


def is_broken(strategy, spots):
    """`spots` has the domain, host and rack of each member."""
    if strategy == "affinity":
        return len({rack for _, _, rack in spots}) > 1
    if strategy == "anti-affinity":
        return len({host for _, host, _ in spots}) < len(spots)
    return len({(domain, rack) for domain, _, rack in spots}) > len({rack for _, _, rack in spots})


def replay(folder, fleet, order, with_rules=True):
    racks = [rack for (rack,) in traces.read_rows(folder / "vm_hosts.csv", "rack", kind=str.strip)]
    rows = traces.read_rows(folder / "vm_requests.csv", *Member._fields, kind=str.strip)
    members = {uuid_of(f"vm {number}"): Member(*row) for number, row in enumerate(rows)}
    with tempfile.TemporaryDirectory() as own, application(f"sqlite:///{shutil.copy(fleet, own)}", seed=1) as app:
        client = Client(app, version="1.102")
        for number, rack in enumerate(racks):
            client.set_aggregates(uuid_of(f"host {number}"), [uuid_of(rack)])
        succeeded(client.put("/scopes/rack", {"aggregates": list(map(uuid_of, set(racks)))}))
        for number, rule in enumerate(rules_for(members.values()) if with_rules else ()):
            succeeded(client.put(f"/affinity_rules/rule-{number}", rule))
        for (uuid, member), shape in zip(members.items(), traces.vm_requests(folder), strict=True):
            place(client, uuid, shape.request, order, workload=member.workload)
        held = {uuid: client.read(f"/allocations/{uuid}")["allocations"] for uuid in members}
    return _judge(members, held, racks)


def _judge(members, held, racks):
    """From the allocations and the trace alone: nothing that the service says of workloads, scopes or rules."""
    host_of = {uuid_of(f"host {host} child {cell}"): host for host in range(len(racks)) for cell in (0, 1)}
    groups = {}
    for uuid, member in members.items():
        for host in {host_of[provider] for provider in held[uuid] if member.strategy}:
            groups.setdefault(member[:2], []).append((member.domain, host, racks[host]))
    broken = sum(is_broken(strategy, spots) for (strategy, _), spots in groups.items())
    return Outcome(sum(not some for some in held.values()), len(groups), broken)


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.groups", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--order", nargs="+", choices=ORDERS, default=["spread"], help="By default, spread.")
    options, has_failed = parser.parse_args(), False
    try:
        with traces.empty_fleet(traces.vm_hosts(options.folder)) as fleet:
            for order in options.order:
                for with_rules in (True, False):
                    refused, groups, broken = replay(options.folder, fleet, order, with_rules)
                    rules = "with rules" if with_rules else "no rules"
                    print(f"{order:<8}  {rules:<10}  {refused} refused, {broken} of {groups} groups broken", flush=True)
                    has_failed |= with_rules and broken > 0
    except (OSError, ValueError) as error:
        parser.error(str(error))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
