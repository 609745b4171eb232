"""The measure behind `dense`: what a host's free amounts are worth to the consumers that are likely to come.

Arrays have a last axis of providers or of hosts, so that one call measures many.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from placement.objects.arrays import Flags, Floats, Ints
from placement.objects.request import Resources
from placement.objects.scheduling.dense.mix import Kind, Mix

T = TypeVar("T")

# These were chosen by replaying benchmarks/traces.py and other mixes of its jobs. Nearby values do about as well.
_PRICE_POWER = 4  # a class that is half as full as the fullest is worth a sixteenth as much
_LEAST_PRICE = 0.001
_COMMON = 0.2  # a kind of this weight can be relied on to come and fill a gap
_ONE_PIECE = 0.3


class Room:
    def __init__(self, mix: Mix, asked: Mapping[str, int], kind: Kind) -> None:
        """The request counts as one more consumer, so that even an empty fleet has something to go by."""
        kinds = Counter(mix.kinds) + Counter([kind])
        parts = sorted({part for one in kinds for part, _ in one})
        self.classes = sorted({*asked, *(name for part in parts for name, _ in part)})
        supplies = [mix.supplies[name] for name in self.classes]
        hosts, capacity, used = np.array([(s.hosts, max(s.capacity, 1), s.used) for s in supplies]).T
        used += [asked.get(name, 0) for name in self.classes]
        fullness = used / capacity
        # What all of a class on an average host is worth, and then one unit.
        self._worths = np.maximum((fullness / fullness.max()) ** _PRICE_POWER, _LEAST_PRICE)
        self.prices = self._worths * hosts / capacity
        self._average_use = np.maximum(used, 1) / hosts

        column, number = {name: n for n, name in enumerate(self.classes)}, {part: n for n, part in enumerate(parts)}
        amounts: Ints = np.array(_padded([[(column[name], amount) for name, amount in part] for part in parts])).T
        needs: Ints = np.array(_padded([[(number[part], count) for part, count in one] for one in kinds])).T
        self._part_classes, self._part_amounts = amounts[0], amounts[1, ..., None].astype(float)
        self._kind_parts, self._kind_counts = needs[0], needs[1, ..., None].astype(float)
        # Rare kinds are often the large ones, which suffer most from being overlooked.
        weights = np.sqrt(list(kinds.values()))
        self._weights = weights / weights.sum()
        price = dict(zip(self.classes, self.prices.tolist(), strict=True))
        sizes = [sum(price[name] * amount * count for part, count in one for name, amount in part) for one in kinds]
        is_held = [one in mix.kinds for one in kinds]
        self._reliable_sizes = (sizes * np.minimum(self._weights / _COMMON, 1) * is_held)[:, None]
        self._ends = np.cumsum([len(parts), len(parts), len(kinds)]).tolist()

    def column_of(self, amounts: Resources) -> Floats:
        by_class = dict(amounts)
        return np.array([[by_class.get(name, 0)] for name in self.classes], float)

    def figures(self, free: Floats) -> Floats:
        """From free amounts by class and provider, the figures that `worth` needs summed over each host."""
        times = np.floor(free[self._part_classes] / self._part_amounts).min(axis=0)
        takes_part = times > 0
        of_use = takes_part[self._kind_parts].any(axis=0) * _sum_by(self.prices, free)
        return np.concatenate([times, takes_part, of_use, free])

    def worth(self, figures: Floats, has: Flags) -> Floats:
        """For each host. `has` says which classes it has an inventory of."""
        first, second, third = self._ends
        times, takers, of_use, free = figures[:first], figures[first:second], figures[second:third], figures[third:]
        fits = (takers[self._kind_parts] >= self._kind_counts).all(axis=0)
        how_many = np.floor((times[self._kind_parts] / self._kind_counts).min(axis=0)) * fits

        # What is free on providers that the next consumer could use. A gap that is too small for most kinds
        # is no loss, though, if a common kind would fill it.
        usable = np.maximum(_sum_by(self._weights, of_use * fits), (how_many * self._reliable_sizes).max(axis=0))
        # What would be used before some class ran out, if they were taken in the fleet's own proportions.
        lasts = np.where(has, free / self._average_use[:, None], np.inf).min(axis=0)
        balanced = np.where(has.any(axis=0), lasts, 0) * _sum_by(self.prices * self._average_use, has)
        # Room is worth more in one piece than scattered over hosts, if only to kinds that have not been seen yet.
        total = _sum_by(self.prices, free)
        in_one_piece = total * np.sqrt(total / np.maximum(_sum_by(self._worths, has), _LEAST_PRICE))
        worth: Floats = usable + balanced + _ONE_PIECE * in_one_piece
        return worth


def _sum_by(weights: Floats, rows: Floats | Flags) -> Floats:
    """A matrix product. The @ operator would make each worker wake a thread on every core."""
    sums: Floats = np.einsum("i,ij->j", weights, rows)
    return sums


def _padded(rows: Sequence[list[T]]) -> list[list[T]]:
    """All as long as the longest. Repeating an item changes no minimum, nor what is true of any or all."""
    width = max(map(len, rows))
    return [row + row[:1] * (width - len(row)) for row in rows]
