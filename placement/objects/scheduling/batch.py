"""The fleet as a batch of consumers fills it, before anything is claimed."""

from collections.abc import Iterator
from random import Random

from more_itertools import unique_everseen

from placement.objects.inventory import fits
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import Context, Weights
from placement.objects.scheduling.ranking import Ranking, rank_of
from placement.objects.search.candidates import Candidate


class Batch:
    """What a selector works with. Its choices go to the offers' pending use, which other batches may share."""

    def __init__(self, offers: Offers, weights: Weights, context: Context, host_subset_size: int = 1) -> None:
        self.host_subset_size = host_subset_size
        self.random: Random = context.random
        self.has_soft_scope = any(rule.scope for rule in offers.neighbours.soft_rules)
        self._offers = offers
        offers.hosts.catch_up()
        offers.neighbours.catch_up()
        self._ranking = Ranking(offers, weights, context)

    def ranked(self) -> Iterator[Candidate]:
        """Each host's best candidate as things stand, best first. It is out of date after a placement."""
        self._ranking.catch_up()
        best_first = self._ranking.best_first(self.host_subset_size)
        return unique_everseen(best_first, lambda one: one.host.id) if self._offers.hosts.sharing else best_first

    def again(self, candidate: Candidate) -> Candidate | None:
        """The best that the same host can give as things stand."""
        self._ranking.catch_up()
        host = candidate.host.id
        # A candidate made of a tree's pool may have been found from another tree.
        entries = map(self._ranking.entries_of, {candidate.offer.tree.id, host})
        firsts = (next((other for other in some if other.host.id == host), None) for some in entries)
        return max(filter(None, firsts), key=rank_of, default=None)

    def place(self, candidate: Candidate) -> None:
        self._ranking.catch_up()
        if not self._is_still_possible(candidate):
            raise ValueError("The selector chose a candidate that no longer fits. It should use Batch.again.")
        self._offers.pending.take(candidate, self._offers.neighbours.workload)

    def _is_still_possible(self, candidate: Candidate) -> bool:
        offers, offer = self._offers, candidate.offer
        is_bound = candidate.solution.on_host and offers.neighbours.hard_rules
        if is_bound and offers.neighbours.barred(offers.hosts.positions_of([offer.tree.id])).item():
            return False
        for provider, name, amount in candidate.takes:
            tree = offers.pending.trees.get(provider.root_id)
            if tree and tree is not offer.tree_of(provider):
                (current,) = (other for other in tree.providers if other.id == provider.id)
                if not fits(current.inventories[name], amount):
                    return False
        return True
