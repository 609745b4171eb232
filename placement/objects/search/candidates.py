"""From an anchor to its candidates."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from msgspec import Struct

from placement.objects.inventory import Stock
from placement.objects.request import Request, union
from placement.objects.search.budget import Budget
from placement.objects.search.demand import Demand
from placement.objects.search.puzzle import Puzzle, meets, pose
from placement.objects.search.solutions import Solution, Solutions
from placement.objects.tree import Pools, Provider, Tree, Usage


class Reach(Struct, eq=False, gc=False):
    """An anchor, the providers of use to it, and the patterns that number them."""

    tree: Tree
    pools: Pools
    providers: Sequence[Provider]
    patterns: Solutions
    pools_only: bool

    def tree_of(self, provider: Provider) -> Tree:
        return self.pools.trees.get(provider.root_id, self.tree)


class Candidate(Struct, eq=False, gc=False):
    """One way to meet a request. Weighers and selectors are given these."""

    reach: Reach
    pattern: Solution
    score: float | None = None
    # Under soft affinity rules: whether the host is free of conflicts, and its attraction less its conflicts.
    standing: tuple[bool, float] = (True, 0.0)

    @property
    def is_free_of_conflicts(self) -> bool:
        is_free, _ = self.standing
        return is_free

    @property
    def host(self) -> Tree:
        """The anchor; or, if every resource comes from a pool, the first pool's tree."""
        if self.pattern.on_host:
            return self.reach.tree
        place, _, _ = self.pattern.takes[0]
        return self.reach.tree_of(self.reach.providers[place])

    @property
    def takes(self) -> list[tuple[Provider, str, int]]:
        """Each provider, class and amount."""
        providers = self.reach.providers
        return [(providers[place], name, amount) for place, name, amount in self.pattern.takes]

    @property
    def usage(self) -> Usage:
        return {(provider.id, name): amount for provider, name, amount in self.takes}

    @property
    def stock_taken(self) -> list[tuple[Stock, int]]:
        """Each inventory, as it is before the claim, and the amount."""
        providers = self.reach.providers
        return [(providers[place].inventories[name], amount) for place, name, amount in self.pattern.takes]

    @property
    def trees(self) -> list[Tree]:
        """Those that it names."""
        reach = self.reach
        pool_trees = [reach.tree_of(reach.providers[place]) for place in self.pattern.pools]
        return [reach.tree, *pool_trees] if self.pattern.names_host else pool_trees


class Matcher:
    """Finds the candidates of one request. It solves each puzzle once, however many anchors pose it."""

    def __init__(self, request: Request, budget: Budget) -> None:
        self.demand = Demand(request)
        self._budget = budget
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
        self._pool_candidates_seen: set[Hashable] = set()

    def reach(self, tree: Tree, pools: Pools, pools_only: bool = False) -> Reach:
        """`pools_only` keeps the host's own resources out, as a hard affinity rule may."""
        pool_kind = self._pool_profiles.get(pools) or self._profile_pools(pools)
        # Kinds count from 1, so the sign is free to mark a barred host.
        profile = self._profile(tree, -pool_kind if pools_only else pool_kind)
        providers: Sequence[Provider] = tree.providers + pools.providers
        known = self._by_profile.get(profile)
        if known is None:
            puzzle, useful = self._pose(tree, pools, providers, pools_only)
            patterns = self._patterns(puzzle)
            known = self._by_profile[profile] = patterns, useful if len(useful) < len(providers) else None
        patterns, places = known
        if places is not None:
            providers = [providers[place] for place in places]
        return Reach(tree, pools, providers, patterns, pools_only)

    def candidates(self, reach: Reach) -> Iterator[Candidate]:
        for pattern in reach.patterns:
            candidate = Candidate(reach, pattern)
            if pattern.names_host or self.is_new(candidate):
                yield candidate

    def is_new(self, candidate: Candidate) -> bool:
        """For a candidate made only of pools, which every anchor that is linked to them finds."""
        request, providers = self.demand.request, candidate.reach.providers
        identity: Hashable
        if request.distinct_mappings:
            picks: Iterable[list[int]] = ([providers[p].id for p in row] for row in candidate.pattern.picks)
            identity = tuple(tuple(row if request.rearrangements else sorted(row)) for row in picks)
        else:
            identity = frozenset((provider.id, name, amount) for provider, name, amount in candidate.takes)
        if identity in self._pool_candidates_seen:
            return False
        self._pool_candidates_seen.add(identity)
        return True

    def _pose(
        self, tree: Tree, pools: Pools, providers: Sequence[Provider], pools_only: bool
    ) -> tuple[Puzzle, list[int]]:
        is_anchor = meets(tree.root, tree, self.demand.anchor)
        can_give = (lambda provider, _: provider.is_pool) if pools_only else None
        return pose(self.demand, providers if is_anchor else (), {tree.id: tree, **pools.trees}, can_give)

    def _patterns(self, puzzle: Puzzle) -> Solutions:
        if puzzle not in self._by_puzzle:
            self._by_puzzle[puzzle] = Solutions(self.demand, puzzle, self._budget)
        return self._by_puzzle[puzzle]

    def _profile(self, tree: Tree, context: Hashable) -> Hashable:
        """All that `pose` reads of a tree, for far less work: trees with one profile pose one puzzle.

        This runs for every anchor, so it has plain loops where comprehensions would cost a call each.
        """
        profile = [context, tree.layout, self._root_traits & tree.root.traits]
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
