"""Profiles: what a request can tell about a tree, in a form that is quick to make and to compare.

A puzzle is posed on a stand-in that is built from the profile alone. So trees with equal profiles can always share
their solutions, and whatever a new kind of filter reads of a tree has to be added here before it can work.
"""

from itertools import islice
from typing import Any

from placement.objects.inventory import Stock
from placement.objects.names import POOL_TRAIT
from placement.objects.request import union
from placement.objects.search.demand import Demand
from placement.objects.tree import Provider, Tree, parts_of_shape

Profile = tuple[Any, ...]
_NOTHING: frozenset[str] = frozenset()


class Profiler:
    def __init__(self, demand: Demand) -> None:
        groups = demand.request.groups
        self._most = list(demand.most.items())
        self._root_traits = demand.request.root.traits
        self._traits = union(group.traits for group in groups)
        self._aggregates = union(group.aggregates for group in groups)
        self._named = {group.in_tree for group in groups if group.in_tree}
        self._has_filters = bool(self._traits or self._aggregates or self._named)

    def profile(self, tree: Tree) -> Profile:
        """This runs for every host, so it has plain loops where comprehensions would cost a call each."""
        profile: list[Any] = [tree.shape, self._root_traits & tree.root.traits]
        rooms = tree.rooms
        for name, most in self._most:
            for room in rooms.get(name, ()):
                profile.append(room if room < most else most)
        if self._has_filters:
            for provider in tree.providers:
                uuid = provider.uuid if provider.uuid in self._named else ""
                profile += self._traits & provider.traits, self._aggregates & provider.aggregates, uuid
        return tuple(profile)

    def stand_in(self, profile: Profile, first_id: int) -> Tree:
        """A tree with this profile. Its providers are in the same order, with ids that rise from `first_id`."""
        facts = iter(profile)
        shape, root_traits = parts_of_shape(next(facts)), next(facts)
        inventories: list[dict[str, Stock]] = [{} for _ in shape]
        for name, _ in self._most:
            for stocks, (_, _, units) in zip(inventories, shape, strict=True):
                if name in units:
                    room, (min_unit, step_size) = next(facts), units[name]
                    stocks[name] = Stock(capacity=room, used=0, min_unit=min_unit, max_unit=room, step_size=step_size)
        root_id = first_id + [parent for parent, _, _ in shape].index(None)
        providers = []
        for own_id, (parent, is_pool, _) in enumerate(shape, first_id):
            traits, aggregates, uuid = islice(facts, 3) if self._has_filters else (_NOTHING, _NOTHING, "")
            if is_pool:
                traits |= {POOL_TRAIT}
            if parent is None:
                traits |= root_traits
            parent_id, stocks = None if parent is None else first_id + parent, inventories[own_id - first_id]
            providers.append(Provider(own_id, uuid, "", parent_id, root_id, traits, aggregates, stocks))
        return Tree.of(providers)
