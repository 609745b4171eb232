"""The ways of filling one host with the consumers of a batch."""

import math
from collections.abc import Hashable, Mapping, Sequence

from more_itertools import map_reduce
from msgspec import Struct

from placement.objects.scheduling.layouts.packing import Packing, Work
from placement.objects.scheduling.layouts.ways import Menu, Way
from placement.objects.tree import Provider

Rooms = tuple[int, ...]
# How many consumers the host takes in each of its ways.
Filling = Sequence[int]


class Entry(Struct, frozen=True):
    """What a host offers one group of consumers."""

    group: int
    menu: Menu
    numbers: tuple[int, ...]  # of the offer's providers, among all that the host offers
    wanted: int
    cap: Hashable  # groups with the same one share a limit on each host


class Build:
    """The packing problem of hosts that offer the same ways. Those that also have the same rooms are one kind.

    Rooms are counted in the largest unit that serves, and only up to what the batch could take. So hosts that differ
    in ways that cannot matter are still one kind.
    """

    def __init__(self, entries: Sequence[Entry], packings: dict[Hashable, "Fillings"]) -> None:
        self.ways: list[tuple[int, Way]] = [(entry.group, way) for entry in entries for way in entry.menu.ways]
        by_group = {entry.group: entry for entry in entries}
        stocks: dict[tuple[int, str], dict[int, int]] = {}
        caps: dict[Hashable, dict[int, int]] = {}
        for column, (group, way) in enumerate(self.ways):
            for number, name, amount in way.takes:
                stocks.setdefault((by_group[group].numbers[number], name), {})[column] = amount
            if by_group[group].cap is not None:
                caps.setdefault(by_group[group].cap, {})[column] = 1
        rows: dict[tuple[tuple[int, int], ...], int] = {}

        def row_and_unit(amounts: Mapping[int, int]) -> tuple[int, int]:
            unit = math.gcd(*amounts.values())
            return rows.setdefault(tuple((column, n // unit) for column, n in amounts.items()), len(rows)), unit

        self._stocks = [(*key, *row_and_unit(amounts)) for key, amounts in stocks.items()]
        self._caps = [(cap, row_and_unit(amounts)[0]) for cap, amounts in caps.items()]
        for columns in map_reduce(range(len(self.ways)), lambda column: self.ways[column][0]).values():
            row_and_unit(dict.fromkeys(columns, 1))  # so that no group takes more places than it wants
        self._most = []
        for row in rows:
            largest = {self.ways[column][0]: amount for column, amount in sorted(row, key=lambda entry: entry[1])}
            self._most.append(sum(by_group[group].wanted * amount for group, amount in largest.items()))
        # Ways of one group that use the same pools share a slot: only their total matters outside the host.
        slots: dict[Hashable, int] = {}
        slot_of = tuple(slots.setdefault((group, way.draws), len(slots)) for group, way in self.ways)
        if (key := (slot_of, *rows)) not in packings:
            packings[key] = Fillings(list(rows), slot_of)
        self.fillings = packings[key]

    def rooms(self, providers: Sequence[Provider], caps: Mapping[Hashable, int]) -> Rooms:
        rooms = self._most.copy()
        for number, name, row, unit in self._stocks:
            stock = providers[number].inventories[name]
            if (room := (stock.capacity - stock.used) // unit) < rooms[row]:
                rooms[row] = room
        for cap, row in self._caps:
            rooms[row] = min(rooms[row], caps.get(cap, rooms[row]))
        return tuple(rooms)


class Fillings:
    def __init__(self, rows: Sequence[Sequence[tuple[int, int]]], slot_of: Sequence[int]) -> None:
        self.columns: list[dict[int, int]] = [{} for _ in slot_of]
        for row, entries in enumerate(rows):
            for column, amount in entries:
                self.columns[column][row] = amount
        self._slot_of, self._slots = slot_of, max(slot_of) + 1
        self._packing = Packing(self.columns, len(self.columns))
        self._known: dict[Hashable, tuple[list[Filling] | None, bool]] = {}

    def best(self, rooms: Rooms, most_steps: int, work: Work) -> tuple[list[Filling] | None, bool]:
        """The fillings that leave room for no more, and whether that is proven. None if they take too long to list."""
        key = rooms if self._slots == 1 else (rooms, most_steps)
        if key not in self._known:
            if self._slots == 1:
                filling, bound = self._packing.solve(rooms, work)
                self._known[key] = [filling], sum(filling) >= bound
            else:
                self._known[key] = self._listed(rooms, most_steps), True
        return self._known[key]

    def _listed(self, rooms: Rooms, steps: int) -> list[Filling] | None:
        # By the rooms that are left and the count in each slot, one filling that leads there.
        states: dict[tuple[Rooms, Rooms], tuple[int, ...]] = {(rooms, (0,) * self._slots): ()}
        for column, slot in zip(self.columns, self._slot_of, strict=True):
            earlier, states = states, {}
            for (left, counts), filling in earlier.items():
                most = min(left[row] // amount for row, amount in column.items())
                for times in [most] if column is self.columns[-1] else range(most, -1, -1):
                    if (steps := steps - 1) < 0:
                        return None
                    after = list(left)
                    for row, amount in column.items():
                        after[row] -= amount * times
                    states.setdefault((tuple(after), _plus(counts, slot, times)), (*filling, times))
        found = {counts: filling for (_, counts), filling in states.items()}
        slots = range(self._slots)
        return [one for counts, one in found.items() if not any(_plus(counts, slot, 1) in found for slot in slots)]


def _plus(counts: Rooms, slot: int, more: int) -> Rooms:
    return (*counts[:slot], counts[slot] + more, *counts[slot + 1 :])
