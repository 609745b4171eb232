"""Which hosts an answer draws on, and in what order.

A client may reject hosts for reasons that the service cannot see. So when a limit leaves hosts out and the request
names no order, half the places go to the best hosts, and the rest are spread evenly over the others.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np
from msgspec import Struct

from placement.objects.arrays import Flags, Ints
from placement.objects.lazy import lazy
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import Context, Weights
from placement.objects.scheduling.ranking import Ranking
from placement.objects.scheduling.within_host import turn_of
from placement.objects.search.candidates import Candidate, Offer
from placement.objects.search.hosts import ALL, CAPACITY

_SPREAD_AT_ONCE = 8192
_GOLDEN_SECTION = (5**0.5 - 1) / 2

# One host's candidates, in the order in which it gives them.
Stream = Iterator[Candidate]


class Ordering(Struct, frozen=True):
    """How a search's hosts are to be ordered."""

    weights: Weights = Weights()
    is_named: bool = False  # by the request, so every place goes by rank
    is_scored: bool = False  # candidates are scored and sorted although none is named
    shuffle: bool = False


class Shortlist:
    def __init__(self, offers: Offers, ordering: Ordering, context: Context, limit: int | None) -> None:
        self._offers, self._ordering, self._context, self._limit = offers, ordering, context, limit
        self.is_scored = ordering.is_named or ordering.is_scored or bool(offers.neighbours.soft_rules)
        self._salt: int | None = None
        if limit and not ordering.is_named:
            self._salt = context.random.getrandbits(32) if ordering.shuffle else 0
        self._pools_given: set[Hashable] = set()
        demand = offers.matcher.demand
        self._swaps = demand.request.rearrangements and any(len(bundle.suffixes) > 1 for bundle in demand.bundles)

    def streams(self) -> Iterator[Stream]:
        ordering, limit = self._ordering, self._limit
        if ordering.is_named:
            return map(self._led_by, self._ranked(limit))
        possible = self._offers.without_misfits(self._worth_asking).copy()
        if limit and self._is_cut:
            return self._best_then_spread(possible, limit)
        if self.is_scored:
            return map(self._led_by, self._ranked(limit))
        positions = np.flatnonzero(possible)
        return map(
            self._stream, self._offers.along(self._shuffled(positions) if ordering.shuffle else positions, limit)
        )

    @lazy
    def _worth_asking(self) -> Flags:
        return self._offers.worth_asking()

    @lazy
    def _is_cut(self) -> bool:
        """Whether the limit leaves hosts out of an answer that names no order."""
        return not self._ordering.is_named and 0 < (self._limit or 0) < int(np.count_nonzero(self._worth_asking))

    @lazy
    def _ranking(self) -> Ranking:
        # Where half of the places are spread, a host that is too hard to rank gets another chance there.
        weights, is_cut = self._ordering.weights, self._is_cut
        return Ranking(self._offers, weights, self._context, self._salt, prefers=self.is_scored, skips_hard=is_cut)

    def _ranked(self, wanted: int | None) -> Iterator[Candidate]:
        best_first = self._ranking.best_first(wanted)
        return self._without_repeats(best_first) if self._offers.hosts.sharing else best_first

    def _best_then_spread(self, possible: Flags, limit: int) -> Iterator[Stream]:
        ordering, ranked_roots = self._ordering, []
        if self.is_scored or (ordering.weights.orders and not ordering.shuffle):
            for best in islice(self._ranked((limit + 1) // 2), (limit + 1) // 2):
                if best.solution.names_host:
                    ranked_roots.append(best.offer.tree.id)
                yield self._led_by(best)
        possible[self._offers.hosts.positions_of(ranked_roots)] = False
        for positions in [self._shuffled(np.flatnonzero(possible))] if ordering.shuffle else self._spread(possible):
            yield from map(self._stream, self._offers.along(positions, max(limit - len(ranked_roots), 1)))

    def _spread(self, possible: Flags) -> Iterator[Ints]:
        """In parts, an order whose every beginning is spread evenly over the hosts' ages.

        It counts all hosts that are large enough, full or not, so that claims change little of the answer.
        """
        hosts = self._offers.hosts
        is_large_enough = hosts.stored.passing.copy()
        for capacity, amount in zip(hosts.totals[:, CAPACITY], hosts.amounts.values(), strict=True):
            is_large_enough &= capacity >= amount
        if hosts.sharing:
            is_large_enough |= hosts.stored.passing & hosts.is_linked(ALL)
        hosts_by_age = np.flatnonzero(is_large_enough)
        order = _evenly(1 << len(hosts_by_age).bit_length())
        for start in range(0, len(order), _SPREAD_AT_ONCE):
            part = order[start : start + _SPREAD_AT_ONCE]
            positions = hosts_by_age[part[part < len(hosts_by_age)]]
            yield positions[possible[positions]]

    def _shuffled(self, positions: Ints) -> Ints:
        return np.random.default_rng(self._context.random.getrandbits(64)).permutation(positions)

    def _led_by(self, best: Candidate) -> Stream:
        if best.solution.names_host and (self._swaps or not best.offer.solutions.only):
            return self._with_the_others(best)
        return iter((best,))

    def _with_the_others(self, best: Candidate) -> Stream:
        yield best
        identity = best.identity
        yield from (candidate for candidate in self._stream(best.offer) if candidate.identity != identity)

    def _stream(self, offer: Offer) -> Stream:
        stream = self._candidates(offer)
        if offer.solutions.puzzle.pools:
            stream = self._without_repeats(stream)
        return map(self._ranking.scored, stream) if self.is_scored else stream

    def _candidates(self, offer: Offer) -> Stream:
        solutions = offer.solutions
        if solutions.only and not self._swaps:
            yield Candidate(offer, solutions.only)
            return
        for solution in solutions if self._salt is None else solutions.varied(turn_of(offer, self._salt)):
            yield Candidate(offer, solution)
        if not solutions.exist:
            self._offers.note_misfit(self._offers.hosts.positions_of([offer.tree.id]).item(), offer)

    def _without_repeats(self, candidates: Iterable[Candidate]) -> Stream:
        """Every host that is linked to some pools finds the candidates that are made of them alone."""
        repeats = self._offers.matcher.budget.allowance()
        for candidate in candidates:
            if not candidate.solution.names_host:
                if (identity := candidate.identity) in self._pools_given:
                    repeats.spend(1)
                    continue
                self._pools_given.add(identity)
                repeats.renew()
            yield candidate


@lru_cache(maxsize=4)
def _evenly(size: int) -> Ints:
    """The numbers below `size`. Those up to any point of this order are evenly spaced, yet in no regular pattern."""
    return np.argsort(np.arange(size) * _GOLDEN_SECTION % 1)
