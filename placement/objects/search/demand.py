"""A request, worked out once into the choices that a candidate has to make."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.lazy import lazy
from placement.objects.request import Group, Request

_MOST_SUMS = 1000


class Bundle(Struct, frozen=True):
    """Identical groups, each of which takes one provider. Each class of the unsuffixed group is one too."""

    suffixes: tuple[str, ...]
    group: Group
    subtrees: frozenset[int]  # which of the request's same_subtree lists name these groups
    isolated: bool
    kind: int  # its group's place in Demand.kinds

    @property
    def is_unsuffixed(self) -> bool:
        return self.suffixes == ("",)

    @property
    def size(self) -> int:
        return sum(amount for _, amount in self.group.resources)


class Demand:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.anchor = request.anchor
        unsuffixed = request.unsuffixed
        # The unsuffixed group's required traits are held by its providers between them.
        self.shared_traits = unsuffixed.required
        # The different things that are asked of a provider. Bundles in different same_subtree lists may share one.
        self.kinds = [replace(unsuffixed, resources=(resource,), required=()) for resource in unsuffixed.resources]
        self.bundles = [Bundle(("",), group, frozenset(), False, kind) for kind, group in enumerate(self.kinds)]
        twins: dict[tuple[Group, frozenset[int]], list[str]] = {}
        for group in request.suffixed:
            lists = frozenset(n for n, names in enumerate(request.same_subtree) if group.suffix in names)
            twins.setdefault((essence(group), lists), []).append(group.suffix)
        kinds: dict[Group, int] = {}
        for (group, lists), suffixes in twins.items():
            kind = kinds.setdefault(group, len(self.kinds) + len(kinds))
            self.bundles.append(Bundle(tuple(suffixes), group, lists, request.isolate, kind))
        self.kinds += kinds
        # The bundles of each same_subtree list.
        self.lists = [
            [number for number, bundle in enumerate(self.bundles) if listed in bundle.subtrees]
            for listed in range(len(request.same_subtree))
        ]
        self.most = self._most_from_one_provider()
        # By class, the amount that each group asks for.
        self.amounts: dict[str, tuple[int, ...]] = dict.fromkeys(self.most, ())
        for bundle in self.bundles:
            for name, amount in bundle.group.resources:
                self.amounts[name] += (amount,) * len(bundle.suffixes)

    @lazy
    def choosing_order(self) -> list[int]:
        """The bundles as they choose in `Solutions.preferred`."""
        return self.list_by_list(sorted(range(len(self.bundles)), key=lambda number: -self.bundles[number].size))

    def list_by_list(self, bundles: Iterable[int]) -> list[int]:
        """In the given order, except that a same_subtree list, once begun, is finished next: the shortest first."""
        if not self.lists:
            return list(bundles)
        waiting = {number: place for place, number in enumerate(bundles)}
        order: list[int] = []
        begun: dict[int, list[int]] = {}
        while waiting:
            number = min(min(begun.values(), key=len, default=waiting), key=waiting.__getitem__)
            order.append(number)
            del waiting[number]
            for listed in sorted(self.bundles[number].subtrees):
                begun[listed] = [other for other in self.lists[listed] if other in waiting]
                if not begun[listed]:
                    del begun[listed]
        return order

    @lazy
    def like_sets(self) -> list[list[list[int]]]:
        """Families of same_subtree lists that ask for the same and share no group, such as eight GPU and NIC pairs.

        Each list is given as its bundles, in an order that matches like with like.
        """
        families: dict[tuple[tuple[int, int], ...], list[list[int]]] = {}
        for numbers in self.lists:
            asked = sorted((self.bundles[n].kind, len(self.bundles[n].suffixes), n) for n in numbers)
            family = families.setdefault(tuple((kind, count) for kind, count, _ in asked), [])
            if all(map(set(numbers).isdisjoint, family)):
                family.append([number for _, _, number in asked])
        return list(families.values())

    def _most_from_one_provider(self) -> dict[str, int]:
        """By class. Room beyond this changes nothing, which makes most hosts look alike."""
        stacked: Counter[str] = Counter()
        isolated: Counter[str] = Counter()
        for bundle in self.bundles:
            for name, amount in bundle.group.resources:
                if bundle.isolated:
                    isolated[name] = max(isolated[name], amount)
                else:
                    stacked[name] += amount * len(bundle.suffixes)
        return dict(stacked + isolated)


def usable(rooms: Iterable[int], amounts: tuple[int, ...]) -> list[int]:
    """How much of each room some of these amounts could fill. Amounts of 4 and 6 can use only 6 of a room of 9."""
    sums = _sums(amounts)
    return [sums[bisect_right(sums, room) - 1] for room in rooms] if sums else list(rooms)


@lru_cache(maxsize=256)
def _sums(amounts: tuple[int, ...]) -> list[int] | None:
    """All that some of the amounts add up to, or None if that is too many to be worth knowing."""
    sums = {0}
    for amount in amounts:
        sums |= {total + amount for total in sums}
        if len(sums) > _MOST_SUMS:
            return None
    return sorted(sums)


def essence(group: Group) -> Group:
    """Equal for groups that ask for the same, in whatever order they were written."""
    return replace(
        group,
        suffix="",
        resources=tuple(sorted(group.resources)),
        required=tuple(sorted(set(group.required), key=sorted)),
        member_of=tuple(sorted(set(group.member_of), key=sorted)),
    )
