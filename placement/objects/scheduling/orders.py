"""The orders that hosts can be ranked in. Higher scores are better, and by convention run from 0 to 1."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from msgspec import Struct

from placement.objects.search.candidates import Candidate


@dataclass
class Context:
    """What a weigher may know of the request."""

    workload: str | None = None
    random: Random = field(default_factory=Random)
    notes: dict[Any, Any] = field(default_factory=dict)  # for weighers' own use; it lasts one request


# A plug-in. Nothing tells what it will say of a host, so it is asked about every one.
Weigher = Callable[[Candidate, Context], float]


class ByTotals(Struct, frozen=True):
    """An order that needs only a host's totals, and so can rank the fleet without reading a tree."""

    # One class's score, from what the host would have left, its capacity, and the most that any host has free.
    # It takes numbers or whole columns.
    of_class: Callable[[Any, Any, float], Any]
    emptiest_first: bool  # among one host's providers
    is_relative: bool = False  # whether it reads the most that any host has free


class ByChance(Struct, frozen=True):
    """One draw for each host, so that having more candidates gives it no better odds."""


class ByDensity(Struct, frozen=True):
    """By the room that is left for the kinds of consumer that the fleet runs."""


Order = ByTotals | ByChance | ByDensity | Weigher

SPREAD = ByTotals(lambda left, capacity, _most: left / capacity, emptiest_first=True)
PACK = ByTotals(lambda left, capacity, _most: 1 - left / capacity, emptiest_first=False)
ROOMIEST = ByTotals(lambda left, _capacity, most: left / most, emptiest_first=True, is_relative=True)
TIGHTEST = ByTotals(lambda left, _capacity, most: 1 - left / most, emptiest_first=False, is_relative=True)
RANDOM = ByChance()
DENSE = ByDensity()


class Weights(Struct, frozen=True):
    """What a score is made of."""

    orders: Sequence[tuple[Order, float]] = ()
    classes: Mapping[str, float] | None = None  # for orders by totals. None: all count alike.
