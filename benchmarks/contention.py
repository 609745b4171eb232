"""Cases with several clients at once."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from statistics import quantiles

from benchmarks import wire
from benchmarks.cases import OUR_VERSION, placement_body, time_search, with_each_flavor
from benchmarks.queries import FLAVORS
from benchmarks.sides import OURS, Setup

CLIENTS = 16
EIGHT_WORKERS = Setup(workers=8)
_PLACES, _CLAIMS = 400, 500
# Upstream would take several times as long over all the claims, at the same rate.
_MOST_SECONDS = 12
_WRITES_PER_SECOND = 100
_CALM_READS = 500


def contended_claims(turn):
    """Its time is that per claim granted."""
    (pool,) = turn.fleet.pools()
    place = {"VCPU": 1, "MEMORY_MB": 512, "DISK_GB": pool.inventories["DISK_GB"].total // _PLACES}
    claims = [turn.claim_of(turn.host().spread(place)) for _ in range(2 * CLIENTS + _CLAIMS)]
    _race(turn.port, claims[_CLAIMS:])  # so that every worker has connected and run a claim
    turn.side.release_claims(turn.setup)
    seconds, statuses = _race(turn.port, claims[:_CLAIMS])
    granted = statuses[204]
    turn.seconds[""] = seconds / max(granted, 1)
    turn.remark = f"{granted} of {statuses.total()} granted, {granted / seconds:.1f} a second"
    fitting = min(statuses.total(), _PLACES)
    if turn.side.name == OURS and statuses != Counter({204: fitting, 409: statuses.total() - fitting}):
        raise wire.CaseFailed(f"{_PLACES} places gave the statuses {dict(statuses)}")


def _race(port, requests):
    start = time.perf_counter()

    def send(request):
        return wire.send(port, *request).status if time.perf_counter() - start < _MOST_SECONDS else None

    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses = Counter(filter(None, clients.map(send, requests)))
    return time.perf_counter() - start, statuses


def search_during_writes(query, version=wire.NOVA_VERSION):
    """A second worker takes claims on the offered hosts, from half a second before the search to its end."""

    def ask(turn, flavor):
        port = turn.side.service(Setup(purpose="writes")).port
        first_hosts = [turn.fleet.host(number) for number in range(min(turn.fleet.size, 1000))]
        is_over = threading.Event()

        def write():
            pause = 0
            while not is_over.wait(pause):
                reply = wire.call(port, *turn.claim_of(turn.random.choice(first_hosts).small_claim))
                pause = max(1 / _WRITES_PER_SECOND - reply.seconds, 0)

        with ThreadPoolExecutor(1) as writer:
            writing = writer.submit(write)
            try:
                time.sleep(0.5)
                time_search(turn, query.format(**flavor), version)
            finally:
                is_over.set()
            writing.result()

    return with_each_flavor(ask)


def calm_reads(turn):
    """Its time is the 99th percentile."""
    _time_reads(turn, lambda done: done < _CALM_READS)


def reads_during_a_batch(turn):
    """The same, while one worker places as many consumers as there are hosts, and claims queue up behind that."""
    port, body = turn.port, placement_body(turn, FLAVORS[0], turn.fleet.size)
    claims = [[turn.claim_of(turn.host().small_claim) for _ in range(20)] for _ in range(CLIENTS)]

    def claim(requests):
        for request in takewhile(lambda _: not batch.done(), requests):
            wire.send(port, *request)
            time.sleep(0.2)

    with ThreadPoolExecutor(1 + CLIENTS) as clients:
        batch = clients.submit(wire.call, port, "POST", "/placements", body, OUR_VERSION)
        claiming = clients.map(claim, claims)
        _time_reads(turn, lambda done: done < 2 or not batch.done())
        batch.result()
        list(claiming)
    turn.side.release_claims(turn.setup)


def _time_reads(turn, goes_on):
    seconds = []
    while goes_on(len(seconds)):
        host = turn.fleet.root_uuid(turn.random.randrange(turn.fleet.size))
        seconds.append(turn.call("GET", f"/resource_providers/{host}/inventories").seconds)
        time.sleep(0.002)
    turn.seconds[""] = quantiles(seconds, n=100, method="inclusive")[-1]
    turn.remark = f"99th percentile of {len(seconds):,} reads"
