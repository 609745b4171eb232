"""Cases with several clients at once."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks import wire
from benchmarks.cases import time_search
from benchmarks.sides import OURS, Setup

CLIENTS = 16
EIGHT_WORKERS = Setup(workers=8)
_PLACES, _CLAIMS = 400, 500
# Upstream would take several times as long over all the claims, at the same rate.
_MOST_SECONDS = 12
_WRITES_PER_SECOND = 100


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


def search_during_writes(query):
    """A second worker takes claims on the offered hosts, from a second before the search to its end."""

    def action(turn):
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
                time.sleep(1)
                time_search(turn, query)
            finally:
                is_over.set()
            writing.result()

    return action
