"""What a search asks for, as one frozen value."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

Resources = tuple[tuple[str, int], ...]


class Group(Struct, frozen=True):
    """Amounts, and filters on the providers that give them. Each set in a tuple means "any of these"."""

    suffix: str = ""
    resources: Resources = ()
    required: tuple[frozenset[str], ...] = ()
    forbidden: frozenset[str] = frozenset()
    member_of: tuple[frozenset[str], ...] = ()
    not_member_of: frozenset[str] = frozenset()
    in_tree: str | None = None
    # Whether a provider counts as a member of its root's aggregates.
    spans_root: bool = True

    @property
    def traits(self) -> frozenset[str]:
        return self.forbidden.union(*self.required)

    @property
    def aggregates(self) -> frozenset[str]:
        return self.not_member_of.union(*self.member_of)

    @property
    def filter_count(self) -> int:
        singles = (self.forbidden, self.not_member_of, self.in_tree)
        return len(self.resources) + len(self.required) + len(self.member_of) + sum(map(bool, singles))


class Request(Struct, frozen=True):
    groups: tuple[Group, ...] = ()
    root: Group = Group()
    isolate: bool = False
    same_subtree: tuple[frozenset[str], ...] = ()
    one_provider_per_tree: bool = False
    # Whether candidates may differ only in their mappings, and even only in the order of identical groups.
    distinct_mappings: bool = True
    rearrangements: bool = False

    @property
    def unsuffixed(self) -> Group:
        return next((group for group in self.groups if not group.suffix), Group())

    @property
    def suffixed(self) -> list[Group]:
        return [group for group in self.groups if group.suffix]

    @property
    def anchor(self) -> Group:
        """The filters on the root itself. An aggregate that the unsuffixed group forbids rules it out too."""
        return replace(self.root, not_member_of=self.unsuffixed.not_member_of)

    @property
    def in_tree(self) -> str | None:
        """A provider whose tree some group is confined to."""
        return next((group.in_tree for group in self.groups if group.in_tree), None)

    @property
    def totals(self) -> dict[str, int]:
        """By class, the amounts of all groups together."""
        totals: dict[str, int] = {}
        for group in self.groups:
            for name, amount in group.resources:
                totals[name] = totals.get(name, 0) + amount
        return totals

    @property
    def traits(self) -> frozenset[str]:
        return union(group.traits for group in (self.root, *self.groups))


def union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset[str]().union(*sets)
