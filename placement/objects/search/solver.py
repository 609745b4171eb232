"""Choosing a provider for every group, lazily: backtracking, most constrained group first.

Identical groups take providers in rising order, so no arrangement is tried twice. Dead ends are remembered
in a form that ignores which of two interchangeable providers, or subtrees, was used.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, groupby
from typing import Any

from msgspec import Struct

from placement.objects.search.budget import Budget
from placement.objects.search.constraints import constraints_of, is_oversubscribed
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import Puzzle, members

# By bundle, the provider of each of its groups.
Picks = tuple[tuple[int, ...], ...]


class _Slot(Struct):
    """One group's choice."""

    bundle: int
    options: int
    needs: list[tuple[list[int], int]]  # for each class, the providers' rooms and the amount
    twins_left: int  # this one included
    isolated: bool
    constraints: list[tuple[int, int]]  # each with what its later groups could choose
    unsettled: list[int]  # the constraints that bind this or a later slot


def solve(demand: Demand, puzzle: Puzzle, budget: Budget, apart_first: bool) -> Iterator[Picks]:
    """Every way to meet the demand, counting the rearrangements of identical groups once.

    Groups share a provider for as long as they can, or with `apart_first` only once they have to.
    """
    if all(puzzle.options) and not is_oversubscribed(demand, puzzle):
        yield from _Solver(demand, puzzle, budget, apart_first).solutions()


class _Solver:
    def __init__(self, demand: Demand, puzzle: Puzzle, budget: Budget, apart_first: bool) -> None:
        self._demand, self._puzzle, self._budget, self._apart_first = demand, puzzle, budget, apart_first
        self._steps_per_look = len(puzzle.parents) + len(puzzle.rooms)
        self._visited: set[Any] = set()
        self._rooms = {name: list(rooms) for name, rooms in zip(demand.most, puzzle.rooms, strict=True)}
        self._constraints = list(constraints_of(demand, puzzle))
        self._slots = self._lay_out_slots()
        self._picks: list[list[int]] = [[] for _ in demand.bundles]
        self._dead_ends: list[set[Any]] = [set() for _ in self._slots]
        self._tops = [provider for provider, parent in enumerate(puzzle.parents) if parent is None]

    def solutions(self) -> Iterator[Picks]:
        return filter(None, self._fill(0, 0, [0] * len(self._constraints)))

    def _fill(self, depth: int, floor: int, chosen: list[int]) -> Iterator[Picks | None]:
        """Choose for the slots from `depth` on. `chosen` holds the picks so far, by constraint.

        None stands for solutions that would only repeat earlier ones.
        """
        if depth == len(self._slots):
            yield tuple(map(tuple, self._picks))
            return
        dead_ends = self._dead_ends[depth]
        if dead_ends and self._state(depth, floor, chosen) in dead_ends:
            self._charge()
            return
        if not self._demand.request.distinct_mappings and self._was_visited(depth, floor, chosen):
            self._charge()
            yield None
            return
        slot, is_dead_end = self._slots[depth], True
        for provider in self._choices(slot, floor, chosen):
            now_chosen = chosen.copy()
            for number, _ in slot.constraints:
                now_chosen[number] |= 1 << provider
            self._picks[slot.bundle].append(provider)
            for rooms, amount in slot.needs:
                rooms[provider] -= amount
            for picks in self._fill(depth + 1, provider if slot.twins_left > 1 else 0, now_chosen):
                is_dead_end = False
                yield picks
            for rooms, amount in slot.needs:
                rooms[provider] += amount
            self._picks[slot.bundle].pop()
        if is_dead_end:
            self._charge()
            dead_ends.add(self._state(depth, floor, chosen))

    def _choices(self, slot: _Slot, floor: int, chosen: list[int]) -> list[int]:
        """The providers that can take this group, and leave enough after them for its twins."""
        permitted = slot.options >> floor << floor
        for number, later in slot.constraints:
            permitted &= self._constraints[number].permits(chosen[number], later)
        choices, supply = [], 0
        for provider in reversed(list(members(permitted))):
            copies = 1 if slot.isolated else slot.twins_left
            for rooms, amount in slot.needs:
                copies = min(copies, rooms[provider] // amount)
            supply += copies
            if copies and supply >= slot.twins_left:
                choices.append(provider)
        choices.reverse()
        if self._apart_first:
            choices.sort(key=Counter(chain.from_iterable(self._picks)).__getitem__)
        return choices

    def _was_visited(self, depth: int, floor: int, chosen: list[int]) -> bool:
        """Whether other choices have taken just the same, so that only mappings could tell the two apart."""
        taken = (depth, floor, *chosen, *map(tuple, self._rooms.values()))
        was_visited = taken in self._visited
        self._visited.add(taken)
        return was_visited

    def _state(self, depth: int, floor: int, chosen: list[int]) -> Any:
        """All that the remaining choices depend on, the same for states that differ only by a symmetry."""
        marks = [chosen[number] for number in self._slots[depth].unsettled]
        # What is so of each provider: its kind, its rooms, and whether it is above the floor or chosen.
        flags = [0] * floor + [1] * (len(self._kinds) - floor)
        for place, mark in enumerate(marks, 1):
            for provider in members(mark):
                flags[provider] |= 1 << place
        facts: list[Any] = list(zip(self._kinds, flags, *self._rooms.values(), strict=True))
        for parent, children in self._families:
            facts[parent] = (*facts[parent], *sorted([facts[child] for child in children]))
        return tuple(sorted([facts[top] for top in self._tops]))

    @cached_property
    def _kinds(self) -> list[int]:
        """Equal for providers that the same groups could use in the same way."""
        kinds = list(self._puzzle.trees)
        for providers in (*self._puzzle.options, *self._puzzle.trait_holders):
            kinds = [kind << 1 | providers >> provider & 1 for provider, kind in enumerate(kinds)]
        return kinds

    @cached_property
    def _families(self) -> list[tuple[int, list[int]]]:
        """Each parent and its children, from the leaves up."""
        children: dict[int | None, list[int]] = {}
        for provider, parent in enumerate(self._puzzle.parents):
            children.setdefault(parent, []).append(provider)
        downwards = list(self._tops)
        for provider in downwards:
            downwards += children.get(provider, ())
        return [(parent, children[parent]) for parent in reversed(downwards) if parent in children]

    def _charge(self) -> None:
        self._budget.spend(self._steps_per_look)

    def _lay_out_slots(self) -> list[_Slot]:
        slots = []
        later: dict[int, int] = {}
        for _, twins in groupby(reversed(self._bundle_order()), self._likeness):
            numbers = [number for number in twins for _ in self._demand.bundles[number].suffixes]
            for twins_left, number in enumerate(numbers, 1):
                bundle, options = self._demand.bundles[number], self._puzzle.options[number]
                needs = [(self._rooms[name], amount) for name, amount in bundle.group.resources]
                binding = [n for n, constraint in enumerate(self._constraints) if number in constraint.bundles]
                constraints = [(n, later.get(n, 0)) for n in binding]
                later |= {n: afterwards | options for n, afterwards in constraints}
                slots.append(_Slot(number, options, needs, twins_left, bundle.isolated, constraints, list(later)))
        return slots[::-1]

    def _likeness(self, number: int) -> tuple[Any, ...]:
        """Where mappings are hidden, suffixed groups that could take the same from the same providers are twins."""
        bundle = self._demand.bundles[number]
        if self._demand.request.distinct_mappings or bundle.is_unsuffixed:
            return (number,)
        return (-1, self._puzzle.options[number], bundle.group.resources)

    def _bundle_order(self) -> list[int]:
        """Fewest options first, then largest; but a same_subtree list is finished before another is begun."""
        bundles, options = self._demand.bundles, self._puzzle.options
        waiting = sorted(
            range(len(bundles)),
            key=lambda n: (
                options[n].bit_count(),
                -sum(amount for _, amount in bundles[n].group.resources),
                self._likeness(n),
            ),
        )
        order: list[int] = []
        begun: list[frozenset[int]] = []
        while waiting:
            linked = (n for lists in reversed(begun) for n in waiting if lists & bundles[n].subtrees)
            number = next(linked, waiting[0])
            waiting.remove(number)
            order.append(number)
            begun = [
                lists
                for lists in (*begun, bundles[number].subtrees)
                if lists and any(lists & bundles[n].subtrees for n in waiting)
            ]
        return order
