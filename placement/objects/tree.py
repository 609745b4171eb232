"""Providers and their trees, as searches read them. Workers cache these, so they never change."""

import sys
from collections.abc import Iterable, Mapping

from msgspec import Struct, json
from msgspec.structs import replace

from placement.objects.inventory import Stock
from placement.objects.names import POOL_TRAIT

# Amounts by provider id and resource class.
Usage = Mapping[tuple[int, str], int]


class Provider(Struct, frozen=True, gc=False):
    id: int
    uuid: str
    name: str
    parent_id: int | None
    root_id: int
    traits: frozenset[str]
    aggregates: frozenset[str]
    inventories: dict[str, Stock]

    @property
    def is_pool(self) -> bool:
        return POOL_TRAIT in self.traits

    def plus(self, usage: Usage) -> "Provider":
        inventories = self.inventories
        for name, stock in self.inventories.items():
            if amount := usage.get((self.id, name)):
                inventories = {**inventories, name: replace(stock, used=stock.used + amount)}
        return self if inventories is self.inventories else replace(self, inventories=inventories)


def room_of(providers: Iterable[Provider], name: str) -> int:
    """The most of a class that these providers can give one consumer between them."""
    return sum(max(p.inventories[name].room, 0) for p in providers if name in p.inventories)


def totals_of(providers: Iterable[Provider], name: str) -> tuple[int, int, int]:
    """Of one class: what these providers have free between them, their capacity, and the most that one can give."""
    free = capacity = room = 0
    for provider in providers:
        if stock := provider.inventories.get(name):
            free += max(stock.capacity - stock.used, 0)
            capacity += stock.capacity
            room = max(room, stock.room)
    return free, capacity, room


def free_of(providers: Iterable[Provider], name: str) -> int:
    return totals_of(providers, name)[0]


class Tree(Struct, frozen=True, eq=False, weakref=True):
    """A root and all below it. Build one with `Tree.of`."""

    id: int
    root: Provider
    providers: tuple[Provider, ...]
    has_pool: bool
    # Equal for trees that are built alike, whatever their size, use, traits and aggregates.
    shape: str
    # By class, the room of each provider that has it.
    rooms: dict[str, tuple[int, ...]]

    @classmethod
    def of(cls, providers: Iterable[Provider]) -> "Tree":
        members = tuple(providers)
        places: dict[int | None, int] = {provider.id: place for place, provider in enumerate(members)}
        root = members[places[members[0].root_id]]
        parts = [
            (places.get(p.parent_id), p.is_pool, {name: (s.min_unit, s.step_size) for name, s in p.inventories.items()})
            for p in members
        ]
        has_pool = any(provider.is_pool for provider in members)
        return cls(root.id, root, members, has_pool, sys.intern(json.encode(parts).decode()), _rooms_of(members))

    def plus(self, usage: Usage) -> "Tree":
        """The tree as it would be with these amounts added to what is used."""
        return self._used_otherwise([provider.plus(usage) for provider in self.providers])

    def with_inventories(self, by_provider: Mapping[int, dict[str, Stock]]) -> "Tree":
        """They may differ from its own only in what is used."""
        return self._used_otherwise([replace(p, inventories=by_provider.get(p.id, {})) for p in self.providers])

    def _used_otherwise(self, members: list[Provider]) -> "Tree":
        root = next(provider for provider in members if provider.id == self.id)
        return Tree(self.id, root, tuple(members), self.has_pool, self.shape, _rooms_of(members))


def parts_of_shape(shape: str) -> list[tuple[int | None, bool, dict[str, tuple[int, int]]]]:
    """For each provider: its parent's position, whether it is a pool, and by class its min_unit and step_size."""
    return json.decode(shape)  # type: ignore[no-any-return]


def _rooms_of(providers: Iterable[Provider]) -> dict[str, tuple[int, ...]]:
    rooms: dict[str, list[int]] = {}
    for provider in providers:
        for name, stock in provider.inventories.items():
            rooms.setdefault(name, []).append(stock.room)
    return {name: tuple(amounts) for name, amounts in rooms.items()}


class Pools(Struct, eq=False):
    """The pools of other trees that a tree is linked to. Trees with the same links share one of these."""

    providers: tuple[Provider, ...] = ()
    trees: dict[int, Tree] = {}

    @classmethod
    def of(cls, trees: Iterable[Tree], pool_ids: Iterable[int]) -> "Pools":
        by_id, wanted = {tree.id: tree for tree in trees}, set(pool_ids)
        return cls(tuple(p for tree in by_id.values() for p in tree.providers if p.id in wanted), by_id)


NO_POOLS = Pools()

# A tree, with the pools that it can draw on.
Anchor = tuple[Tree, Pools]
