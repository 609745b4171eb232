"""What the affinity rules make of each host, for one more consumer of a workload."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from placement.objects.arrays import Flags, Floats, Ints
from placement.objects.scheduling.affinity import Rule
from placement.objects.search.hosts import Where
from placement.objects.search.pending import Pending


class StoredNeighbours(Struct, frozen=True):
    """What the database says, for one workload."""

    roots: Ints
    workload: str | None = None
    rules: Sequence[Rule] = ()
    counts: Mapping[str, Ints] = {}  # by the other workload of each rule: how many of it each host runs
    already_on: Sequence[int] = ()  # positions: a rule moves nothing, so it bars no host that the consumer is on


class Neighbours:
    """The stored consumers, and those that are pending. Call `catch_up` when there are more of those."""

    def __init__(self, stored: StoredNeighbours, pending: Pending) -> None:
        self.stored, self._pending = stored, pending
        self.workload = stored.workload
        self.hard_rules = [rule for rule in stored.rules if rule.is_hard]
        self.soft_rules = [rule for rule in stored.rules if not rule.is_hard]
        self._counts = {partner: counts.copy() for partner, counts in stored.counts.items()}
        self._running = {partner for partner, counts in stored.counts.items() if counts.any()}
        self._arrivals_seen = 0
        self.catch_up()

    @property
    def must_found_group(self) -> bool:
        """Whether the first consumer's host will be the only one for all the rest."""
        together = any(rule.binds_one_workload and not rule.repels for rule in self.hard_rules)
        return together and self.workload not in self._running

    def barred(self, where: Where, rules: Sequence[Rule] | None = None) -> Flags:
        """By these hard rules, or else by all."""
        roots = self.stored.roots[where]
        barred = np.zeros(len(roots), bool)
        for rule in self.hard_rules if rules is None else rules:
            partner = rule.partner_of(self.workload or "")
            if partner in self._running:
                barred |= (self._counts[partner][where] > 0) == rule.repels
        if len(self.stored.already_on):
            barred &= ~np.isin(roots, self.stored.roots[self.stored.already_on])
        return barred

    def standings(self, where: Where) -> tuple[Flags, Floats]:
        """Whether each host is free of soft conflicts, and its weighted attraction less its conflicts."""
        size = len(self.stored.roots[where])
        is_clean, pull = np.ones(size, bool), np.zeros(size)
        for rule in self.soft_rules:
            partners = self._counts[rule.partner_of(self.workload or "")][where]
            pull += (-rule.weight if rule.repels else rule.weight) * partners
            if rule.repels:
                is_clean &= partners == 0
        return is_clean, pull

    def catch_up(self) -> Ints:
        """Returns the positions of the hosts that the rules may now see otherwise."""
        arrivals, self._arrivals_seen = self._pending.arrivals[self._arrivals_seen :], len(self._pending.arrivals)
        positions, was_running = [], len(self._running)
        for workload, root in arrivals:
            if workload in self._counts:
                positions.append(self.stored.roots.searchsorted(root))
                self._counts[workload][positions[-1]] += 1
                self._running.add(workload)
        return np.arange(len(self.stored.roots)) if len(self._running) > was_running else np.array(positions, np.int64)
