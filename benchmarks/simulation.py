"""Two workloads come and go on a fleet that fills. Who is refused, and who shares a host with the other?"""

import argparse
import heapq
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from statistics import mean

from tests.support.client import Client, error_of, succeeded, uuid_of
from tests.support.service import application

VCPUS_PER_HOST = 16
SIZES = (1, 2, 4)
WORKLOADS = ("web", "batch")
ORDERS = ("dense", "pack", "spread", "roomiest", "random")
# Each way to keep the workloads apart: its rule's policy, and whether each workload has half the hosts.
STRATEGIES = {
    "No rule": (None, False),
    "Dedicated aggregates": (None, True),
    "Soft rule": ("soft-anti-affinity", False),
    "Hard rule": ("anti-affinity", False),
}


@dataclass(frozen=True)
class Arrival:
    consumer: str
    workload: str
    vcpus: int
    arrives: float
    leaves: float


@dataclass
class Outcome:
    refused: int
    shared: int  # consumers that at some time had the other workload on their host
    peak_use: float


def arrivals(hosts, count, seed):
    """Demand rises from 30% to 120% of the fleet, while batch's share of it rises from 10% to 90%."""
    random, now = Random(seed), 0.0
    for number in range(count):
        progress = number / count
        # The mean lifetime is 1, so the rate of arrival is the number that would be running.
        now += random.expovariate((0.3 + 0.9 * progress) * hosts * VCPUS_PER_HOST / mean(SIZES))
        workload = WORKLOADS[random.random() < 0.1 + 0.8 * progress]
        yield Arrival(uuid_of(f"consumer {number}"), workload, random.choice(SIZES), now, now + random.expovariate(1))


def simulate(strategy, order, hosts, trace):
    policy, is_dedicated = STRATEGIES[strategy]
    with tempfile.TemporaryDirectory() as folder, application(f"sqlite:///{folder}/placement.db", seed=1) as app:
        client = Client(app, version="1.102")
        for number in range(hosts):
            client.provider(f"host {number}", {"VCPU": VCPUS_PER_HOST}, aggregates=[uuid_of(WORKLOADS[number % 2])])
        if policy:
            succeeded(client.put("/affinity_rules/apart", {"workloads": WORKLOADS, "policy": policy}))
        return _replay(client, trace, order, is_dedicated, hosts * VCPUS_PER_HOST)


def _replay(client, trace, order, is_dedicated, capacity):
    residents, departures, shared = defaultdict(set), [], set()
    refused = used = peak = 0
    for arrival in trace:
        while departures and departures[0][0] <= arrival.arrives:
            _, host, gone = heapq.heappop(departures)
            client.release(gone.consumer)
            residents[host].remove(gone)
            used -= gone.vcpus
        confinement = f"&member_of={uuid_of(arrival.workload)}" if is_dedicated else ""
        request = f"resources=VCPU:{arrival.vcpus}{confinement}"
        host = place(client, arrival.consumer, request, order, workload=arrival.workload)
        if host is None:
            refused += 1
            continue
        heapq.heappush(departures, (arrival.leaves, host, arrival))
        residents[host].add(arrival)
        if len({resident.workload for resident in residents[host]}) > 1:
            shared |= residents[host]
        used += arrival.vcpus
        peak = max(peak, used)
    return Outcome(refused, len(shared), peak / capacity)


def place(client, consumer, request, order, **fields):
    """The host, or None if there is none."""
    owner = {"project_id": "project", "user_id": "user", "consumer_type": "INSTANCE"}
    response = client.post(
        "/placements", {"request": request, "consumers": [consumer], "order": order} | owner | fields
    )
    if response.status_code == 409 and error_of(response)["code"] == "placement.no_valid_host":
        return None
    return succeeded(response)["placements"][consumer]["root_provider_uuid"]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--hosts", type=int, default=20, help="By default, %(default)s.")
    parser.add_argument("--arrivals", type=int, default=1500, help="By default, %(default)s.")
    parser.add_argument("--seed", type=int, default=1, help="By default, %(default)s.")
    parser.add_argument(
        "--order", nargs="+", choices=ORDERS, default=["spread", "pack"], help="By default, %(default)s."
    )
    options = parser.parse_args()
    if options.hosts < 2 or options.arrivals < 1:
        parser.error("it takes at least 2 hosts and 1 arrival")
    trace = list(arrivals(options.hosts, options.arrivals, options.seed))
    row = "{:<20}  {:<8}  {:>7}  {:>13}  {:>8}".format
    border = row(*("=" * width for width in (20, 8, 7, 13, 8)))
    print(border, row("Separation", "Order", "Refused", "Shared a host", "Peak use"), border, sep="\n")
    for order in options.order:
        for strategy in STRATEGIES:
            outcome = simulate(strategy, order, options.hosts, trace)
            print(row(strategy, order, outcome.refused, outcome.shared, f"{outcome.peak_use:.0%}"), flush=True)
    print(border)


if __name__ == "__main__":
    main()
