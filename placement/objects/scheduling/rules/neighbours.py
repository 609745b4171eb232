"""What the affinity rules make of each host, for one more consumer of a workload."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from placement.objects.arrays import Flags, Floats, Ints
from placement.objects.scheduling.rules.affinity import Area, Rule
from placement.objects.scheduling.rules.areas import Areas
from placement.objects.search.hosts import Where
from placement.objects.search.pending import Pending
from placement.objects.tree import Tree

_HOSTS = Areas()


class Move(NamedTuple):
    """A server on its way. Hosts go by position."""

    old_hosts: Sequence[int]
    new_hosts: Sequence[int]  # where it runs the same workload, and so is counted already
    has_landed: bool
    may_be_asking: bool = False  # this search may be the one for its new host


class StoredNeighbours(Struct, frozen=True):
    """What the database says, for one workload."""

    roots: Ints
    workload: str | None = None
    rules: Sequence[Rule] = ()
    # For each partner that runs: how many of it each host has, apart from the old hosts of moves.
    # The array is made when it is wanted, as there may be thousands of partners.
    counts: Mapping[str, Callable[[], Ints]] = {}
    moves: Mapping[str, Sequence[Move]] = {}  # by workload
    scopes: Mapping[str, Areas] = {}
    already_on: Sequence[int] = ()  # positions: a rule moves nothing, so it bars no area that the consumer is in


class Verdict(NamedTuple):
    """What some rules make of each host."""

    is_barred: Flags
    is_clean: Flags  # free of soft conflicts
    pull: Floats  # its weighted attraction, less its conflicts


class Neighbours:
    """The stored consumers, and those that are pending. Call `catch_up` when there are more of those."""

    def __init__(self, stored: StoredNeighbours, pending: Pending) -> None:
        self.stored, self._pending = stored, pending
        self.workload = stored.workload
        self.hard_rules = [rule for rule in stored.rules if rule.is_hard]
        self.soft_rules = [rule for rule in stored.rules if not rule.is_hard]
        self._partners = set(map(self._partner, stored.rules))
        self._arrivals_seen = 0
        self._grown: dict[str, Ints] = {}  # the counts of partners that have pending consumers
        self._totals: dict[Rule, Ints] = {}
        # Only the rules about those partners are judged again after each arrival.
        self._changing: list[Rule] = []
        self._verdict = self._steady = self.judge(stored.rules)
        self.catch_up()

    @property
    def must_found_group(self) -> bool:
        """Whether the first consumer's host will be the only one for all the rest."""
        together = any(rule.binds_one_workload and not rule.repels and not rule.scope for rule in self.hard_rules)
        return together and not self.runs(self.workload or "")

    def barred(self, where: Where, rules: Sequence[Rule] | None = None) -> Flags:
        """By these hard rules, or else by all."""
        return (self._verdict if rules is None else self.judge(rules)).is_barred[where].copy()

    def standings(self, where: Where) -> tuple[Flags, Floats]:
        return self._verdict.is_clean[where].copy(), self._verdict.pull[where].copy()

    def standing_at(self, position: int) -> tuple[bool, float]:
        return self._verdict.is_clean.item(position), self._verdict.pull.item(position)

    def judge(self, rules: Iterable[Rule], others: Verdict | None = None) -> Verdict:
        """The verdict of these rules, together with that of others."""
        size = len(self.stored.roots)
        is_barred, is_clean, pull = others or (np.zeros(size, bool), np.ones(size, bool), np.zeros(size))
        for rule in rules:
            partner, areas = self._partner(rule), self.areas(rule)
            if not (partner in self._grown or partner in self.stored.counts or partner in self.stored.moves):
                continue
            totals = self._count(rule)
            if rule.is_hard:
                totals[list(areas.of(self.stored.already_on))] = 0 if rule.repels else 1
                is_barred = is_barred | rule.is_broken(areas.highest(totals), rule.repels or self.runs(partner))
            else:
                partners = areas.highest(totals)
                pull = pull + rule.pull(partners)
                if rule.repels:
                    is_clean = is_clean & ~rule.is_broken(partners, partner_runs=True)
        return Verdict(is_barred, is_clean, pull)

    def catch_up(self) -> Ints:
        """Returns the positions of the hosts that the rules now see otherwise."""
        arrivals, self._arrivals_seen = self._pending.arrivals[self._arrivals_seen :], len(self._pending.arrivals)
        if not (arrivals := [arrival for arrival in arrivals if arrival[0] in self._partners]):
            return np.zeros(0, np.int64)
        if new := {workload for workload, _ in arrivals} - self._grown.keys():
            self._grown |= {workload: self._counts(workload).copy() for workload in new}
            self._changing = [rule for rule in self.stored.rules if self._partner(rule) in self._grown]
            self._steady = self.judge(rule for rule in self.stored.rules if self._partner(rule) not in self._grown)
        for workload, root in arrivals:
            self._grown[workload][self.stored.roots.searchsorted(root)] += 1
        self._totals.clear()
        old, self._verdict = self._verdict, self.judge(self._changing, self._steady)
        changes = [was != now for was, now in zip(old, self._verdict, strict=True) if was is not now]
        return np.flatnonzero(np.logical_or.reduce(changes))

    def runs(self, partner: str) -> bool:
        """Whether it runs anywhere. Until it does, affinity with it bars no host."""
        waiting = (not (move.has_landed or move.may_be_asking) for move in self.stored.moves.get(partner, ()))
        return partner in self._grown or partner in self.stored.counts or any(waiting)

    def areas(self, rule: Rule) -> Areas:
        return self.stored.scopes[rule.scope] if rule.scope else _HOSTS

    def areas_of(self, rule: Rule, tree: Tree) -> list[str]:
        """The aggregates of the rule's scope that the host is in. With none, it stands alone."""
        return sorted(self.areas(rule).numbers.keys() & tree.root.aggregates)

    def partners_in(self, rule: Rule, area: Area) -> int:
        areas = self.areas(rule)
        if isinstance(area, str):
            return int(self.totals(rule)[areas.numbers[area]])
        return int(self.totals(rule)[len(areas.names) + self.stored.roots.searchsorted(area)])

    def totals(self, rule: Rule) -> Ints:
        """How many partners the rule sees in each of its areas."""
        if rule not in self._totals:
            self._totals[rule] = self._count(rule)
        return self._totals[rule]

    def _count(self, rule: Rule) -> Ints:
        partner, areas = self._partner(rule), self.areas(rule)
        totals = areas.totals(self._counts(partner))
        for move in self.stored.moves.get(partner, ()):
            # On its old host it attracts until it has a new one. It repels there too, but a hard rule must leave
            # that host open if this search may be the server's own.
            is_excused = rule.is_hard and move.may_be_asking if rule.repels else move.has_landed
            if not is_excused:
                totals[list(areas.of(move.old_hosts) - areas.of(move.new_hosts))] += 1
        return totals

    def _counts(self, partner: str) -> Ints:
        if partner in self._grown:
            return self._grown[partner]
        make = self.stored.counts.get(partner)
        return make() if make else np.zeros(len(self.stored.roots), np.int64)

    def _partner(self, rule: Rule) -> str:
        return rule.partner_of(self.workload or "")
