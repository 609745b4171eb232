"""A scope's areas, in arrays over all hosts."""

from collections.abc import Mapping, Sequence

import numpy as np

from placement.objects.arrays import Ints
from placement.objects.lazy import lazy


class Areas:
    """Hosts go by position. Areas are numbered: first the scope's aggregates, then each host by itself."""

    def __init__(
        self, names: Sequence[str] = (), first: Ints | None = None, others: Mapping[int, Sequence[int]] | None = None
    ) -> None:
        """`first` has one aggregate of each host, or -1, and `others` any more. With neither, each host is alone."""
        self.names, self._others = names, others or {}
        self.overlap = bool(others)  # whether any host is in two
        self._first = None if first is None else np.where(first < 0, np.arange(len(first)) + len(names), first)
        pairs = [(position, area) for position, areas in self._others.items() for area in areas]
        self._other_hosts, self._other_areas = np.array(pairs, np.int64).reshape(-1, 2).T

    @lazy
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def pairs(self, positions: Ints) -> tuple[list[int], list[int]]:
        """Each area of each of these hosts, as two lists: the host's index among them, and the area."""
        which = list(range(len(positions)))
        areas = (positions if self._first is None else self._first[positions]).tolist()
        for index, host in enumerate(positions.tolist() if self._others else ()):
            for area in self._others.get(host, ()):
                which.append(index)
                areas.append(area)
        return which, areas

    def of(self, positions: Sequence[int]) -> set[int]:
        return set(self.pairs(np.array(positions))[1]) if positions else set()

    def totals(self, by_host: Ints) -> Ints:
        """A new array, with the sum for each area."""
        if self._first is None:
            return by_host.copy()
        totals = np.bincount(self._first, by_host, len(self.names) + len(by_host)).astype(np.int64)
        np.add.at(totals, self._other_areas, by_host[self._other_hosts])
        return totals

    def highest(self, by_area: Ints) -> Ints:
        """For each host, the highest among its areas."""
        if self._first is None:
            return by_area
        by_host = by_area[self._first]
        np.maximum.at(by_host, self._other_hosts, by_area[self._other_areas])
        return by_host
