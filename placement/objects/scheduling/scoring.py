"""Scores: of one candidate exactly, and of whole columns of hosts as the most that each could reach."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from placement.objects.arrays import Floats
from placement.objects.lazy import lazy
from placement.objects.scheduling.dense.order import DenseScores
from placement.objects.scheduling.orders import ByChance, ByDensity, ByTotals, Context, Weights
from placement.objects.search.candidates import Candidate, Offer
from placement.objects.search.hosts import ALL, CAPACITY, FREE, ROOM, Hosts, Where
from placement.objects.tree import totals_of


class Scorer:
    """A class's *source* is the pool that gives it, or else the host's whole tree. Each class scores by its source."""

    def __init__(self, hosts: Hosts, weights: Weights, context: Context) -> None:
        self._hosts, self.context = hosts, context
        self._by_totals = [(order, weight) for order, weight in weights.orders if isinstance(order, ByTotals)]
        self._chance = sum(weight for order, weight in weights.orders if isinstance(order, ByChance))
        self.density = sum(weight for order, weight in weights.orders if isinstance(order, ByDensity))
        self.dense = DenseScores(*hosts.stored.read_dense(), hosts.roots, hosts.pending) if self.density else None
        self.weighers = [(order, weight) for order, weight in weights.orders if callable(order)]
        self.classes, self._amounts = list(hosts.amounts), list(hosts.amounts.values())
        shares = [1.0 if weights.classes is None else weights.classes.get(name, 0.0) for name in self.classes]
        self._shares = [share / (sum(shares) or 1) for share in shares]
        # Above 0 for the emptiest providers first, and below for the fullest.
        self.leaning = sum(weight if order.emptiest_first else -weight for order, weight in self._by_totals)
        is_relative = any(order.is_relative for order, _ in self._by_totals)
        self._most_free = self._find_most_free() if is_relative else [1.0] * len(self.classes)

    def bounds(self, where: Where, without_pools: bool = False) -> Floats:
        """No candidate of a host scores more, plug-ins apart. On a host with no pools, every one scores just this."""
        hosts = self._hosts
        bounds = np.zeros(len(hosts.roots[where]))
        with np.errstate(divide="ignore", invalid="ignore"):
            for number, totals in enumerate(hosts.totals if self._by_totals else ()):
                best = self._of_class(number, totals[FREE, where], totals[CAPACITY, where])
                if hosts.sharing and self.classes[number] in hosts.sharing.classes and not without_pools:
                    own = np.where(totals[ROOM, where] >= hosts.smallest[number], best, -np.inf)
                    best = np.maximum(own, self._best_pools(number)[hosts.sharing.set_of_root[where]])
                bounds += best
        if self.dense:
            bounds += self.density * self.dense.current()[where]
        return bounds + self._chance / self._turns[where] if self._chance else bounds

    def of_source(self, number: int, offer: Offer, provider: int) -> float:
        """The score of the class with this number, if it comes from that provider of the offer."""
        giver = offer.providers[provider]
        free, capacity, _ = totals_of([giver] if giver.is_pool else offer.tree.providers, self.classes[number])
        return float(self._of_class(number, float(free), float(capacity)))

    def by_totals(self, candidate: Candidate) -> float:
        """A class that has several sources scores by the worst."""
        score, takes = 0.0, candidate.solution.takes
        for number, wanted in enumerate(self.classes if self._by_totals else ()):
            score += min([self.of_source(number, candidate.offer, giver) for giver, name, _ in takes if name == wanted])
        return score

    def score(self, candidate: Candidate) -> float:
        score = self.by_totals(candidate)
        if self.dense:
            score += self.density * float(self.dense.current()[self._hosts.roots.searchsorted(candidate.host.id)])
        if self._chance:
            score += self._chance / float(self._turns[self._hosts.roots.searchsorted(candidate.host.id)])
        return score + self.by_weighers(candidate) if self.weighers else score

    def by_weighers(self, candidate: Candidate) -> float:
        return sum(weight * weigher(candidate, self.context) for weigher, weight in self.weighers)

    def draw_again(self, positions: Sequence[int]) -> None:
        """A draw is a waiting time, and a host that a batch has used waits afresh from its last turn.

        So each consumer is as likely to go to any host, wherever the earlier ones went.
        """
        for position in positions if self._chance else ():
            self._turns[position] += self.context.random.expovariate(1)

    @lazy
    def _turns(self) -> Floats:
        return 1 + np.random.default_rng(self.context.random.getrandbits(64)).exponential(size=len(self._hosts.roots))

    def _of_class(self, number: int, free: Any, capacity: Any) -> Any:
        """For numbers or columns. Both take the same steps, so they round alike and ties stay ties."""
        left, score = free - self._amounts[number], None
        for order, weight in self._by_totals:
            part = weight * self._shares[number] * order.of_class(left, capacity, self._most_free[number])
            score = part if score is None else score + part
        return 0.0 if score is None else score

    def _best_pools(self, number: int) -> Floats:
        """For each set of pools."""
        hosts, totals = self._hosts, self._hosts.pool_totals[number]
        assert hosts.sharing
        scores = self._of_class(number, totals[FREE], totals[CAPACITY])
        return hosts.sharing.highest_in_each_set(
            np.where(totals[ROOM] >= hosts.smallest[number], scores, -np.inf), -np.inf
        )

    def _find_most_free(self) -> list[float]:
        """By class, among the hosts that may fit and their pools."""
        hosts = self._hosts
        may_fit = hosts.may_fit(ALL)
        most = [float((totals[FREE] * may_fit).max(initial=1.0)) for totals in hosts.totals]
        for number, totals in enumerate(hosts.pool_totals) if hosts.sharing else ():
            assert hosts.sharing
            by_set = hosts.sharing.highest_in_each_set(totals[FREE], 0.0)
            most[number] = float(by_set[hosts.sharing.set_of_root[may_fit]].max(initial=most[number]))
        return most
