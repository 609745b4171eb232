"""One search in one snapshot: the fleet's columns, then the offers of the hosts that lead, then the answer."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import attrgetter
from random import Random

import numpy as np
import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement.db.connection.database import Database
from placement.db.records import claims
from placement.db.records.catalog import CLASSES, TRAITS
from placement.db.search.dense import dense_for
from placement.db.search.filtering import Filtering, roots_with_trait
from placement.db.search.fleet import Fleet, FleetCache
from placement.db.search.neighbours import neighbours_of
from placement.db.search.pools import sharing_for, trees_with_pools
from placement.db.search.totals import totals_of
from placement.objects.claims import Consumer
from placement.objects.explain.explanation import Explanation
from placement.objects.names import DISABLED_TRAIT
from placement.objects.request import Request
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import Context
from placement.objects.scheduling.rules import flavors
from placement.objects.scheduling.shortlist import Ordering, Shortlist
from placement.objects.search.budget import Budget
from placement.objects.search.candidates import Candidate, Matcher
from placement.objects.search.collecting import AnswerSize, collect
from placement.objects.search.hosts import StoredHosts
from placement.objects.search.pending import Pending
from placement.objects.tree import Tree
from placement.services.explain import explain


class Query(Struct, frozen=True):
    """A request, and how to choose among its candidates."""

    request: Request
    max_steps: int
    ordering: Ordering = Ordering()
    workload: str | None = None
    replacing: str | None = None
    weighed_classes: tuple[str, ...] = ()  # those that the caller named, which must exist
    is_from_flavor: bool = False  # a trait named the workload, so the candidates are to carry it to the claim


class Answer(Struct):
    found: list[Candidate]
    is_scored: bool  # if not, any scores are not to be shown
    truncated: bool
    stored: Mapping[int, Tree]  # the true state of any tree that `replacing` changed
    explanation: Explanation | None = None
    cause: str | None = None  # the kind of filter that removed the last tree
    extra_keys: Sequence[tuple[str, ...]] = ()  # if any, those of the mappings of each candidate


class Search:
    """Puts together what one query needs."""

    def __init__(self, fleet: Fleet, query: Query, random: Random, may_be_a_move: bool = False) -> None:
        request, pending = query.request, Pending()
        CLASSES.require(fleet.connection, [*request.totals, *query.weighed_classes])
        TRAITS.require(fleet.connection, request.traits)
        self.fleet, self.query = fleet, query
        leaving = _take_out(fleet, query.replacing, pending) if query.replacing else []
        # The replaced consumer lends its workload if none is named.
        workload = query.workload or next((consumer.workload for consumer in leaving if consumer.workload), None)
        self.context = Context(workload, random)
        sharing = sharing_for(fleet, request)
        self.filtering = Filtering(fleet, sharing, request, query.replacing)
        matcher = Matcher(request, Budget(query.max_steps))
        # All false for a tree that is new or has changed. Searches then mark those in which they find nothing.
        misfits_key = None if request.in_tree else ("misfits", request)
        misfits = fleet.column(misfits_key, lambda stale: np.zeros(len(stale.roots), bool))
        passing = self.filtering.passing_filters(request)
        hosts = StoredHosts(
            fleet.roots,
            passing,
            totals_of(fleet, sorted(request.totals), needed=passing if request.in_tree else None),
            trees_with_pools(fleet),
            sharing,
            fleet.trees,
            misfits,
            partial(dense_for, fleet, matcher.demand),
        )
        self.offers = Offers(matcher, hosts, neighbours_of(fleet, workload, leaving, may_be_a_move), pending)

    def allow_for_an_evacuation(self) -> bool:
        """A server may move within its own rack, but nova does not say which server a search is for.

        So open the racks whose members are on disabled hosts, and let the claim tell. Returns whether there are any.
        """
        offers = self.offers
        stored, is_scoped = offers.neighbours.stored, any(rule.scope for rule in offers.neighbours.hard_rules)
        if not (is_scoped and (members := stored.counts.get(stored.workload or ""))):
            return False
        stranded = np.flatnonzero((members() > 0) & roots_with_trait(self.fleet, DISABLED_TRAIT)).tolist()
        opened = replace(stored, already_on=[*stored.already_on, *stranded])
        self.offers = Offers(offers.matcher, offers.hosts.stored, opened, offers.pending)
        return bool(stranded)

    def explain(self) -> tuple[Explanation, str | None]:
        """The explanation and, if no tree is left, the kind of filter that removed the last one."""
        return explain(self.offers, self.filtering)


def answer(
    database: Database, cache: FleetCache, query: Query, size: AnswerSize, random: Random, always_explain: bool = False
) -> Answer:
    def read(connection: sa.Connection) -> Answer:
        search = Search(Fleet(connection, cache), query, random, may_be_a_move=query.is_from_flavor)
        shortlist = Shortlist(search.offers, query.ordering, search.context, size.most)
        found, truncated = collect(shortlist.streams(), query.request, size)
        if not found and query.is_from_flavor and search.allow_for_an_evacuation():
            shortlist = Shortlist(search.offers, query.ordering, search.context, size.most)
            found, truncated = collect(shortlist.streams(), query.request, size)
        if shortlist.is_scored:
            _sort_by_rank(found)
        result = Answer(found, shortlist.is_scored, truncated, search.offers.pending.stored)
        if query.is_from_flavor:
            result.extra_keys = flavors.keys_of(found, search.offers.neighbours)
        if always_explain or not found:
            result.explanation, result.cause = search.explain()
        return result

    return database.snapshot(read)


def read_ahead(database: Database, cache: FleetCache) -> list[Tree]:
    """For randomized searches. Each draws other hosts, so a new worker would otherwise be slow for a long while."""
    return database.snapshot(lambda connection: Fleet(connection, cache).fill_cache())


def _take_out(fleet: Fleet, uuid: str, pending: Pending) -> list[Consumer]:
    """Count what the consumer holds as free. Returns it, and any that stands in for it."""
    known, addresses = claims.read_holdings(fleet.connection, [uuid])
    amounts = known[uuid].amounts if uuid in known else {}
    returned = {(addresses[provider].id, name): -amount for (provider, name), amount in amounts.items()}
    for tree in fleet.trees(fleet.positions_of({addresses[provider].root_id for provider, _ in amounts})):
        pending.add(tree, returned)
    return list(known.values())


def _sort_by_rank(candidates: list[Candidate]) -> None:
    """Equals keep their order. Two sorts on plain keys are several times quicker than one on a pair."""
    candidates.sort(key=attrgetter("score"), reverse=True)
    if len({candidate.standing for candidate in candidates}) > 1:
        candidates.sort(key=attrgetter("standing"), reverse=True)
