"""A request, worked out once into the choices that a candidate has to make."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.request import Group, Request


class Bundle(Struct, frozen=True):
    """Identical groups, each of which takes one provider. Each class of the unsuffixed group is one too."""

    suffixes: tuple[str, ...]
    group: Group
    subtrees: frozenset[int]  # which of the request's same_subtree lists name these groups
    isolated: bool

    @property
    def is_unsuffixed(self) -> bool:
        return self.suffixes == ("",)


class Demand:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.anchor = request.anchor
        unsuffixed = request.unsuffixed
        # The unsuffixed group's required traits are held by its providers between them.
        self.shared_traits = unsuffixed.required
        self.bundles = [
            Bundle(("",), replace(unsuffixed, resources=(resource,), required=()), frozenset(), False)
            for resource in unsuffixed.resources
        ]
        twins: dict[tuple[Group, frozenset[int]], list[str]] = {}
        for group in request.suffixed:
            lists = frozenset(n for n, names in enumerate(request.same_subtree) if group.suffix in names)
            twins.setdefault((essence(group), lists), []).append(group.suffix)
        for (group, lists), suffixes in twins.items():
            self.bundles.append(Bundle(tuple(suffixes), group, lists, request.isolate))
        self.most = self._most_from_one_provider()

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


def essence(group: Group) -> Group:
    """Equal for groups that ask for the same, in whatever order they were written."""
    return replace(
        group,
        suffix="",
        resources=tuple(sorted(group.resources)),
        required=tuple(sorted(set(group.required), key=sorted)),
        member_of=tuple(sorted(set(group.member_of), key=sorted)),
    )
