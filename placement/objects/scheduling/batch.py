"""The fleet as a batch of consumers fills it, before anything is claimed."""

import heapq
from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

from more_itertools import unique_everseen
from msgspec import Struct
from msgspec.structs import replace

from placement.objects.inventory import fits
from placement.objects.scheduling.ranking import MOST_WEIGHED, Ranker, sort_by_rank
from placement.objects.search.candidates import Candidate
from placement.objects.tree import Anchor, Pools, Provider, Tree


class _Lane(Struct, frozen=True):
    foreign: frozenset[tuple[int, str, int]]  # what a candidate takes from other trees: pool, class, amount
    inventories: int  # how many it uses in all

    @property
    def is_wholly_foreign(self) -> bool:
        return 0 < len(self.foreign) == self.inventories


_NO_POOLS = _Lane(frozenset(), 0)


def _merit(candidate: Candidate) -> tuple[Any, ...]:
    return candidate.standing, candidate.score, -candidate.reach.tree.id


class Batch:
    """What a selector works with.

    Filling a pool changes the score of every host that draws on it. To spare weighing them all again,
    candidates wait in lanes, one for each use of pools. A lane's order holds as its pools fill, so only
    its head needs weighing again.
    """

    def __init__(self, anchors: Sequence[Anchor], ranker: Ranker, host_subset_size: int) -> None:
        self.host_subset_size = host_subset_size
        self.random: Random = ranker.context.random
        self._ranker = ranker
        self._anchors = dict(sorted((anchor[0].id, anchor) for anchor in anchors))  # by root
        self._trees: dict[int, Tree] = {}  # those that the batch has changed
        self._providers: dict[int, Provider] = {}
        self._lanes: dict[_Lane, list[Candidate]] = {}  # best last
        self._lanes_by_pool: dict[int, list[_Lane]] = {}
        self._reweighed: dict[_Lane, dict[Candidate, Candidate | None]] = {}  # for lanes whose pools have changed
        self._unlisted: list[int] = []
        self._pools_have_changed = False
        self._start_lanes()

    def ranked(self) -> Iterator[Candidate]:
        """Each host's best candidate as things stand, best first. It is out of date after a placement."""
        self._list([self._anchors[root] for root in self._unlisted], partial(insort, key=_merit))
        self._unlisted = []
        heads = [self._current(lane) for lane in self._lanes]
        merged = heapq.merge(*heads, key=_merit, reverse=True)
        is_empty = True
        for candidate in unique_everseen(merged, key=lambda candidate: candidate.host.id):
            is_empty = False
            yield candidate
        if is_empty and self._pools_have_changed:
            # A host with very many candidates had only its leading ones listed.
            self._start_lanes()
            yield from self.ranked()

    def again(self, candidate: Candidate) -> Candidate | None:
        """The best that the same host can give as things stand."""
        tree, pools = self._anchors[candidate.reach.tree.id]
        best = self._best_of(tree, pools.updated(self._trees))
        return next((other for other in best if other.host.id == candidate.host.id), None)

    def place(self, candidate: Candidate) -> None:
        if not self._is_still_possible(candidate):
            raise ValueError("The selector chose a candidate that no longer fits. It should use Batch.again.")
        usage = candidate.usage
        for tree in {candidate.reach.tree_of(provider) for provider, _, _ in candidate.takes}:
            changed = self._trees[tree.id] = self._trees.get(tree.id, tree).plus(usage)
            self._providers.update((provider.id, provider) for provider in changed.providers)
            if tree.id in self._anchors:
                self._unlisted.append(tree.id)
        for place in candidate.pattern.pools:
            self._pools_have_changed = True
            for lane in self._lanes_by_pool.get(candidate.reach.providers[place].id, ()):
                self._reweighed[lane] = {}
        if candidate.pattern.on_host:
            self._ranker.affinity.arrive(candidate.reach.tree.id)

    def _is_still_possible(self, candidate: Candidate) -> bool:
        if candidate.pattern.on_host and self._ranker.affinity.bars(candidate.reach.tree.id):
            return False
        return all(
            fits(self._providers.get(provider.id, provider).inventories[name], amount)
            for provider, name, amount in candidate.takes
        )

    def _best_of(self, tree: Tree, pools: Pools) -> list[Candidate]:
        ranker = self._ranker
        is_barred = bool(ranker.affinity.hard_rules) and ranker.affinity.bars(tree.id)
        return ranker.best_of(ranker.matcher.reach(self._trees.get(tree.id, tree), pools, is_barred))

    def _start_lanes(self) -> None:
        if self._trees:
            self._anchors = {n: (tree, pools.updated(self._trees)) for n, (tree, pools) in self._anchors.items()}
        self._lanes, self._lanes_by_pool, self._reweighed = {_NO_POOLS: []}, {}, {}
        self._unlisted, self._pools_have_changed = [], False
        # Of equals, the first anchor is best, so it goes in last.
        self._list(reversed(self._anchors.values()), list.append)
        for lane in self._lanes.values():
            sort_by_rank(lane, best_first=False)

    def _list(self, anchors: Iterable[Anchor], add: Callable[[list[Candidate], Candidate], None]) -> None:
        """Add each anchor's best candidate for each lane."""
        local = self._lanes[_NO_POOLS]
        for tree, pools in anchors:
            best = self._best_of(tree, pools)
            if best and not pools.providers:
                add(local, best[0])
                continue
            if len(best) > MOST_WEIGHED and self._pools_have_changed:
                # Which ones lead depends on the pools as they are, but lanes are in order of the pools as they were.
                formerly = {provider.id: provider for provider in pools.providers}
                leading = self._best_of(tree, pools.updated(self._trees))
                best = [weighed for one in leading if (weighed := self._reweigh(one, formerly))]
            for key, candidate in {_lane_of(candidate): candidate for candidate in reversed(best)}.items():
                if key not in self._lanes:
                    self._open_lane(key)
                elif key.is_wholly_foreign and self._lanes[key]:
                    continue  # another anchor found it first
                add(self._lanes[key], candidate)

    def _open_lane(self, lane: _Lane) -> None:
        self._lanes[lane] = []
        for pool, _, _ in lane.foreign:
            self._lanes_by_pool.setdefault(pool, []).append(lane)
            if pool in self._providers:
                self._reweighed[lane] = {}

    def _current(self, lane: _Lane) -> Iterator[Candidate]:
        waiting, reweighed = self._lanes[lane], self._reweighed.get(lane)
        uses_own_tree = not lane.is_wholly_foreign
        while waiting and uses_own_tree and self._is_outdated(waiting[-1]):
            waiting.pop()
        for listed in reversed(waiting):
            if uses_own_tree and self._is_outdated(listed):
                continue
            if reweighed is not None and listed not in reweighed:
                reweighed[listed] = self._reweigh(listed, self._providers)
            candidate = listed if reweighed is None else reweighed[listed]
            if candidate is None:  # the pools are too full for the whole lane
                return
            yield candidate

    def _is_outdated(self, listed: Candidate) -> bool:
        tree = listed.reach.tree
        return self._trees.get(tree.id, tree) is not tree

    def _reweigh(self, listed: Candidate, states: Mapping[int, Provider]) -> Candidate | None:
        providers = [states.get(provider.id, provider) for provider in listed.reach.providers]
        reach = replace(listed.reach, providers=providers)
        if all(fits(stock, amount) for stock, amount in Candidate(reach, listed.pattern).stock_taken):
            return self._ranker.weigh(reach, listed.pattern)
        return None


def _lane_of(candidate: Candidate) -> _Lane:
    root = candidate.reach.tree.id
    foreign = frozenset((p.id, name, amount) for p, name, amount in candidate.takes if p.root_id != root)
    return _Lane(foreign, len(candidate.pattern.takes)) if foreign else _NO_POOLS
