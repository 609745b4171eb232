"""A puzzle's solutions as candidates without names: found lazily, and shared by all who pose it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice, takewhile

from more_itertools import distinct_permutations
from msgspec import Struct
from msgspec.structs import replace

from placement.objects.search.budget import STEPS_FOR_A_PUZZLE, STEPS_FOR_A_SOLVED_PUZZLE, Budget
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import Puzzle
from placement.objects.search.solver import Picks, solve

# Ranking weighs every candidate of a host that has no more than this many.
MOST_WEIGHED = 100


class Pattern(Struct, eq=False, gc=False):
    """Providers are given by their number in the puzzle."""

    picks: Picks
    takes: tuple[tuple[int, str, int], ...]  # provider, class, amount
    pools: tuple[int, ...] = ()  # the pools among the picks
    names_host: bool = True  # some pick is not a pool
    on_host: bool = True  # some resource comes from a provider that is not a pool
    is_rearrangement: bool = False


class Patterns:
    def __init__(self, demand: Demand, puzzle: Puzzle, budget: Budget, apart_first: bool) -> None:
        self.demand, self.puzzle, self._budget = demand, puzzle, budget
        self._found: list[Pattern] = []
        self._rest = self._find(apart_first)

    def __iter__(self) -> Iterator[Pattern]:
        for place in count():
            if place == len(self._found):
                pattern = next(self._rest, None)
                if pattern is None:
                    return
                self._found.append(pattern)
            yield self._found[place]

    @cached_property
    def exist(self) -> bool:
        return any(True for _ in self)

    @cached_property
    def leading(self) -> list[Pattern]:
        """Those worth weighing, and one more if that is not all of them."""
        return list(takewhile(lambda p: not p.is_rearrangement, islice(self, MOST_WEIGHED + 1)))

    def _find(self, apart_first: bool) -> Iterator[Pattern]:
        request = self.demand.request
        originals: list[Pattern] = []
        allocations_seen = set()
        self._budget.earn(STEPS_FOR_A_PUZZLE)
        for picks in solve(self.demand, self.puzzle, self._budget, apart_first):
            if not originals:
                self._budget.earn(STEPS_FOR_A_SOLVED_PUZZLE)
            pattern = self._pattern(picks)
            if not request.distinct_mappings:
                if pattern.takes in allocations_seen:
                    self._budget.spend(len(self.puzzle.parents) + len(picks))
                    continue
                allocations_seen.add(pattern.takes)
            originals.append(pattern)
            yield pattern
        if request.rearrangements:
            for pattern in originals:
                for picks in islice(_arrangements(pattern.picks), 1, None):
                    yield replace(pattern, picks=picks, is_rearrangement=True)

    def _pattern(self, picks: Picks) -> Pattern:
        amounts: dict[tuple[int, str], int] = {}
        for bundle, providers in zip(self.demand.bundles, picks, strict=True):
            for name, amount in bundle.group.resources:
                for provider in providers:
                    amounts[provider, name] = amounts.get((provider, name), 0) + amount
        takes = tuple(sorted((provider, name, amount) for (provider, name), amount in amounts.items()))
        if not self.puzzle.pools:
            return Pattern(picks, takes)
        picked = {provider for providers in picks for provider in providers}
        pools = tuple(provider for provider in picked if self.puzzle.pools >> provider & 1)
        on_host = any(provider not in pools for provider, _ in amounts)
        return Pattern(picks, takes, pools, len(pools) < len(picked), on_host)


def _arrangements(picks: Picks) -> Iterator[Picks]:
    """Every order of each bundle's providers, the given one first. itertools.product would list them all."""
    movable = [place for place, providers in enumerate(picks) if providers[0] != providers[-1]]
    current = list(picks)

    def arrange(places: list[int]) -> Iterator[Picks]:
        if not places:
            yield tuple(current)
            return
        for providers in distinct_permutations(picks[places[0]]):
            current[places[0]] = providers
            yield from arrange(places[1:])

    return arrange(movable)
