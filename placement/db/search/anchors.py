"""One search in one snapshot: the butterfly query, then cached trees, then candidates."""

from collections.abc import Iterator, Sequence
from random import Random

import sqlalchemy as sa
from more_itertools import flatten, sliced
from msgspec import Struct

from placement.db.records import affinity, claims
from placement.db.records.catalog import CLASSES, TRAITS
from placement.db.search.butterfly import Butterfly, walk_roots
from placement.db.search.cache import FleetCache
from placement.db.search.pools import LinkedPools
from placement.db.tables import TreeVersion
from placement.objects.request import Request
from placement.objects.scheduling.ranking import Ranker, sort_by_rank
from placement.objects.scheduling.weighers import Context, Weigher
from placement.objects.search.budget import Budget
from placement.objects.search.candidates import Candidate, Matcher, Reach
from placement.objects.search.collecting import Quota, collect
from placement.objects.tree import Anchor, Tree

_LARGEST_FIRST_PAGE = 2000


class Query(Struct, frozen=True):
    """A request, and how to choose among its candidates."""

    request: Request
    max_steps: int
    weighers: Sequence[tuple[Weigher, float]] = ()
    shuffle: bool = False
    workload: str | None = None
    replacing: str | None = None


class Search:
    def __init__(self, connection: sa.Connection, cache: FleetCache, query: Query, random: Random) -> None:
        request = query.request
        CLASSES.require(connection, request.totals)
        TRAITS.require(connection, request.traits)
        self.connection, self.query, self._cache = connection, query, cache
        self.matcher = Matcher(request, Budget(query.max_steps))
        self.stored: dict[int, Tree] = {}  # the true state of trees from which `replacing` was taken out
        self._read_replaced()
        self.affinity = affinity.affinity_of(connection, self._workload, self._ignored)
        if self.affinity.hard_rules:
            self.affinity.already_on = set(affinity.hosts_by_provider(connection, self._staying).values())
        self.ranker = Ranker(self.matcher, query.weighers, Context(self._workload, random), self.affinity)
        self._pools = LinkedPools(connection, request, self._trees)
        freed = tuple((provider, name, -amount) for (provider, name), amount in self._returned.items())
        self.butterfly = Butterfly(self._pools.classes, freed)

    def candidates(self, quota: Quota) -> tuple[list[Candidate], bool]:
        """The answer, and whether the cap cut it."""
        request = self.query.request
        if not self.query.weighers and not self.affinity.soft_rules:
            return collect(map(self.matcher.candidates, self.reaches(quota.limit or quota.cap)), request, quota)
        found, truncated = collect(self.ranker.streams(self.reaches()), request, quota)
        sort_by_rank(found)
        return found, truncated

    def reaches(self, wanted: int | None = None) -> Iterator[Reach]:
        reach, bars = self.matcher.reach, self.affinity.bars
        if self.affinity.hard_rules:
            return (reach(tree, pools, bars(tree.id)) for tree, pools in self.anchors(wanted))
        return (reach(tree, pools) for tree, pools in self.anchors(wanted))

    def anchors(self, wanted: int | None = None) -> Iterator[Anchor]:
        """Read a page at a time, so that a caller who stops early ends the work."""
        for page in self._pages(wanted):
            trees = self._trees(page)
            if self.affinity.rules:
                self._read_residents(page)
            yield from self._pools.with_pools([trees[root] for root, _ in page])

    def _pages(self, wanted: int | None) -> Iterator[Sequence[TreeVersion]]:
        # A little more than is wanted, since some of the anchors will turn out to have no candidate.
        size = wanted and min(wanted * 17 // 16 + 10, _LARGEST_FIRST_PAGE)
        if not self.query.shuffle:
            return self._walk(wanted, size)
        everything = list(flatten(self._walk(None, None)))
        self.ranker.context.random.shuffle(everything)
        return sliced(everything, size) if size else iter([everything])

    def _walk(self, wanted: int | None, first_page: int | None) -> Iterator[Sequence[TreeVersion]]:
        plan = self._cache.planner.plan(self.connection, self.butterfly, self.query.request, wanted)
        return walk_roots(self.connection, plan, self.query.request.in_tree, first_page)

    def _trees(self, versions: Sequence[TreeVersion]) -> dict[int, Tree]:
        trees = self._cache.trees(self.connection, versions)
        for root in self._replaced_roots.intersection(trees):
            self.stored[root], trees[root] = trees[root], trees[root].plus(self._returned)
        return trees

    def _read_replaced(self) -> None:
        """Note what the replaced consumer gives back, as negative use. It lends its workload if none is named."""
        uuid, self._workload = self.query.replacing, self.query.workload
        known, addresses = claims.read_holdings(self.connection, [uuid] if uuid else [])
        amounts = known[uuid].amounts if uuid in known else {}
        self._returned = {(addresses[provider].id, name): -amount for (provider, name), amount in amounts.items()}
        self._replaced_roots = {address.root_id for address in addresses.values()}
        self._ignored = list(known)
        for consumer in known.values():
            self._workload = self._workload or consumer.workload
        self._staying = [consumer for consumer in known.values() if consumer.workload == self._workload]

    def _read_residents(self, page: Sequence[TreeVersion]) -> None:
        self.affinity.residents |= self._cache.residents(self.connection, page)
        if held := self._replaced_roots.intersection(root for root, _ in page):
            self.affinity.residents |= affinity.residents(self.connection, held, self._ignored)
