"""What the scenarios share. Each has providers of its own, which all clients fight over."""

import time

from tests.stress.history import Tenancy
from tests.support.client import claim_body

STALE = "concurrent_update"
_RELEASE_TRIES = 600


class Scenario:
    def __init__(self, history):
        self.history = history
        self.expect = history.expect

    def set_up(self, client):
        raise NotImplementedError

    def step(self, actor, number):
        """One client's next few requests. No two steps of a scenario have the same number."""
        raise NotImplementedError

    def verify(self, actor):
        """Read the final state, and check what only the whole history shows."""


class Actor:
    """One client. Each of its requests goes to any node."""

    def __init__(self, history, clients, random):
        self.history, self.clients, self.random = history, clients, random

    def send(self, method, path, body=None, **options):
        exchange = self.history.send(self.random.choice(self.clients), method, path, body, **options)
        if exchange.in_doubt:
            time.sleep(0.1)
        return exchange

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def search(self, query, **options):
        return self.get(f"/allocation_candidates?{query}", **options)

    def claim(self, consumer, amounts, refusals=(), **fields):
        return self.send("PUT", f"/allocations/{consumer}", claim_body(amounts, **fields), refusals=refusals)

    def replace(self, provider, part, value, refusals=()):
        """Read the generation and write with it, as nova does. None if the read fails."""
        read = self.get(f"/resource_providers/{provider}", refusals=refusals)
        if not read.succeeded:
            return None
        body = {"resource_provider_generation": read.answer["generation"], part: value}
        return self.send("PUT", f"/resource_providers/{provider}/{part}", body, refusals=[STALE, *refusals])

    def release(self, consumer, claim, host=None):
        """Delete until the answer is clear. A 404 for an acknowledged claim means that it was lost."""
        tenancy = Tenancy(claim, [], host)
        for attempt in range(_RELEASE_TRIES):
            refusals = [404] if attempt or claim.in_doubt else []
            tenancy.releases.append(self.send("DELETE", f"/allocations/{consumer}", refusals=refusals))
            if not tenancy.releases[-1].in_doubt:
                break
        return tenancy


def used_in(search):
    """Every amount in use in a search's summaries, as (provider, class, amount)."""
    return [
        (provider, name, stock["used"])
        for provider, summary in search.answer["provider_summaries"].items()
        for name, stock in summary["resources"].items()
        if stock["used"]
    ]


def flattened(amounts):
    return [(provider, name, amount) for provider, some in amounts.items() for name, amount in some.items()]
