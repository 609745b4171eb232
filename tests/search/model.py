"""Fleets and searches as plain values. Providers, aggregates and consumers go by name, not by UUID."""

from dataclasses import dataclass, field
from fractions import Fraction
from urllib.parse import urlencode

from tests.support.client import SHARES, uuid_of


@dataclass(frozen=True)
class Inventory:
    total: int
    reserved: int = 0
    allocation_ratio: float = 1.0
    min_unit: int = 1
    max_unit: int = 2147483647
    step_size: int = 1

    @property
    def capacity(self):
        return int((self.total - self.reserved) * Fraction(str(self.allocation_ratio)))


@dataclass(eq=False)
class Provider:
    name: str
    parent: "Provider | None" = None
    inventories: dict = field(default_factory=dict)
    traits: set = field(default_factory=set)
    aggregates: set = field(default_factory=set)

    @property
    def uuid(self):
        return uuid_of(self.name)

    @property
    def lineage(self):
        """Itself, its parent, and so on up to its root."""
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def root(self):
        return self.parent.root if self.parent else self

    @property
    def is_pool(self):
        return SHARES in self.traits

    def __repr__(self):
        return self.name


@dataclass
class Fleet:
    providers: list = field(default_factory=list)
    claims: dict = field(default_factory=dict)  # {consumer: {(provider, class): amount}}

    @property
    def roots(self):
        return [provider for provider in self.providers if not provider.parent]

    def tree(self, member):
        return [provider for provider in self.providers if provider.root is member.root]

    def used(self, provider, resource_class):
        return sum(claim.get((provider, resource_class), 0) for claim in self.claims.values())

    def without(self, consumer):
        return Fleet(self.providers, {name: held for name, held in self.claims.items() if name != consumer})

    def describe(self):
        lines = [
            f"{p} under {p.parent}: {sorted(p.traits)} {sorted(p.aggregates)} {p.inventories}" for p in self.providers
        ]
        return "\n".join([*lines, f"claims: {self.claims}"])


@dataclass(frozen=True)
class Filter:
    """A test of traits or aggregates: at least one name of each set in `needs`, and none of `forbids`."""

    needs: frozenset = frozenset()
    forbids: frozenset = frozenset()

    def passes(self, names):
        return all(names & choices for choices in self.needs) and not names & self.forbids

    def as_traits(self):
        needs = sorted(map(sorted, self.needs))
        plain = [names[0] for names in needs if len(names) == 1] + [f"!{n}" for n in sorted(self.forbids)]
        any_of = ["in:" + ",".join(names) for names in needs if len(names) > 1]
        return [",".join(plain), *any_of] if plain else any_of

    def as_aggregates(self):
        def value(names):
            return ("in:" if len(names) > 1 else "") + ",".join(sorted(map(uuid_of, names)))

        return sorted(map(value, self.needs)) + ([f"!{value(self.forbids)}"] if self.forbids else [])


@dataclass(frozen=True)
class Group:
    resources: frozenset = frozenset()  # of (class, amount)
    traits: Filter = Filter()
    aggregates: Filter = Filter()
    in_tree: Provider | None = None

    def parameters(self, suffix=""):
        if self.resources:
            yield f"resources{suffix}", ",".join(f"{name}:{n}" for name, n in sorted(self.resources))
        yield from ((f"required{suffix}", value) for value in self.traits.as_traits())
        yield from ((f"member_of{suffix}", value) for value in self.aggregates.as_aggregates())
        if self.in_tree:
            yield f"in_tree{suffix}", self.in_tree.uuid


@dataclass(frozen=True)
class Search:
    minor: int  # of the microversion: 39 is 1.39
    groups: dict  # by suffix; "" is the unsuffixed group
    group_policy: str | None = None
    same_subtree: tuple = ()  # of tuples of suffixes
    root_traits: Filter = Filter()
    replacing: str | None = None

    @property
    def version(self):
        return f"1.{self.minor}"

    def query(self, **more):
        pairs = [pair for suffix, group in self.groups.items() for pair in group.parameters(suffix)]
        pairs += [("same_subtree", ",".join(suffixes)) for suffixes in self.same_subtree]
        pairs += [("root_required", value) for value in self.root_traits.as_traits()]
        single = {"group_policy": self.group_policy, "replacing": self.replacing and uuid_of(self.replacing)}
        return urlencode(pairs + [pair for pair in (single | more).items() if pair[1]], safe=":,!")


@dataclass(frozen=True)
class Candidate:
    amounts: frozenset  # of ((provider, class), amount)
    mappings: frozenset  # of (suffix, provider)

    @property
    def providers(self):
        return {provider for (provider, _), _ in self.amounts} | {provider for _, provider in self.mappings}
