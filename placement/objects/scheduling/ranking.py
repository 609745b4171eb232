"""Ranking hosts: by their standing under soft rules, then by score, then by age.

Columns give the most that each host could score. Hosts are read and solved from the highest bound down, and a
candidate is given out as soon as no host that is still unread could beat it.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from placement.objects.arrays import Floats, Ints
from placement.objects.errors import SearchTooHard
from placement.objects.scheduling.bounds import OUT, Bounds
from placement.objects.scheduling.offers import Offers, growing_steps
from placement.objects.scheduling.orders import Context, Weights
from placement.objects.scheduling.scoring import Scorer
from placement.objects.scheduling.within_host import WithinHost
from placement.objects.search.candidates import NEUTRAL, Candidate, Offer, Standing
from placement.objects.search.hosts import ALL, Where

_LOWEST = np.finfo(float).min  # for a host that must be asked although the columns give it no score


def rank_of(candidate: Candidate) -> tuple[Any, ...]:
    """Higher is better."""
    return candidate.standing, candidate.score, -candidate.host.id


class Ranking:
    """A host competes with its best candidate. A candidate made of pools alone competes by itself."""

    def __init__(
        self,
        offers: Offers,
        weights: Weights,
        context: Context,
        salt: int | None = None,
        prefers: bool = True,
        skips_hard: bool = False,
    ) -> None:
        """`salt` and `prefers` are WithinHost's. `skips_hard` leaves out a host that is too hard, and does not fail."""
        self.offers, self._hosts, self._neighbours = offers, offers.hosts, offers.neighbours
        self._scorer = Scorer(offers.hosts, weights, context)
        self._within_host = WithinHost(offers.matcher, self._scorer, salt, prefers)
        self._skips_hard = skips_hard
        self._changes_seen = len(offers.pending.changed_roots)
        self._finds_pools = offers.hosts.finds_pools
        self._best: dict[int, Candidate | None] = {}  # by position, wherever `_is_solved`
        self._is_solved = np.zeros(len(self._hosts.roots), bool)
        standings = self._neighbours.standings(ALL) if self._neighbours.soft_rules else None
        self._bounds = Bounds(self._highest_scores(ALL), standings)
        # No column says what a plug-in will make of a host, or what pools alone can give.
        if self._scorer.weighers or self._hosts.sharing:
            is_in = self._bounds.scores > OUT
            self._solve(np.flatnonzero(is_in if self._scorer.weighers else is_in & self._finds_pools))

    def best_first(self, wanted: int | None = None) -> Iterator[Candidate]:
        """`wanted` is about how many will be taken. A candidate of pools alone may come more than once."""
        waiting = _Waiting()
        for positions in self._bounds.from_the_top(growing_steps(wanted)):
            self._read_ahead(positions)
            standings, bounds = self._bounds.standings_at(positions), self._bounds.scores[positions].tolist()
            offers = self.offers.at(positions)
            for position, offer, standing, bound in zip(positions.tolist(), offers, standings, bounds, strict=True):
                if self._hosts.sharing and self._finds_pools[position]:
                    waiting.add(iter(self.entries_of(offer.tree.id)))
                elif best := self._best_of(position, offer, standing, bound):
                    if not waiting.heap and best.score == bound:
                        yield best
                        continue
                    waiting.add(iter([best]))
                yield from waiting.down_to((standing, bound, -offer.tree.id))
        yield from waiting.down_to(None)

    def entries_of(self, root: int) -> Iterable[Candidate]:
        """What one host competes with, best first."""
        positions = self._hosts.positions_of([root])
        if not self._hosts.stored.passing[positions].item():
            return []
        (offer,), (standing,) = self.offers.at(positions), self._standings(positions)
        return self._entries(positions.item(), offer, standing)

    def scored(self, candidate: Candidate) -> Candidate:
        """For one that did not come from this ranking."""
        offer = candidate.offer
        position = self._hosts.roots.searchsorted(offer.tree.id).item()
        if self._neighbours.soft_rules and candidate.solution.on_host:
            candidate.standing = self._neighbours.standing_at(position)
        if self._hosts.sharing or not self._within_host.scores_alike(offer):
            return self._within_host.scored(candidate)
        candidate.score = self._bounds.scores.item(position)
        return candidate

    def catch_up(self) -> None:
        """Take in the use that has become pending. Only the hosts that it bears on are looked at again."""
        if self._changes_seen == (changes := len(self.offers.pending.changed_roots)):
            return
        self._changes_seen = changes
        (used, linked), crowded = self._hosts.catch_up(), self._neighbours.catch_up()
        self._scorer.draw_again(used)
        affected = np.concatenate([linked, crowded])
        if len(affected) > len(used) or not set(affected.tolist()).issubset(used):
            self._is_solved[affected] = False
            if self._neighbours.soft_rules:
                self._bounds.set_standings(affected, *self._neighbours.standings(affected))
            if not self._scorer.weighers:  # a plug-in's last score stands in until the host is next solved
                self._bounds.scores[affected] = self._highest_scores(affected)
            used = [*used, *affected[self._finds_pools[affected]].tolist()]
        if passing := [position for position in used if self._hosts.stored.passing[position]]:
            self._solve(np.array(passing))

    def _highest_scores(self, where: Where) -> Floats:
        hosts, possible = self._hosts, self.offers.without_misfits(self.offers.worth_asking(where), where)
        if not hosts.sharing:
            scores = self._scorer.bounds(where)
        else:
            # A host's own candidates take something from its tree. If only one thing is asked for, they use no pool.
            takes_one_thing = len(hosts.amounts) == len(self.offers.matcher.demand.request.groups) == 1
            scores = np.fmax(self._scorer.bounds(where, without_pools=takes_one_thing), _LOWEST)
        scores[~possible] = OUT
        return scores

    def _read_ahead(self, positions: Ints) -> None:
        """A batch asks for one host at a time. Those that it will ask for next are read along with this one."""
        read = self._hosts.trees_read
        if len(positions) == 1 and read and positions.item() not in read:
            self._hosts.read(self._bounds.highest(2 * len(read)))

    def _standings(self, positions: Ints) -> list[Standing]:
        if not self._neighbours.soft_rules:
            return [NEUTRAL] * len(positions)
        is_clean, pull = self._neighbours.standings(positions)
        return list(zip(is_clean.tolist(), pull.tolist(), strict=True))

    def _solve(self, positions: Ints) -> None:
        """Put these hosts' true ranks in the place of their bounds."""
        self._is_solved[positions] = False
        offers, standings = self.offers.along(positions), self._standings(positions)
        for position, offer, standing in zip(positions.tolist(), offers, standings, strict=True):
            best = next(iter(self._entries(position, offer, standing)), None)
            self._bounds.scores[position] = best.score if best else OUT
            if best:
                self._bounds.set_standings(position, *best.standing)

    def _entries(self, position: int, offer: Offer, standing: Standing) -> Iterable[Candidate]:
        own = [best] if (best := self._best_of(position, offer, standing, None)) else []
        if not (offer.solutions.puzzle.pools and self._finds_pools[position]):
            return own
        return heapq.merge(own, self._within_host.pools_alone(offer), key=rank_of, reverse=True)

    def _best_of(self, position: int, offer: Offer, standing: Standing, bound: float | None) -> Candidate | None:
        """The best candidate that names the host. The bound, if one is given, is lowered to its score."""
        if self._is_solved[position]:
            return self._best[position]
        try:
            best = None
            if not self._within_host.scores_alike(offer):
                best = self._weigh(offer, standing)
            elif solution := self._within_host.preferred(offer, offer.solutions):
                best = Candidate(offer, solution, bound, standing)
                if bound is None or offer.pools.providers:  # a bound may count on a pool that cannot be used
                    best.score = self._scorer.score(best)
        except SearchTooHard:
            if self._skips_hard:
                return None
            raise
        if not best:
            self.offers.note_misfit(position, offer)
        if bound is not None and not (best and best.score == bound):
            self._bounds.scores[position] = best.score if best else OUT
        self._best[position], self._is_solved[position] = best, True
        return best

    def _weigh(self, offer: Offer, standing: Standing) -> Candidate | None:
        found = list(islice(self._within_host.best_first(offer, needs_host=True), 1))
        for candidate in found:
            candidate.standing = standing
        if self._hosts.has_empty_group and offer.solutions.puzzle.pools:
            # One that takes everything from pools does not run on the host, so the rules do not bear on it.
            found += filter(None, [self._within_host.best_in_name_only(offer)])
        return max(found, key=rank_of, default=None)


class _Waiting:
    """Candidates that scored less than their host's bound, until the walk comes down to them."""

    def __init__(self) -> None:
        self.heap: list[tuple[Any, ...]] = []
        self._numbers = count()

    def add(self, best_first: Iterator[Candidate]) -> None:
        if candidate := next(best_first, None):
            heapq.heappush(self.heap, (_negated(rank_of(candidate)), next(self._numbers), candidate, best_first))

    def down_to(self, rank: tuple[Any, ...] | None) -> Iterator[Candidate]:
        while self.heap and (rank is None or self.heap[0][0] <= _negated(rank)):
            _, _, candidate, others = heapq.heappop(self.heap)
            yield candidate
            self.add(others)


def _negated(rank: tuple[Any, ...]) -> tuple[Any, ...]:
    (is_clean, pull), score, age = rank
    return not is_clean, -pull, -score, -age
