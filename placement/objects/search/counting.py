"""Showing by counting alone that groups cannot fit, which spares the solver from trying every combination."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_

from more_itertools import map_reduce

from placement.objects.search.demand import Bundle, Demand, usable
from placement.objects.search.puzzle import members

# By class, the room of each provider.
Rooms = Mapping[str, Sequence[int]]
# A bundle, how many of its groups have yet to choose, and the providers that they could take.
Want = tuple[Bundle, int, int]


def cannot_fit(demand: Demand, wants: Mapping[int, Want], rooms: Rooms, subtrees: list[int]) -> bool:
    """`wants` is by bundle number. False proves nothing."""
    merged = merge(wants.values())
    scopes = {options for _, _, options in merged}
    if 0 in scopes:
        return True
    for scope in {*scopes, reduce(or_, scopes, 0)}:
        if _overflow([want for want in merged if not want[2] & ~scope], rooms):
            return True
    return any(_too_few_subtrees(demand, family, wants, rooms, subtrees) for family in demand.like_sets)


def merge(wants: Iterable[Want]) -> list[Want]:
    """Those that ask the same of the same providers, as one."""
    merged: dict[tuple[int, int], Want] = {}
    for bundle, count, options in wants:
        _, earlier, _ = merged.get((bundle.kind, options), (bundle, 0, options))
        merged[bundle.kind, options] = bundle, earlier + count, options
    return list(merged.values())


def _overflow(wants: list[Want], rooms: Rooms) -> bool:
    """Whether these groups need more than all the providers that they could take have between them."""
    isolated = [(count, options) for bundle, count, options in wants if bundle.isolated]
    if sum(count for count, _ in isolated) > reduce(or_, (options for _, options in isolated), 0).bit_count():
        return True
    for name, (amounts, providers) in by_class(wants).items():
        free = usable([rooms[name][provider] for provider in members(providers)], amounts)
        if sum(amounts) > sum(free):
            return True
        # Cut into pieces of one group's size, the rooms must give as many as the groups do.
        counts = Counter(amounts)
        for piece in counts:
            if sum(amount // piece * count for amount, count in counts.items()) > sum([room // piece for room in free]):
                return True
    return any(count > _copies(bundle, count, options, rooms) for bundle, count, options in wants)


def by_class(wants: Iterable[Want]) -> dict[str, tuple[tuple[int, ...], int]]:
    """Each group's amount, and the providers that any of those groups could take."""
    asked: dict[str, tuple[tuple[int, ...], int]] = {}
    for bundle, count, options in wants:
        for name, amount in bundle.group.resources:
            amounts, providers = asked.get(name, ((), 0))
            asked[name] = amounts + (amount,) * count, providers | options
    return asked


def _copies(bundle: Bundle, enough: int, providers: int, rooms: Rooms) -> int:
    """How many such groups the providers could hold. The count stops once there are enough."""
    total = 0
    for provider in members(providers):
        total += copies_on(provider, bundle, enough, rooms)
        if total >= enough:
            break
    return total


def copies_on(provider: int, bundle: Bundle, enough: int, rooms: Rooms) -> int:
    copies = 1 if bundle.isolated else enough
    for name, amount in bundle.group.resources:
        if rooms[name][provider] < amount * copies:
            copies = rooms[name][provider] // amount
    return copies


def _too_few_subtrees(
    demand: Demand, family: list[list[int]], wants: Mapping[int, Want], rooms: Rooms, subtrees: list[int]
) -> bool:
    """Whether like sets of groups outnumber their places. A switch with 2 GPUs and 1 NIC free holds one pair."""
    # A set that has begun to choose is left out, as the top of its subtree may be among its earlier choices.
    unbegun = {number for number, (bundle, count, _) in wants.items() if count == len(bundle.suffixes)}
    waiting = filter(unbegun.issuperset, family)
    alike = map_reduce(waiting, lambda numbers: tuple(wants[n][1:] for n in numbers))
    for asked, (numbers, *_) in alike.items():
        # Sets that need as much of the same providers, or of fewer, compete for the same places.
        rivals = sum(
            len(sets)
            for other, sets in alike.items()
            if all(b[0] >= a[0] and not b[1] & ~a[1] for a, b in zip(asked, other, strict=True))
        )
        if _places(demand, {n: wants[n] for n in numbers}, rivals, rooms, subtrees) < rivals:
            return True
    return False


def _places(demand: Demand, one_set: Mapping[int, Want], enough: int, rooms: Rooms, subtrees: list[int]) -> int:
    """How many such sets could fit, at most. The count stops once there are enough."""
    parts = merge(one_set.values())
    smaller = [family for family in demand.like_sets if len(family[0]) < len(one_set)]
    places = 0
    for subtree in _widest(reduce(or_, (options for _, _, options in parts)), subtrees):
        copies = min(
            _copies(bundle, count * enough, options & subtree, rooms) // count for bundle, count, options in parts
        )
        if copies and smaller:
            # A NUMA cell with enough GPUs and NICs is still no place for a set whose pairs it cannot form.
            within = {n: (bundle, count, options & subtree) for n, (bundle, count, options) in one_set.items()}
            if any(_too_few_subtrees(demand, family, within, rooms, subtrees) for family in smaller):
                continue
        places += copies
        if places >= enough:
            break
    return places


def _widest(tops: int, subtrees: list[int]) -> list[int]:
    """The subtrees of these providers, without those that lie inside another."""
    below = 0
    for top in members(tops):
        below |= subtrees[top] ^ 1 << top
    return [subtrees[top] for top in members(tops & ~below)]
