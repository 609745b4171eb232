"""Consumers choosing in turn, each by the order, with no choice taken back."""

from collections.abc import Callable
from itertools import chain, islice

import numpy as np
from msgspec import Struct

from placement.objects.scheduling.batch import Batch
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import Context, Weights
from placement.objects.scheduling.selectors import Selector, first_hosts, reweigh
from placement.objects.search.candidates import Candidate, Offer
from placement.objects.search.pending import Pending
from placement.objects.tree import free_of

_MOST_HOSTS_TRIED = 100  # for a group that must share a host. Past this, an exact layout is the quicker way


class Selection(Struct, frozen=True):
    selector: Selector = reweigh
    host_subset_size: int = 1

    @property
    def is_built_in(self) -> bool:
        """A plug-in may have its own reasons to end early, which a layout would not know."""
        return self.selector in (reweigh, first_hosts)


class Want(Struct):
    """One group of like consumers. Its offers have no pending use, and are given none."""

    count: int
    offers: Offers
    weights: Weights
    context: Context

    @property
    def workload(self) -> str | None:
        return self.offers.neighbours.workload

    @property
    def ease(self) -> tuple[int, int]:
        """Lower for a group with fewer hosts to choose from, and then for larger consumers."""
        return int(np.count_nonzero(self.offers.possible())), -sum(self.offers.hosts.amounts.values())


def by_order(want: Want, selection: Selection, pending: Pending) -> list[Candidate]:
    """A candidate for each consumer, or for as many as come before the choices run out. They become pending use."""

    def batch_on(offers: Offers) -> Batch:
        return Batch(offers, want.weights, want.context, selection.host_subset_size)

    def fill(offers: Offers) -> list[Candidate]:
        batch, chosen = batch_on(offers), []
        for candidate in islice(selection.selector(batch), want.count):
            batch.place(candidate)
            chosen.append(candidate)
        return chosen

    offers = want.offers.fork(pending=pending)
    if offers.neighbours.must_found_group:
        tries = _MOST_HOSTS_TRIED if selection.is_built_in else len(offers.hosts.roots)
        chosen = _fill_one_host(batch_on(offers), offers, fill, want.count, tries)
        for candidate in chosen:
            pending.take(candidate, want.workload)
    else:
        chosen = fill(offers)
    return chosen


def _fill_one_host(
    batch: Batch, offers: Offers, fill: Callable[[Offers], list[Candidate]], count: int, tries: int
) -> list[Candidate]:
    """They must all share a host, and the best host for one may be too small for all."""
    ranking = batch.ranked()
    leaders = list(islice(ranking, batch.host_subset_size))
    equals = [candidate for candidate in leaders if candidate.standing == leaders[0].standing]
    leaders[: len(equals)] = batch.random.sample(equals, len(equals))
    most: list[Candidate] = []
    for candidate in chain(leaders, ranking):
        if _most_copies(candidate.offer) > len(most):
            most = max(most, fill(offers.fork(np.equal(offers.hosts.roots, candidate.offer.tree.id))), key=len)
            tries -= 1
        if len(most) == count or not tries:
            break
    return most


def _most_copies(offer: Offer) -> int:
    """An upper bound on the consumers that one host can take."""
    totals = offer.solutions.demand.request.totals
    return min(free_of(offer.providers, name) // amount for name, amount in totals.items())
