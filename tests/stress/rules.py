"""Rival claims under hard rules."""

from tests.scheduling.nova import group_key
from tests.stress.claiming import AMPLE, placement_of
from tests.stress.scenario import Scenario
from tests.support.client import uuid_of

BROKEN_RULE = "a rule over racks is broken"
# Writers queue for their own hosts alone, and pause before they commit, so that rivals are sure to overlap.
NO_RULE_LOCKS = (
    "import time; from placement.db.records import affinity, claims; affinity.take_rules = lambda *_: None; "
    "enforce = claims.enforce; claims.enforce = lambda *write: (enforce(*write), time.sleep(0.05))"
)
# For each kind: in what it is together, and how many may be. None: all must be.
KINDS = {"one-a-rack": ("rack", 1), "two-a-rack": ("rack", 2), "one-rack": ("rack", None), "group": ("host", None)}


class RackRules(Scenario):
    """Claims that share no host, and so no tree to queue on: under rules over racks, and in nova's server groups."""

    def set_up(self, client):
        racks = [uuid_of(f"rack {n % 2}") for n in range(8)]
        stock = {"CUSTOM_RACKED": AMPLE}
        self.racks = {client.provider(f"racked {n}", stock, aggregates=[rack]): rack for n, rack in enumerate(racks)}
        self.tenancies = {kind: [] for kind in KINDS}
        self.history.send(client, "PUT", "/scopes/rack", {"aggregates": racks[:2]}, version="1.102")
        for name, (scope, cap) in KINDS.items():
            policy = {"policy": "anti-affinity", "max_together": cap} if cap else {"policy": "affinity"}
            if scope == "rack":
                rule = {"workloads": [name] * 2, "scope": scope, **policy}
                self.history.send(client, "PUT", f"/affinity_rules/{name}", rule, version="1.102")

    def step(self, actor, number):
        kind, consumer = actor.random.choice(list(KINDS)), uuid_of(f"racked {number}")
        host = actor.random.choice(list(self.racks))
        if kind != "group" and actor.random.random() < 0.2:
            body = placement_of([consumer], "CUSTOM_RACKED:1", workload=kind, order="random")
            claim = actor.send("POST", "/placements", body, refusals=["no_valid_host"])
            host = claim.succeeded and claim.answer["placements"][consumer]["root_provider_uuid"]
        else:
            label = {"mappings": {group_key(kind): [host]}} if kind == "group" else {"workload": kind}
            claim = actor.claim(consumer, {host: {"CUSTOM_RACKED": 1}}, ["affinity_violation"], **label)
        if claim.refused:
            return
        rule = actor.get(f"/affinity_rules/{'one-rack' if kind == 'group' else kind}")
        self.expect(not rule.succeeded or not rule.answer["violating_hosts"], BROKEN_RULE, rule)
        self.tenancies[kind].append(actor.release(consumer, claim, host))

    def verify(self, actor):
        for kind, (scope, cap) in KINDS.items():
            for tenancy in self.tenancies[kind]:
                present = [one for one in self.tenancies[kind] if one.surely_holds_at(tenancy.claim.ended)]
                areas = [self.racks[one.host] if scope == "rack" else one.host for one in present]
                holds = max(map(areas.count, areas), default=0) <= cap if cap else len(set(areas)) <= 1
                finding = BROKEN_RULE if scope == "rack" else "a server group is broken"
                self.expect(holds, finding, *(one.claim for one in present))
