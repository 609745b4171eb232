"""From a tree and its pools to its candidates."""

from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.inventory import Stock
from placement.objects.request import Request, union
from placement.objects.search.budget import Budget
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import Puzzle, meets, pose
from placement.objects.search.solutions import Solution, Solutions
from placement.objects.tree import Pools, Provider, Tree, Usage

# Under soft affinity rules: whether a host is free of conflicts, and its attraction less its conflicts.
Standing = tuple[bool, float]
NEUTRAL: Standing = (True, 0.0)


class Offer(Struct, eq=False, gc=False):
    """What one host can give a request: the providers of use, and the solutions, which go by their numbers."""

    tree: Tree
    pools: Pools
    providers: Sequence[Provider]
    solutions: Solutions

    def tree_of(self, provider: Provider) -> Tree:
        return self.pools.trees.get(provider.root_id, self.tree)


class Candidate(Struct, eq=False, gc=False):
    """One way to meet a request. Weighers and selectors are given these."""

    offer: Offer
    solution: Solution
    score: float | None = None
    standing: Standing = NEUTRAL

    @property
    def is_free_of_conflicts(self) -> bool:
        is_free, _ = self.standing
        return is_free

    @property
    def host(self) -> Tree:
        """The tree that made the offer; or, if every resource comes from a pool, the first pool's tree."""
        if self.solution.on_host:
            return self.offer.tree
        number, _, _ = self.solution.takes[0]
        return self.offer.tree_of(self.offer.providers[number])

    @property
    def takes(self) -> list[tuple[Provider, str, int]]:
        """Each provider, class and amount."""
        providers = self.offer.providers
        return [(providers[number], name, amount) for number, name, amount in self.solution.takes]

    @property
    def usage(self) -> Usage:
        return {(provider.id, name): amount for provider, name, amount in self.takes}

    @property
    def stock_taken(self) -> list[tuple[Stock, int]]:
        """Each inventory, as it is before the claim, and the amount."""
        return [(provider.inventories[name], amount) for provider, name, amount in self.takes]

    @property
    def trees(self) -> list[Tree]:
        """Those that it names."""
        offer = self.offer
        pool_trees = [offer.tree_of(offer.providers[number]) for number in self.solution.pools]
        return [offer.tree, *pool_trees] if self.solution.names_host else pool_trees

    @property
    def identity(self) -> Hashable:
        """Equal for candidates that a client could not tell apart, whichever hosts found them."""
        request, providers = self.offer.solutions.demand.request, self.offer.providers
        if not request.distinct_mappings:
            return frozenset(self.usage.items())
        picks = ([providers[number].id for number in row] for row in self.solution.picks)
        return tuple(tuple(row if request.rearrangements else sorted(row)) for row in picks)


class Matcher:
    """Makes the offers for one request. It solves each puzzle once, however many hosts pose it."""

    def __init__(self, request: Request, budget: Budget) -> None:
        self.demand, self.budget = Demand(request), budget
        self._most = list(self.demand.most.items())
        self._traits = union(group.traits for group in request.groups)
        self._root_traits = request.root.traits
        self._aggregates = union(group.aggregates for group in request.groups)
        self._named = {group.in_tree for group in request.groups if group.in_tree}
        self._has_filters = bool(self._traits or self._aggregates or self._named)
        self._by_puzzle: dict[Puzzle, Solutions] = {}
        self._by_profile: dict[Hashable, tuple[Solutions, list[int] | None]] = {}
        self._pool_profiles: dict[Pools, int] = {}
        self._pool_kinds: dict[Hashable, int] = {}

    def offer(self, tree: Tree, pools: Pools, pools_only: bool = False) -> Offer:
        """`pools_only` keeps the host's own resources out, as a hard affinity rule may."""
        profile = self._profile(tree, self._pool_profiles.get(pools) or self._profile_pools(pools))
        providers: Sequence[Provider] = tree.providers + pools.providers
        known = self._by_profile.get(profile)
        if known is None:
            is_anchor = meets(tree.root, tree, self.demand.anchor)
            puzzle, useful = pose(self.demand, providers if is_anchor else (), {tree.id: tree, **pools.trees})
            known = self._by_profile[profile] = (
                self._solutions(puzzle),
                useful if len(useful) < len(providers) else None,
            )
        solutions, numbers = known
        if numbers is not None:
            providers = [providers[number] for number in numbers]
        if pools_only:
            solutions = self.confined(solutions, dict.fromkeys(self.demand.most, solutions.puzzle.pools))
        return Offer(tree, pools, providers, solutions)

    def confined(self, solutions: Solutions, sources: Mapping[str, int]) -> Solutions:
        """Those in which each of these classes comes from the providers of its mask."""
        options = list(solutions.puzzle.options)
        for number, bundle in enumerate(self.demand.bundles):
            for name, _ in bundle.group.resources:
                options[number] &= sources[name]
        return self._solutions(replace(solutions.puzzle, options=tuple(options)))

    def _solutions(self, puzzle: Puzzle) -> Solutions:
        if puzzle not in self._by_puzzle:
            self._by_puzzle[puzzle] = Solutions(self.demand, puzzle, self.budget)
        return self._by_puzzle[puzzle]

    def _profile(self, tree: Tree, context: Hashable) -> Hashable:
        """All that `pose` reads of a tree, for far less work: trees with one profile pose one puzzle.

        This runs for every host, so it has plain loops where comprehensions would cost a call each.
        """
        profile = [context, tree.shape, self._root_traits & tree.root.traits]
        rooms = tree.rooms
        for name, most in self._most:
            for room in rooms.get(name, ()):
                profile.append(room if room < most else most)
        if self._has_filters:
            for provider in tree.providers:
                uuid_if_named = provider.uuid in self._named and provider.uuid
                profile += self._traits & provider.traits, self._aggregates & provider.aggregates, uuid_if_named
        return tuple(profile)

    def _profile_pools(self, pools: Pools) -> int:
        linked = {provider.id for provider in pools.providers}
        profile = tuple(
            self._profile(tree, tuple(provider.id in linked for provider in tree.providers))
            for tree in pools.trees.values()
        )
        kind = self._pool_profiles[pools] = self._pool_kinds.setdefault(profile, len(self._pool_kinds) + 1)
        return kind
