"""Choosing a candidate for every consumer of a batch."""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from placement.objects.scheduling.batch import Batch
from placement.objects.scheduling.ranking import Ranker
from placement.objects.scheduling.selectors import Selector
from placement.objects.search.candidates import Candidate
from placement.objects.tree import Anchor, free_of


class Selection(Struct, frozen=True):
    selector: Selector
    host_subset_size: int = 1


def choose(anchors: Sequence[Anchor], ranker: Ranker, selection: Selection, count: int) -> list[Candidate]:
    """A candidate for each of `count` consumers, or for as many as fit."""
    if not ranker.affinity.must_found_group:
        return _fill(anchors, ranker, selection, count)
    return _fill_one_host(anchors, ranker, selection, count)


def _fill_one_host(anchors: Sequence[Anchor], ranker: Ranker, selection: Selection, count: int) -> list[Candidate]:
    """They must all share a host, and the best host for one may be too small for all."""
    by_root = {tree.id: (tree, pools) for tree, pools in anchors}
    ranking = list(Batch(anchors, ranker, 1).ranked())
    hosts = [candidate.reach.tree.id for candidate in ranking]
    shortlist = [c.reach.tree.id for c in ranking[: selection.host_subset_size] if c.standing == ranking[0].standing]
    hosts[: len(shortlist)] = ranker.context.random.sample(shortlist, len(shortlist))
    most: list[Candidate] = []
    for root in hosts:
        if len(most) < count and _most_copies(by_root[root], ranker) > len(most):
            most = max(most, _fill([by_root[root]], ranker, selection, count), key=len)
    return most


def _fill(anchors: Sequence[Anchor], ranker: Ranker, selection: Selection, count: int) -> list[Candidate]:
    affinity = ranker.affinity.with_rules(ranker.affinity.rules, on=[tree.id for tree, _ in anchors])
    own_ranker = Ranker(ranker.matcher, ranker.weighers, ranker.context, affinity)
    batch = Batch(anchors, own_ranker, selection.host_subset_size)
    chosen = []
    for candidate in islice(selection.selector(batch), count):
        batch.place(candidate)
        chosen.append(candidate)
    return chosen


def _most_copies(anchor: Anchor, ranker: Ranker) -> int:
    """An upper bound on the consumers that one anchor can take."""
    tree, pools = anchor
    providers, totals = tree.providers + pools.providers, ranker.matcher.demand.request.totals
    return min(free_of(providers, name) // amount for name, amount in totals.items())
