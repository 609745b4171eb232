"""Choosing a provider for every group, lazily, by backtracking."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from itertools import islice

from placement.objects.search.budget import Allowance
from placement.objects.search.counting import cannot_fit
from placement.objects.search.dead_ends import DeadEnds
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import Puzzle, subtrees_of
from placement.objects.search.slots import Partial, Picks, Slots

# Given a bundle's number and the choices so far, puts `Partial.choices` in the order in which to try them.
Arrange = Callable[[int, Partial], Iterable[int]]


def solve(demand: Demand, puzzle: Puzzle, allowance: Allowance) -> Iterator[Picks]:
    """Every way to meet the demand. Identical groups take providers in rising order, so their swaps count once."""
    bundles, options, shows_mappings = demand.bundles, puzzle.options, demand.request.distinct_mappings
    wants = {n: (bundle, len(bundle.suffixes), options[n]) for n, bundle in enumerate(bundles)}
    if cannot_fit(demand, wants, dict(zip(demand.most, puzzle.rooms, strict=True)), subtrees_of(puzzle)):
        return iter(())
    # Where mappings are hidden, suffixed groups that could take the same from the same providers are twins too.
    likeness = {
        n: (n,) if shows_mappings or b.is_unsuffixed else (-1, options[n], b.group.resources, *sorted(b.subtrees))
        for n, b in enumerate(bundles)
    }
    hardest_first = sorted(likeness, key=lambda n: (options[n].bit_count(), -bundles[n].size, likeness[n]))
    slots = Slots(demand, puzzle, demand.list_by_list(hardest_first), likeness)
    return Solver(slots, skip_repeats=not shows_mappings).solutions(allowance)


def solve_without_swaps(demand: Demand, puzzle: Puzzle, allowance: Allowance) -> Iterator[Picks]:
    """Ways that differ in what they take, and not only in which of two like sets of groups takes it."""
    rising: dict[int, Hashable] = {number: number for number in range(len(demand.bundles))}
    for family in demand.like_sets:
        # One group stands for each set: the first to choose that has no twin. These take providers in rising order.
        singles = (n for n in demand.choosing_order if n in family[0] and len(demand.bundles[n].suffixes) == 1)
        for single in islice(singles, 1):
            for numbers in family:
                number = numbers[family[0].index(single)]
                # Sets that belong to different larger lists, such as two NUMA cells, cannot change places.
                larger = frozenset(n for n in demand.bundles[number].subtrees if len(demand.lists[n]) > len(numbers))
                rising[number] = single, larger
    return Solver(Slots(demand, puzzle, demand.choosing_order, rising), skip_repeats=True).solutions(allowance)


class Solver:
    def __init__(self, slots: Slots, *, skip_repeats: bool = False, remember: bool = False) -> None:
        """`skip_repeats` gives one solution for each allocation. `remember` suits a solver that is asked often."""
        self._slots, self._skip_repeats, self._remember = slots, skip_repeats, remember
        self._dead_ends = DeadEnds(slots)
        self._explored: set[Hashable] = set()
        self._empty = slots.empty()

    def solutions(self, allowance: Allowance, arrange: Arrange | None = None) -> Iterator[Picks]:
        for full in self._complete(self._empty, allowance, arrange):
            allowance.renew()
            self._dead_ends.note_solution()
            yield self._slots.picks(full)

    def _complete(
        self, partial: Partial, allowance: Allowance, arrange: Arrange | None
    ) -> Generator[Partial, None, int | None]:
        """Yields each way to fill the remaining slots. If there is none, returns the slot that could not be filled."""
        depth, slots, dead_ends = len(partial.path), self._slots, self._dead_ends
        effect = self._effect(partial) if self._skip_repeats else None
        if effect in self._explored:
            allowance.spend(len(slots.puzzle.parents))
            return None
        started_at = dead_ends.count
        leads_on = depth == len(slots.row)
        if leads_on:
            yield partial
        elif not (partial.choices and dead_ends.were_met_at(depth) and dead_ends.include(partial)):
            for provider, filled in self._ways_on(partial, arrange):
                stuck = yield from self._complete(filled, allowance, arrange)
                if stuck is None:
                    leads_on = True
                    continue
                if not dead_ends.are_rivals(stuck, depth):
                    return stuck  # no other choice here could help
                partial.choices.remove(provider)
                partial.after.pop(provider, None)
                if not leads_on and dead_ends.are_costly_since(started_at) and dead_ends.include(partial):
                    break
        if not leads_on:
            partial.choices.clear()
            allowance.spend(dead_ends.add(partial, started_at))
            return depth
        if effect is not None:
            self._explored.add(effect)
        return None

    def _ways_on(self, partial: Partial, arrange: Arrange | None) -> Iterator[tuple[int, Partial]]:
        """Each choice for the next slot, and its result."""
        number = self._slots.row[len(partial.path)].number
        for provider in arrange(number, partial) if arrange and len(partial.choices) > 1 else partial.choices[:]:
            filled = partial.after.get(provider) or self._slots.fill(partial, provider)
            if self._remember:
                partial.after[provider] = filled
            yield provider, filled

    def _effect(self, partial: Partial) -> Hashable:
        """Equal for choices that took the same and leave the same to choose, so that only their mappings differ."""
        depth, later = len(partial.path), self._slots.row[len(partial.path) :]
        floors = [partial.path[slot.follows] for slot in later if slot.follows is not None and slot.follows < depth]
        chosen = [partial.chosen[number] for number in later[0].unsettled] if later else []
        return depth, *floors, *chosen, *partial.rooms.values()
