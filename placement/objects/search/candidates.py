"""From a tree and its pools to its candidates."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.inventory import Stock
from placement.objects.request import Request
from placement.objects.search.budget import Budget
from placement.objects.search.demand import Demand
from placement.objects.search.profiles import Profile, Profiler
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


# A host's solutions, and the positions of the providers that they number, unless that is all of them.
_Posed = tuple[Solutions, list[int] | None]


class _LikePools(Struct):
    """Stands for all sets of pools that look the same to the request."""

    stand_in: Pools
    next_id: int  # the first that none of its providers has
    hosts: dict[Profile, _Posed]  # those seen so far that draw on such pools


class Matcher:
    """Makes the offers for one request. It solves each puzzle once, however many hosts pose it."""

    def __init__(self, request: Request, budget: Budget) -> None:
        self.demand, self.budget = Demand(request), budget
        self._profiler = Profiler(self.demand)
        self._by_puzzle: dict[Puzzle, Solutions] = {}
        self._by_pools: dict[Pools, _LikePools] = {}
        self._by_pool_profiles: dict[Hashable, _LikePools] = {}

    def offer(self, tree: Tree, pools: Pools, pools_only: bool = False) -> Offer:
        """`pools_only` keeps the host's own resources out, as a hard affinity rule may."""
        like_pools, profile = self._by_pools.get(pools) or self._like(pools), self._profiler.profile(tree)
        solutions, numbers = like_pools.hosts.get(profile) or self._pose(profile, like_pools)
        providers: Sequence[Provider] = tree.providers + pools.providers
        if numbers is not None:
            providers = [providers[number] for number in numbers]
        return Offer(tree, pools, providers, self.from_pools(solutions) if pools_only else solutions)

    def from_pools(self, solutions: Solutions) -> Solutions:
        """Those in which every resource comes from a pool."""
        return self.confined(solutions, dict.fromkeys(self.demand.most, solutions.puzzle.pools))

    def pools_alone(self, solutions: Solutions) -> Solutions:
        """Those in which every group picks a pool, even one that has no resources."""
        puzzle = solutions.puzzle
        return self._solutions(replace(puzzle, options=tuple(options & puzzle.pools for options in puzzle.options)))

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

    def _pose(self, profile: Profile, like_pools: _LikePools) -> _Posed:
        pools = like_pools.stand_in
        tree = self._profiler.stand_in(profile, like_pools.next_id)
        providers = tree.providers + pools.providers
        is_anchor = meets(tree.root, tree, self.demand.anchor)
        puzzle, useful = pose(self.demand, providers if is_anchor else (), {tree.id: tree, **pools.trees})
        like_pools.hosts[profile] = self._solutions(puzzle), useful if len(useful) < len(providers) else None
        return like_pools.hosts[profile]

    def _like(self, pools: Pools) -> _LikePools:
        linked = {provider.id for provider in pools.providers}
        profiles = tuple(map(self._profiler.profile, pools.trees.values()))
        are_linked = tuple(provider.id in linked for tree in pools.trees.values() for provider in tree.providers)
        if (profiles, are_linked) not in self._by_pool_profiles:
            trees, next_id = [], 0
            for profile in profiles:
                trees.append(self._profiler.stand_in(profile, next_id))
                next_id += len(trees[-1].providers)
            stand_in = Pools.of(trees, compress(range(next_id), are_linked))
            self._by_pool_profiles[profiles, are_linked] = _LikePools(stand_in, next_id, {})
        self._by_pools[pools] = self._by_pool_profiles[profiles, are_linked]
        return self._by_pools[pools]
