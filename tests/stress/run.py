"""A run: many clients play seeded scenarios against real servers, and then the history is checked.

PLACEMENT_STRESS=long chooses the long run, and PLACEMENT_STRESS_SEED another seed. The seed fixes what each
step tries; how steps interleave is up to the machine.
"""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.stress.claiming import Batches, FirstWrites, HardRules, LastPlaces, Rewrites
from tests.stress.history import History
from tests.stress.node import faults_in
from tests.stress.rankings import Rankings
from tests.stress.rules import RackRules
from tests.stress.scenario import Actor
from tests.stress.shaping import Deletions, Moves, Reshapes, Updates
from tests.support.processes import wait_until

IS_LONG = os.environ.get("PLACEMENT_STRESS", "").strip().lower() == "long"
SEED = int(os.environ.get("PLACEMENT_STRESS_SEED", "1"))
WORKERS = 8 if IS_LONG else 3
CLIENTS = 16
SCENARIOS = (
    LastPlaces,
    Rewrites,
    FirstWrites,
    Batches,
    HardRules,
    RackRules,
    Rankings,
    Updates,
    Reshapes,
    Moves,
    Deletions,
)
# Steps of one scenario come in bursts, so that all the clients meet in it.
_BURST = 32
_LONGEST_SECONDS = 1800


class Run:
    def __init__(self, nodes, rounds, faults_expected=False, scenarios=SCENARIOS):
        self.nodes = nodes
        self.history = History(faults_expected)
        self.scenarios = [scenario(self.history) for scenario in scenarios]
        self._steps = [
            (scenario, _BURST * number + step)
            for number in range(rounds)
            for scenario in Random(f"{SEED} {number}").sample(self.scenarios, len(self.scenarios))
            for step in range(_BURST)
        ]

    def play(self, faults=()):
        """Take every step, calling each of `faults` at even intervals among them. Returns the findings."""
        for scenario in self.scenarios:
            scenario.set_up(self.nodes[0].client)
        began = time.monotonic()
        with ThreadPoolExecutor(CLIENTS) as clients:
            try:
                steps = [clients.submit(self._take, *step) for step in self._steps]
                for number, fault in enumerate(faults, start=1):
                    steps[len(steps) * number // (len(faults) + 1)].result(_LONGEST_SECONDS)
                    fault()
                for step in steps:
                    step.result(began + _LONGEST_SECONDS - time.monotonic())
            finally:
                clients.shutdown(cancel_futures=True)
        self._report(time.monotonic() - began)
        return self._verify()

    def _actor(self, seed):
        return Actor(self.history, [node.client for node in self.nodes], Random(f"{SEED} {seed}"))

    def _take(self, scenario, number):
        scenario.step(self._actor(f"{type(scenario).__name__} {number}"), number)

    def _verify(self):
        for node in self.nodes:
            wait_until(node.answers, "the service recovers by itself")
        self.history.faults_expected = False
        actor = self._actor("final")
        for scenario in self.scenarios:
            scenario.verify(actor)
        self._compare_usages_with_allocations(actor)
        self.history.check_reads()
        for url in {node.database_url for node in self.nodes}:
            self.history.findings += [f"db check: {fault}" for fault in faults_in(url)]
        return self.history.findings

    def _compare_usages_with_allocations(self, actor):
        for provider in actor.get("/resource_providers").answer["resource_providers"]:
            path = f"/resource_providers/{provider['uuid']}"
            held, usages = actor.get(f"{path}/allocations"), actor.get(f"{path}/usages")
            total = sum((Counter(one["resources"]) for one in held.answer["allocations"].values()), Counter())
            self.history.expect(Counter(usages.answer["usages"]) == total, "usages have drifted", usages, total)

    def _report(self, seconds):
        exchanges = self.history.exchanges
        writes = sum(one.succeeded and one.method != "GET" for one in exchanges)
        statuses = dict(sorted(Counter(str(one.status) for one in exchanges).items()))
        slowest = max(exchanges, key=lambda one: one.ended - one.began)
        print(
            f"\n{len(exchanges)} requests in {seconds:.0f} s, the slowest a {slowest.method} "
            f"{slowest.path[:20]} of {slowest.ended - slowest.began:.1f} s; "
            f"{writes} acknowledged writes; {self.history.reads_checked} values read; statuses {statuses}"
        )


def assert_none(findings):
    kinds = Counter(finding.partition("\n")[0] for finding in findings)
    assert not findings, "\n".join([f"With seed {SEED}: {dict(kinds)}", *findings[:10]])


def fill_a_shared_pool(nodes, places, claims):
    """The status and error code of each of these claims on one pool, counted, and the pool's use."""
    history, client, zone = History(), nodes[0].client, ["5e6f0000-0000-4000-8000-000000000001"]
    pool = client.pool("contended pool", {"DISK_GB": places}, zone)
    hosts = [client.provider(f"contended {n}", {"VCPU": claims}, aggregates=zone) for n in range(CLIENTS)]

    def claim(number):
        actor = Actor(history, [node.client for node in nodes], Random(number))
        amounts = {hosts[number % len(hosts)]: {"VCPU": 1}, pool: {"DISK_GB": 1}}
        exchange = actor.claim(f"5e6f0000-0000-4000-9000-{number:012}", amounts)
        return exchange.code or exchange.status

    with ThreadPoolExecutor(CLIENTS) as clients:
        return Counter(clients.map(claim, range(claims))), client.usages(pool)["DISK_GB"]
