"""Columns of how many consumers of a workload each host runs."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from placement.db.records import affinity
from placement.db.search.columns import Stale
from placement.db.search.fleet import Fleet
from placement.objects.arrays import Ints
from placement.objects.claims import Consumer
from placement.objects.scheduling.neighbours import StoredNeighbours


def neighbours_of(fleet: Fleet, workload: str | None, leaving: Collection[Consumer] = ()) -> StoredNeighbours:
    """Consumers that are `leaving` do not count."""
    rules = affinity.rules_binding(fleet.connection, [workload]) if workload else []
    if not (workload and rules):
        return StoredNeighbours(fleet.roots, workload)
    partners = sorted({rule.partner_of(workload) for rule in rules})
    counts = fleet.column(("residents", *partners), partial(_read, partners, ()))
    already_on: Sequence[int] = ()
    if held := sorted(set(affinity.hosts_by_provider(fleet.connection, leaving).values())):
        counts = counts.copy()
        stale = Stale(fleet.connection, np.array(held), is_all=False)
        counts[:, fleet.positions_of(held)] = _read(partners, [consumer.uuid for consumer in leaving], stale)
        staying = [consumer for consumer in leaving if consumer.workload == workload]
        already_on = fleet.positions_of(affinity.hosts_by_provider(fleet.connection, staying).values()).tolist()
    return StoredNeighbours(fleet.roots, workload, rules, dict(zip(partners, counts, strict=True)), already_on)


def _read(partners: Sequence[str], ignoring: Collection[str], stale: Stale) -> Ints:
    counts = np.zeros((len(partners), len(stale.roots)), np.int64)
    numbers = {partner: number for number, partner in enumerate(partners)}
    for root, present in affinity.residents(stale.connection, stale.roots.tolist(), ignoring).items():
        for workload in present.keys() & numbers:
            counts[numbers[workload], stale.roots.searchsorted(root)] = present[workload]
    return counts
