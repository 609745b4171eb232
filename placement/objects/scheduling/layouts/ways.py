"""The ways in which a host can take a consumer, in a form that hosts built alike share."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.scheduling.layouts.packing import Work
from placement.objects.search.candidates import Candidate, Matcher, Offer
from placement.objects.search.solutions import Solution
from placement.objects.tree import Pools, Provider, Tree

MOST_WAYS = 1_000

# What a consumer takes from pools: the pool's id, the class and the amount.
Draw = frozenset[tuple[int, str, int]]


class Way(Struct, eq=False):
    """What a consumer takes from the host itself, and each draw on pools that completes it."""

    takes: tuple[tuple[int, str, int], ...]  # the provider's number in the offer, the class and the amount
    solutions: dict[Draw, Solution]
    draws: frozenset[Draw]


class Menu(Struct, eq=False):
    ways: list[Way]
    pools_alone: dict[Draw, Solution]
    is_complete: bool  # no way that is missing would let the host take more of this request


class Menus:
    """The menus of one request."""

    def __init__(self, matcher: Matcher, work: Work) -> None:
        self._matcher, self._work = matcher, work
        self._known: dict[Hashable, Menu | None] = {}

    def of(self, offer: Offer) -> tuple[Menu, bool]:
        """Also whether it has every way. A host that has too many gets those that fill it one consumer at a time."""
        key: Hashable = offer.solutions
        if offer.solutions.puzzle.pools:
            key = key, *(provider.id for provider in offer.providers if provider.is_pool)
        if key not in self._known:
            most = self._most_ways()
            solutions = list(islice(offer.solutions, most + 1))
            self._work.steps -= len(solutions)
            self._known[key] = _menu(offer, solutions, is_complete=True) if len(solutions) <= most else None
        if menu := self._known[key]:
            return menu, True
        key = key, *(_free(provider, name) for provider in offer.providers for name in self._matcher.demand.most)
        if not (menu := self._known.get(key)):
            solutions = self._one_at_a_time(offer)
            menu = self._known[key] = _menu(offer, solutions, self._cannot_be_bettered(offer, len(solutions)))
        return menu, False

    def _most_ways(self) -> int:
        return MOST_WAYS if self._work.steps > 0 and self._work.seconds else 1

    def _one_at_a_time(self, offer: Offer) -> list[Solution]:
        """Each takes the emptiest providers, which leaves the most choice to the next."""
        names = list(self._matcher.demand.most)
        numbers = {provider.id: number for number, provider in enumerate(offer.providers)}
        usage: Counter[tuple[int, str]] = Counter()
        found: list[Solution] = []
        is_barred = offer.solutions is not self._matcher.offer(offer.tree, offer.pools).solutions

        def emptiest_first(providers: Sequence[Provider]) -> list[Provider]:
            filled = [provider.plus(usage) for provider in providers]
            return sorted(filled, key=lambda provider: [_free(provider, name) for name in names], reverse=True)

        while len(found) < self._most_ways():
            self._work.steps -= len(offer.providers)
            pool_trees = [Tree.of(emptiest_first(tree.providers)) for tree in offer.pools.trees.values()]
            pools = Pools.of(pool_trees, [provider.id for provider in offer.pools.providers])
            now = self._matcher.offer(Tree.of(emptiest_first(offer.tree.providers)), pools, is_barred)
            if (solution := next(iter(now.solutions), None)) is None:
                break
            usage.update(Candidate(now, solution).usage)
            found.append(_renumbered(solution, [numbers[provider.id] for provider in now.providers]))
        return found

    def _cannot_be_bettered(self, offer: Offer, count: int) -> bool:
        """Whether some class runs out at this count, and there was no choice of pools that other hosts may need."""
        request, runs_out = self._matcher.demand.request, False
        for name, total in request.totals.items():
            stocked = [provider for provider in offer.providers if name in provider.inventories]
            if len(stocked) > 1 and any(provider.is_pool for provider in stocked):
                return False
            unit = math.gcd(*(dict(group.resources).get(name, 0) for group in request.groups))
            runs_out |= sum(_free(provider, name) // unit for provider in stocked) * unit // total == count
        return runs_out


def _free(provider: Provider, name: str) -> int:
    stock = provider.inventories.get(name)
    return max(stock.capacity - stock.used, 0) if stock else 0


def _menu(offer: Offer, solutions: Sequence[Solution], is_complete: bool) -> Menu:
    by_own_takes: dict[tuple[tuple[int, str, int], ...], dict[Draw, Solution]] = {}
    for solution in solutions:
        own = tuple(take for take in solution.takes if take[0] not in solution.pools)
        draw = frozenset(
            (offer.providers[n].id, name, amount) for n, name, amount in solution.takes if n in solution.pools
        )
        by_own_takes.setdefault(own, {}).setdefault(draw, solution)
    pools_alone = by_own_takes.pop((), {})
    return Menu([Way(own, draws, frozenset(draws)) for own, draws in by_own_takes.items()], pools_alone, is_complete)


def _renumbered(solution: Solution, numbers: Sequence[int]) -> Solution:
    return replace(
        solution,
        picks=tuple(tuple(numbers[n] for n in providers) for providers in solution.picks),
        takes=tuple(sorted((numbers[n], name, amount) for n, name, amount in solution.takes)),
        pools=tuple(numbers[n] for n in solution.pools),
    )
