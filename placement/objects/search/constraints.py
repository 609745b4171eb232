"""The rules that tie the choices of several groups together, each as a mask of what may be chosen next."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from placement.objects.search.demand import Bundle, Demand
from placement.objects.search.puzzle import Puzzle, mask, members, subtrees_of

ANY = -1  # the mask with every bit set


class Constraint(Struct, frozen=True):
    bundles: frozenset[int]
    # From the providers that these bundles have chosen so far, and those that they could still choose later.
    permits: Callable[[int, int], int]
    # Whether it only ever rules providers out, so that what it permits now says all about the earlier choices.
    only_excludes: bool = False


def constraints_of(demand: Demand, puzzle: Puzzle) -> Iterator[Constraint]:
    def bundles(test: Callable[[Bundle], bool]) -> frozenset[int]:
        return frozenset(n for n, bundle in enumerate(demand.bundles) if test(bundle))

    if demand.request.isolate:
        yield Constraint(bundles(lambda bundle: bundle.isolated), _unchosen, only_excludes=True)
    if demand.request.one_provider_per_tree:
        yield Constraint(bundles(lambda _: True), partial(_one_per_tree, puzzle.trees))
    if puzzle.trait_holders:
        unsuffixed = bundles(lambda bundle: bundle.is_unsuffixed)
        yield Constraint(unsuffixed, partial(_hold_traits_between_them, puzzle.trait_holders))
    if demand.request.same_subtree:
        in_one_subtree = partial(_in_one_subtree, subtrees_of(puzzle))
        for listed in demand.lists:
            yield Constraint(frozenset(listed), in_one_subtree)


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
