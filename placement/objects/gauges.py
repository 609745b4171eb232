"""The capacity that monitoring shows, cut down to a bounded number of series."""

from collections.abc import Collection
from typing import NamedTuple

from placement.objects.names import CUSTOM_PREFIX

# A fleet may have a custom class for each node or reservation, and Prometheus stores a series for each label.
CUSTOM_CLASSES_NAMED = 50
PARTS_NAMED = 200
OTHER = "other"


class Amounts(NamedTuple):
    capacity: float
    used: float
    free: float  # this and the next leave out disabled hosts
    largest_free: float
    overcommitted_providers: float
    providers: float


# By part of the fleet (an aggregate, a pool's name, or "" for all of it) and resource class.
Table = dict[tuple[str, str], Amounts]


class Gauges(NamedTuple):
    fleet: Table
    aggregates: Table
    pools: Table

    def bounded(self) -> "Gauges":
        custom = [(-each.providers, name) for (_, name), each in self.fleet.items() if name.startswith(CUSTOM_PREFIX)]
        rare_classes = {name for _, name in sorted(custom)[CUSTOM_CLASSES_NAMED:]}
        return Gauges(*(_bounded(table, rare_classes) for table in self))


def add_to(table: Table, key: tuple[str, str], amounts: Amounts) -> None:
    if earlier := table.get(key):
        sums = Amounts(*(first + second for first, second in zip(earlier, amounts, strict=True)))
        amounts = sums._replace(largest_free=max(earlier.largest_free, amounts.largest_free))
    table[key] = amounts


def _bounded(table: Table, rare_classes: Collection[str]) -> Table:
    """The fullest parts keep their names, since those are the ones to alert on."""
    free_share: dict[str, float] = {}
    for (part, _), each in table.items():
        free_share[part] = min(free_share.get(part, 1), each.free / each.capacity if each.capacity else 1)
    named = set(sorted(free_share, key=lambda part: (free_share[part], part))[:PARTS_NAMED])
    merged: Table = {}
    for (part, name), each in sorted(table.items()):
        add_to(merged, (part if part in named else OTHER, OTHER if name in rare_classes else name), each)
    return merged
