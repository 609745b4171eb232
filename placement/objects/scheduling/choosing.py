"""Choosing a candidate for every consumer of a batch."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from msgspec import Struct

from placement.objects.scheduling.batch import Batch
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import Context, Weights
from placement.objects.scheduling.selectors import Selector
from placement.objects.search.candidates import Candidate, Offer
from placement.objects.tree import free_of


class Selection(Struct, frozen=True):
    selector: Selector
    host_subset_size: int = 1


def choose(offers: Offers, weights: Weights, context: Context, selection: Selection, count: int) -> list[Candidate]:
    """A candidate for each of `count` consumers, or for as many as fit. They become the offers' pending use."""

    def fill(some: Offers) -> list[Candidate]:
        batch, chosen = Batch(some, weights, context, selection.host_subset_size), []
        for candidate in islice(selection.selector(batch), count):
            batch.place(candidate)
            chosen.append(candidate)
        return chosen

    if not offers.neighbours.must_found_group:
        return fill(offers)
    chosen = _fill_one_host(Batch(offers, weights, context, selection.host_subset_size), offers, fill, count)
    for candidate in chosen:
        offers.pending.take(candidate, offers.neighbours.workload)
    return chosen


def _fill_one_host(
    batch: Batch, offers: Offers, fill: Callable[[Offers], list[Candidate]], count: int
) -> list[Candidate]:
    """They must all share a host, and the best host for one may be too small for all."""
    ranking = batch.ranked()
    leaders = list(islice(ranking, batch.host_subset_size))
    equals = [candidate for candidate in leaders if candidate.standing == leaders[0].standing]
    leaders[: len(equals)] = batch.random.sample(equals, len(equals))
    most: list[Candidate] = []
    for candidate in (one for some in (leaders, ranking) for one in some):
        if _most_copies(candidate.offer) > len(most):
            most = max(most, fill(offers.fork(np.equal(offers.hosts.roots, candidate.offer.tree.id))), key=len)
        if len(most) == count:
            break
    return most


def _most_copies(offer: Offer) -> int:
    """An upper bound on the consumers that one host can take."""
    totals = offer.solutions.demand.request.totals
    return min(free_of(offer.providers, name) // amount for name, amount in totals.items())
