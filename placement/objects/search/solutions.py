"""A puzzle's solutions, which are candidates without names: found lazily, and shared by all who pose it."""

import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any

from more_itertools import distinct_permutations
from msgspec import Struct
from msgspec.structs import replace

from placement.objects.errors import SearchTooHard
from placement.objects.lazy import lazy
from placement.objects.search.budget import Budget
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import Puzzle, members
from placement.objects.search.slots import Partial, Picks, Slots, Taken
from placement.objects.search.solver import Arrange, Solver, solve, solve_without_swaps

# From a bundle's number, a provider's number and what earlier groups took, a sort key. The lowest is best.
Preference = Callable[[int, int, Taken], Any]

# Hosts take turns over this many random solutions. A host stops drawing once it has seen a few of them twice.
_DRAWS = 32
_MOST_REPEATS = 4


class Solution(Struct, eq=False, gc=False):
    """Providers are given by their number in the puzzle. A puzzle has one object for each of its solutions."""

    picks: Picks
    takes: tuple[tuple[int, str, int], ...]  # provider, class, amount
    pools: tuple[int, ...] = ()  # the pools among the picks
    names_host: bool = True  # some pick is not a pool
    on_host: bool = True  # some resource comes from a provider that is not a pool
    is_rearrangement: bool = False  # an earlier one, with identical groups swapped


class Solutions:
    """Any of these methods raises SearchTooHard if this puzzle passes its own limit on work."""

    def __init__(self, demand: Demand, puzzle: Puzzle, budget: Budget) -> None:
        self.demand, self.puzzle, self._budget = demand, puzzle, budget
        self._found: list[Solution] = []
        self._rest = self._find()
        self._refusal: str | None = None
        self._made: dict[Hashable, Solution] = {}  # by picks and, where mappings are hidden, by takes
        self._draws: dict[int, Solution] = {}

    def __iter__(self) -> Iterator[Solution]:
        for place in count():
            if place == len(self._found) and not self._find_another():
                return
            yield self._found[place]

    @lazy
    def exist(self) -> bool:
        return any(True for _ in self)

    def preferred(self, preference: Preference) -> Solution | None:
        """The solution in which each group in turn takes the best provider that still lets the rest fit.

        The largest group chooses first, by the sum of its amounts; each class of the unsuffixed group counts as a
        group. Ties go to the unsuffixed group, then in the request's order, with identical groups together. Once a
        group of a same_subtree list has chosen, the rest of that list is next. Of equal providers the first is taken.
        """
        if self.only or not self.exist:
            return self.only

        def best_first(bundle: int, partial: Partial) -> list[int]:
            taken = partial.taken
            return sorted(partial.choices, key=lambda provider: preference(bundle, provider, taken))

        return self._solution(next(self._chooser.solutions(self._budget.allowance(), best_first)))

    def starting_with(self, first: Solution) -> Iterator[Solution]:
        """That one, then all the others."""
        yield first
        yield from self._other_than({first.takes: first})

    def varied(self, turn: int) -> Iterator[Solution]:
        """All of them, in an order that depends on `turn`, so that like hosts do not offer the same devices first."""
        return iter(self) if self.only or not self.exist else self._from_turn(turn)

    def _from_turn(self, turn: int) -> Iterator[Solution]:
        # Consecutive turns start one apart. The checksum keeps turns that are _DRAWS apart from starting together.
        start = turn + zlib.crc32(b"%d" % (turn // _DRAWS))
        given: dict[Hashable, Solution] = {}  # by what they take
        for drawn in range(_DRAWS):
            solution = self._draw((start + drawn) % _DRAWS)
            if solution.takes not in given:
                given[solution.takes] = solution
                yield solution
            elif drawn - len(given) >= _MOST_REPEATS:
                break
        yield from self._other_than(given)

    def _other_than(self, given: dict[Hashable, Solution]) -> Iterator[Solution]:
        """All but these, which are by what they take. One that takes the same waits until allocations repeat anyway."""
        waiting: dict[Hashable, Solution] = {}
        rest = iter(self)
        for solution in rest:
            if solution.is_rearrangement or solution.takes in waiting:
                rest = chain([solution], rest)
                break
            if solution.takes in given:
                waiting[solution.takes] = solution
            else:
                yield solution
        yield from (one for one in chain(waiting.values(), rest) if given.get(one.takes) is not one)

    def _draw(self, number: int) -> Solution:
        if number not in self._draws:
            try:
                picks = next(self._chooser.solutions(self._budget.small_allowance(), self._lottery(number)))
            except SearchTooHard:
                picks = self._found[0].picks
            self._draws[number] = self._solution(picks)
        return self._draws[number]

    def _lottery(self, number: int) -> Arrange:
        """An order for each group's choices that depends only on the draw's number and the choices before it."""
        options = self.puzzle.options
        widest = max(range(len(options)), key=lambda bundle: options[bundle].bit_count())
        providers = list(members(options[widest]))
        # The group with the most providers to choose from starts at each of them in some draw, so none is missed.
        favourite = providers[number * max(len(providers), _DRAWS) // _DRAWS % len(providers)]

        def shuffled(bundle: int, partial: Partial) -> list[int]:
            seed = zlib.crc32(b"%d %d" % (number, len(partial.path)))
            first = favourite if bundle == widest and favourite not in partial.path else None
            return sorted(partial.choices, key=lambda p: (p != first, hash((p, seed, p))))

        return shuffled

    @lazy
    def only(self) -> Solution | None:
        """The solution, if there is clearly just one. Like sets of groups can nearly always change places."""
        if self.exist and not self._has_like_sets:
            with suppress(SearchTooHard):
                if all(other.is_rearrangement for other in islice(self, 1, 2)):
                    return self._found[0]
        return None

    @property
    def _has_like_sets(self) -> bool:
        return any(len(family) > 1 for family in self.demand.like_sets)

    @lazy
    def _chooser(self) -> Solver:
        return Solver(Slots(self.demand, self.puzzle, self.demand.choosing_order, {}), remember=True)

    def _find_another(self) -> bool:
        # A generator that has raised looks finished, which must not pass for "no more solutions".
        if self._refusal:
            raise SearchTooHard(self._refusal)
        try:
            self._found.append(next(self._rest))
        except StopIteration:
            return False
        except SearchTooHard as error:
            self._refusal = str(error)
            raise
        return True

    def _find(self) -> Iterator[Solution]:
        originals: dict[Solution, None] = {}
        for solution in map(self._solution, self._different_allocations_first()):
            if solution not in originals:
                originals[solution] = None
                yield solution
        if self.demand.request.rearrangements:
            for solution in originals:
                for picks in islice(_arrangements(solution.picks), 1, None):
                    yield replace(solution, picks=picks, is_rearrangement=True)

    def _different_allocations_first(self) -> Iterator[Picks]:
        """Some may come twice."""
        everything = solve(self.demand, self.puzzle, self._budget.allowance())
        for first in islice(everything, 1):
            yield first
            if self._has_like_sets:
                with suppress(SearchTooHard):
                    for picks in solve_without_swaps(self.demand, self.puzzle, self._budget.small_allowance()):
                        if self._solution(picks).takes != self._solution(first).takes:
                            yield picks
            yield from everything

    def _solution(self, picks: Picks) -> Solution:
        if picks not in self._made:
            solution = self._describe(picks)
            if not self.demand.request.distinct_mappings:
                solution = self._made.setdefault(solution.takes, solution)
            self._made[picks] = solution
        return self._made[picks]

    def _describe(self, picks: Picks) -> Solution:
        amounts: dict[tuple[int, str], int] = {}
        for bundle, providers in zip(self.demand.bundles, picks, strict=True):
            for name, amount in bundle.group.resources:
                for provider in providers:
                    amounts[provider, name] = amounts.get((provider, name), 0) + amount
        takes = tuple(sorted((provider, name, amount) for (provider, name), amount in amounts.items()))
        if not self.puzzle.pools:
            return Solution(picks, takes)
        picked = {provider for providers in picks for provider in providers}
        pools = tuple(provider for provider in picked if self.puzzle.pools >> provider & 1)
        on_host = any(provider not in pools for provider, _ in amounts)
        return Solution(picks, takes, pools, len(pools) < len(picked), on_host)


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
