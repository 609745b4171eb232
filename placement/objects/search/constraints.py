"""The rules that tie the choices of several groups together, each as a mask of what may be chosen next."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import or_

from msgspec import Struct

from placement.objects.search.demand import Bundle, Demand
from placement.objects.search.puzzle import Puzzle, mask, members

ANY = -1  # the mask with every bit set


class Constraint(Struct, frozen=True):
    bundles: frozenset[int]
    # From the providers that these bundles have chosen so far, and those that they could still choose later.
    permits: Callable[[int, int], int]


def constraints_of(demand: Demand, puzzle: Puzzle) -> Iterator[Constraint]:
    def bundles(test: Callable[[Bundle], bool]) -> frozenset[int]:
        return frozenset(n for n, bundle in enumerate(demand.bundles) if test(bundle))

    if demand.request.isolate:
        yield Constraint(bundles(lambda bundle: bundle.isolated), _unchosen)
    if demand.request.one_provider_per_tree:
        yield Constraint(bundles(lambda _: True), partial(_one_per_tree, puzzle.trees))
    if puzzle.trait_holders:
        unsuffixed = bundles(lambda bundle: bundle.is_unsuffixed)
        yield Constraint(unsuffixed, partial(_hold_traits_between_them, puzzle.trait_holders))
    if demand.request.same_subtree:
        in_one_subtree = partial(_in_one_subtree, _subtrees(puzzle.parents))
        for number in range(len(demand.request.same_subtree)):
            listed = frozenset(n for n, bundle in enumerate(demand.bundles) if number in bundle.subtrees)
            yield Constraint(listed, in_one_subtree)


def _unchosen(chosen: int, _later: int) -> int:
    return ~chosen


def _one_per_tree(trees: tuple[int, ...], chosen: int, _later: int) -> int:
    used = {trees[provider] for provider in members(chosen)}
    return chosen | mask(tree not in used for tree in trees)


def _hold_traits_between_them(trait_holders: tuple[int, ...], chosen: int, later: int) -> int:
    permitted = ANY
    for holders in trait_holders:
        if not holders & (chosen | later):
            permitted &= holders
    return permitted


def _in_one_subtree(subtrees: list[int], chosen: int, later: int) -> int:
    permitted = 0
    for top, subtree in enumerate(subtrees):
        if not chosen & ~subtree:
            # If no other group can take the top, this one has to.
            permitted |= subtree if (chosen | later) >> top & 1 else 1 << top
    return permitted


def _subtrees(parents: tuple[int | None, ...]) -> list[int]:
    subtrees = [0] * len(parents)
    for provider in range(len(parents)):
        ancestor: int | None = provider
        while ancestor is not None:
            subtrees[ancestor] |= 1 << provider
            ancestor = parents[ancestor]
    return subtrees


def is_oversubscribed(demand: Demand, puzzle: Puzzle) -> bool:
    """Whether counting alone shows that some set of providers is too small for the groups confined to it."""
    rooms = dict(zip(demand.most, puzzle.rooms, strict=True))
    for scope in {*puzzle.options, ANY}:
        confined = [
            (b, options) for b, options in zip(demand.bundles, puzzle.options, strict=True) if not options & ~scope
        ]
        isolated = [options for bundle, options in confined if bundle.isolated for _ in bundle.suffixes]
        if len(isolated) > reduce(or_, isolated, 0).bit_count():
            return True
        if any(_lacks_room(name, confined, rooms[name]) for name in rooms):
            return True
    return False


def _lacks_room(name: str, confined: list[tuple[Bundle, int]], rooms: tuple[int, ...]) -> bool:
    amounts, providers = [], 0
    for bundle, options in confined:
        if amount := dict(bundle.group.resources).get(name):
            amounts += [amount] * len(bundle.suffixes)
            providers |= options
    free = [rooms[provider] for provider in members(providers)]
    return sum(amounts) > sum(free) or any(
        sum(amount // unit for amount in amounts) > sum(room // unit for room in free) for unit in set(amounts)
    )
