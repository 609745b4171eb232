"""What decides an anchor's candidates, with every name left out. Anchors that look alike share one.

Providers are numbered, and a set of them is a bit mask.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from placement.objects.inventory import fits
from placement.objects.request import Group
from placement.objects.search.demand import Demand, usable
from placement.objects.tree import Provider, Tree


class Puzzle(Struct, frozen=True):
    options: tuple[int, ...]  # by bundle: the providers that could meet one of its groups
    rooms: tuple[tuple[int, ...], ...]  # by class of Demand.most, then by provider
    trait_holders: tuple[int, ...]  # by entry of Demand.shared_traits
    parents: tuple[int | None, ...]  # each provider's nearest ancestor here, if same_subtree needs it
    trees: tuple[int, ...]  # each provider's tree, if only one provider of each may be used
    pools: int


def mask(flags: Iterable[object]) -> int:
    return sum(1 << place for place, flag in enumerate(flags) if flag)


def members(providers: int) -> Iterator[int]:
    while providers:
        lowest = providers & -providers
        yield lowest.bit_length() - 1
        providers ^= lowest


def subtrees_of(puzzle: Puzzle) -> list[int]:
    """For each provider, itself and all below it."""
    subtrees = [0] * len(puzzle.parents)
    for provider in range(len(subtrees)):
        ancestor: int | None = provider
        while ancestor is not None:
            subtrees[ancestor] |= 1 << provider
            ancestor = puzzle.parents[ancestor]
    return subtrees


def meets(provider: Provider, tree: Tree, group: Group) -> bool:
    """Whether this provider alone can meet the group."""
    for name, amount in group.resources:
        if name not in provider.inventories or not fits(provider.inventories[name], amount):
            return False
    aggregates = provider.aggregates | tree.root.aggregates if group.spans_root else provider.aggregates
    return (
        group.forbidden.isdisjoint(provider.traits)
        and group.not_member_of.isdisjoint(aggregates)
        and not any(any_of.isdisjoint(provider.traits) for any_of in group.required)
        and not any(any_of.isdisjoint(aggregates) for any_of in group.member_of)
        and (group.in_tree is None or any(other.uuid == group.in_tree for other in tree.providers))
    )


def pose(demand: Demand, providers: Sequence[Provider], trees: Mapping[int, Tree]) -> tuple[Puzzle, list[int]]:
    """The puzzle over those providers that are of some use, and their positions among the ones given."""

    def rooms(name: str, most: int) -> tuple[int, ...]:
        # Room that no combination of groups could fill is left out, so that more hosts pose the same puzzle.
        free = (max(0, min(p.inventories[name].room, most)) if name in p.inventories else 0 for p in useful)
        return tuple(usable(free, demand.amounts[name]))

    serves = [[meets(provider, trees[provider.root_id], group) for group in demand.kinds] for provider in providers]
    places = [place for place, row in enumerate(serves) if any(row)]
    useful = [providers[place] for place in places]
    options = [mask(serves[place][kind] for place in places) for kind in range(len(demand.kinds))]
    request = demand.request
    tree_ids = [provider.root_id for provider in useful]
    puzzle = Puzzle(
        options=tuple(options[bundle.kind] for bundle in demand.bundles),
        rooms=tuple(rooms(name, most) for name, most in demand.most.items()),
        trait_holders=tuple(mask(any_of & p.traits for p in useful) for any_of in demand.shared_traits),
        parents=_nearest_ancestors(useful, trees) if request.same_subtree else (None,) * len(useful),
        trees=tuple(map(tree_ids.index, tree_ids)) if request.one_provider_per_tree else (0,) * len(useful),
        pools=mask(provider.is_pool for provider in useful),
    )
    return puzzle, places


def _nearest_ancestors(useful: Sequence[Provider], trees: Mapping[int, Tree]) -> tuple[int | None, ...]:
    parent_of = {provider.id: provider.parent_id for tree in trees.values() for provider in tree.providers}
    places = {provider.id: place for place, provider in enumerate(useful)}

    def nearest(ancestor: int | None) -> int | None:
        while ancestor is not None and ancestor not in places:
            ancestor = parent_of[ancestor]
        return None if ancestor is None else places[ancestor]

    return tuple(nearest(provider.parent_id) for provider in useful)
