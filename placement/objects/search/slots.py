"""A puzzle laid out as a row of slots, one for each group, which the solver fills with providers from left to right."""

from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct

from placement.objects.search.constraints import constraints_of
from placement.objects.search.counting import copies_on
from placement.objects.search.demand import Bundle, Demand
from placement.objects.search.puzzle import Puzzle, members

# By bundle, the provider of each of its groups.
Picks = tuple[tuple[int, ...], ...]
# Amounts by provider and class.
Taken = Mapping[tuple[int, str], int]


class Slot(Struct):
    number: int  # of its bundle
    bundle: Bundle
    options: int
    constraints: list[tuple[int, int]]  # each with what its later groups could choose
    unsettled: dict[int, int]  # the constraints that bind this or a later slot, with what those could choose
    follows: int | None = None  # an earlier slot: this one takes the same provider or a later one
    twins_left: int = 1  # this slot and the identical ones that follow it


class Partial(Struct, eq=False):
    """The first few slots, filled."""

    path: tuple[int, ...]  # their providers
    rooms: dict[str, tuple[int, ...]]  # what is left, by class and provider
    chosen: tuple[int, ...]  # by constraint, the providers that its groups took
    taken: Taken
    choices: list[int]  # for the next slot, less any that are known to lead nowhere
    after: dict[int, "Partial"]  # by choice, where the solver remembers them
    tests_passed: int = 0  # of those for being a dead end


class Slots:
    def __init__(self, demand: Demand, puzzle: Puzzle, order: Sequence[int], rising: Mapping[int, Hashable]) -> None:
        """The groups of bundles that have one value in `rising` take providers in rising order."""
        self.demand, self.puzzle = demand, puzzle
        self.constraints = list(constraints_of(demand, puzzle))
        self.row = self._lay_out(order)
        self._link(rising)
        self._spans = [slice(0)] * len(order)
        start = 0
        for number in order:
            self._spans[number] = slice(start, start := start + len(demand.bundles[number].suffixes))

    def empty(self) -> Partial:
        rooms = dict(zip(self.demand.most, self.puzzle.rooms, strict=True))
        return self._partial((), rooms, (0,) * len(self.constraints), {})

    def fill(self, partial: Partial, provider: int) -> Partial:
        """With one more slot filled."""
        slot = self.row[len(partial.path)]
        rooms, chosen, taken = partial.rooms.copy(), list(partial.chosen), dict(partial.taken)
        for name, amount in slot.bundle.group.resources:
            room = rooms[name]
            rooms[name] = (*room[:provider], room[provider] - amount, *room[provider + 1 :])
            taken[provider, name] = taken.get((provider, name), 0) + amount
        for number, _ in slot.constraints:
            chosen[number] |= 1 << provider
        return self._partial((*partial.path, provider), rooms, tuple(chosen), taken)

    def picks(self, full: Partial) -> Picks:
        path = full.path
        return tuple([tuple(sorted(path[span])) for span in self._spans])

    def _partial(
        self, path: tuple[int, ...], rooms: dict[str, tuple[int, ...]], chosen: tuple[int, ...], taken: Taken
    ) -> Partial:
        partial = Partial(path, rooms, chosen, taken, [], {})
        if len(path) < len(self.row):
            partial.choices = self._choices(self.row[len(path)], partial)
        return partial

    def _choices(self, slot: Slot, partial: Partial) -> list[int]:
        """The providers that can take this group, and leave enough after them for its twins."""
        floor = 0 if slot.follows is None else partial.path[slot.follows]
        permitted = slot.options >> floor << floor
        for number, later in slot.constraints:
            permitted &= self.constraints[number].permits(partial.chosen[number], later)
        choices, supply = [], 0
        for provider in reversed(list(members(permitted))):
            copies = copies_on(provider, slot.bundle, slot.twins_left, partial.rooms)
            supply += copies
            if copies and supply >= slot.twins_left:
                choices.append(provider)
        return choices[::-1]

    def _lay_out(self, order: Sequence[int]) -> list[Slot]:
        row = []
        later: dict[int, int] = {}
        for number in reversed(order):
            bundle, options = self.demand.bundles[number], self.puzzle.options[number]
            binding = [n for n, constraint in enumerate(self.constraints) if number in constraint.bundles]
            for _ in bundle.suffixes:
                constraints = [(n, later.get(n, 0)) for n in binding]
                later = later | {n: afterwards | options for n, afterwards in constraints}
                row.append(Slot(number, bundle, options, constraints, later))
        return row[::-1]

    def _link(self, rising: Mapping[int, Hashable]) -> None:
        following: dict[Hashable, Slot] = {}
        for depth, slot in reversed(list(enumerate(self.row))):
            if slot.number in rising:
                if follower := following.get(rising[slot.number]):
                    follower.follows = depth
                    if follower.bundle.subtrees == slot.bundle.subtrees:
                        slot.twins_left += follower.twins_left
                following[rising[slot.number]] = slot
