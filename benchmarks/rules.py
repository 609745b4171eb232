"""Affinity rules, and consumers under them, that stand for the length of one case."""

from contextlib import contextmanager

from benchmarks.cases import OUR_VERSION, placement_body
from benchmarks.fleets import HOSTS_PER_CELL, cell
from benchmarks.queries import FLAVORS

WORKLOAD = "web"
_SCOPE = "/scopes/cells"


def under_rules(policy, partners=(WORKLOAD,), **fields):
    """One rule between WORKLOAD and each partner. The partners have a consumer for every tenth host between them."""

    @contextmanager
    def setting(turn):
        def call(*request):
            turn.call(*request, version=OUR_VERSION)

        call("PUT", _SCOPE, {"aggregates": [cell(number) for number in range(0, turn.fleet.size, HOSTS_PER_CELL)]})
        for partner in partners:
            call("PUT", f"/affinity_rules/{partner}", {"workloads": [WORKLOAD, partner], "policy": policy, **fields})
        try:
            members = max(turn.fleet.size // 10 // len(partners), 1)
            for partner in partners:
                call("POST", "/placements", placement_body(turn, FLAVORS[0], members) | {"workload": partner})
            yield
        finally:
            for partner in partners:
                call("DELETE", f"/affinity_rules/{partner}")
            call("DELETE", _SCOPE)

    return setting
