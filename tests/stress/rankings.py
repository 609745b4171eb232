"""Ranked searches, straight after a write through any worker."""

import threading

from tests.stress.scenario import Scenario
from tests.support.client import uuid_of

STALE_RANKING = "a ranking is stale"
# Workers no longer read a host's totals and neighbours again when only its allocations have changed.
STALE_COLUMNS = (
    "from placement.db.search.fleet import Fleet; column = Fleet.column; "
    "Fleet.column = lambda fleet, key, read, follows_use=True, context=None: column(fleet, key, read, False, context)"
)


class Rankings(Scenario):
    """Pairs of hosts. One client at a time has a pair, so it knows which must lead, while others write all around."""

    def set_up(self, client):
        self.pairs, self.in_doubt = [], set()
        for number in range(6):
            zone = uuid_of(f"pair {number}")
            hosts = [client.provider(f"pair {number}{side}", {"CUSTOM_RANKED": 10}, aggregates=[zone]) for side in "ab"]
            self.pairs.append((zone, hosts, threading.Lock()))
        rule = {"workloads": ["quiet", "noisy"], "policy": "soft-anti-affinity"}
        self.history.send(client, "PUT", "/affinity_rules/ranked", rule)

    def step(self, actor, number):
        (zone, (older, newer), turn), consumer = actor.random.choice(self.pairs), uuid_of(f"ranked {number}")
        # Either way the older host leads, until this claim puts it second: by its use, or by the soft rule.
        order, label = actor.random.choice([("spread", {}), ("pack&workload=quiet", {"workload": "noisy"})])

        def expect_first(host, after):
            search = actor.search(f"resources=CUSTOM_RANKED:1&member_of={zone}&limit=1&order={order}")
            if search.succeeded and zone not in self.in_doubt:
                found = [list(one["allocations"]) for one in search.answer["allocation_requests"]]
                self.expect(found == [[host]], STALE_RANKING, after, search)

        with turn:
            claim = actor.claim(consumer, {older: {"CUSTOM_RANKED": 5}}, **label)
            if claim.in_doubt:  # it may be stored at any later time
                self.in_doubt.add(zone)
            expect_first(newer, claim)
            expect_first(older, actor.release(consumer, claim).releases[-1])
