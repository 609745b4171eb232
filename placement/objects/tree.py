"""Providers and their trees, as searches read them. Workers cache these, so they never change."""

import sys
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.inventory import Stock
from placement.objects.names import POOL_TRAIT
from placement.objects.request import union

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
        inventories = {
            name: replace(stock, used=stock.used + usage.get((self.id, name), 0))
            for name, stock in self.inventories.items()
        }
        return self if inventories == self.inventories else replace(self, inventories=inventories)


def room_of(providers: Iterable[Provider], name: str) -> int:
    """The most of a class that these providers can give one consumer between them."""
    return sum(max(p.inventories[name].room, 0) for p in providers if name in p.inventories)


def free_of(providers: Iterable[Provider], name: str) -> int:
    """How much of a class these providers have left between them."""
    stocks = (provider.inventories[name] for provider in providers if name in provider.inventories)
    return sum(max(stock.capacity - stock.used, 0) for stock in stocks)


class Tree(Struct, eq=False, gc=False):
    """A root and all below it. Build one with `Tree.of`."""

    id: int
    root: Provider
    providers: tuple[Provider, ...]
    aggregates: frozenset[str]
    has_pool: bool
    # Equal for trees that are built alike, whatever their size, use, traits and aggregates.
    layout: str
    # By class, the room of each provider that has it.
    rooms: dict[str, tuple[int, ...]]
    # The API keeps its encoding of the tree here, since that is most of an answer's bytes.
    encoded: bytes | None = None

    @classmethod
    def of(cls, providers: Iterable[Provider]) -> "Tree":
        members = tuple(providers)
        positions: dict[int | None, int] = {provider.id: place for place, provider in enumerate(members)}
        root = members[positions[members[0].root_id]]
        rooms: dict[str, tuple[int, ...]] = {}
        layout: list[object] = []
        for provider in members:
            layout.append((positions.get(provider.parent_id), provider.is_pool))
            for name, stock in provider.inventories.items():
                rooms[name] = (*rooms.get(name, ()), stock.room)
                layout += (name, stock.min_unit, stock.step_size)
        aggregates = union(p.aggregates for p in members) if len(members) > 1 else root.aggregates
        has_pool = any(provider.is_pool for provider in members)
        return cls(root.id, root, members, aggregates, has_pool, sys.intern(repr(layout)), rooms)

    def plus(self, usage: Usage) -> "Tree":
        """The tree as it would be with these amounts added to what is used."""
        return Tree.of([provider.plus(usage) for provider in self.providers])


class Pools(Struct, eq=False):
    """The pools of other trees that a tree is linked to. Trees with the same links share one of these."""

    providers: tuple[Provider, ...] = ()
    trees: dict[int, Tree] = {}

    @classmethod
    def of(cls, trees: Iterable[Tree], pool_ids: Iterable[int]) -> "Pools":
        by_id, wanted = {tree.id: tree for tree in trees}, set(pool_ids)
        return cls(tuple(p for tree in by_id.values() for p in tree.providers if p.id in wanted), by_id)

    def updated(self, newer: Mapping[int, Tree]) -> "Pools":
        if all(newer.get(tree.id, tree) is tree for tree in self.trees.values()):
            return self
        trees = [newer.get(tree.id, tree) for tree in self.trees.values()]
        return Pools.of(trees, [provider.id for provider in self.providers])


NO_POOLS = Pools()

# A tree that passed the butterfly query, with the pools that it can draw on.
Anchor = tuple[Tree, Pools]
