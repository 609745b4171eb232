"""The built-in selectors. A selector yields a candidate for each consumer in turn, until none fits.

Each candidate is placed on the batch before the selector resumes.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from placement.objects.scheduling.batch import Batch
from placement.objects.search.candidates import Candidate

Selector = Callable[[Batch], Iterator[Candidate]]


def reweigh(batch: Batch) -> Iterator[Candidate]:
    """Place each consumer as if the earlier ones had already claimed."""
    while best := list(islice(batch.ranked(), batch.host_subset_size)):
        # Chance never outranks a soft rule.
        yield batch.random.choice([candidate for candidate in best if candidate.standing == best[0].standing])


def first_hosts(batch: Batch) -> Iterator[Candidate]:
    """Rank once and give each host a consumer in turn. Hosts with soft conflicts wait until no other fits."""
    if batch.has_soft_scope:  # a turn for each host would favour the racks that have the most hosts
        yield from reweigh(batch)
        return
    ranking = list(batch.ranked())
    yield from _rounds(batch, [candidate for candidate in ranking if candidate.is_free_of_conflicts], clean_only=True)
    still_fit = [candidate for candidate in map(batch.again, ranking) if candidate]
    yield from _rounds(batch, sorted(still_fit, key=lambda c: c.standing, reverse=True), clean_only=False)


def _rounds(batch: Batch, hosts: list[Candidate], clean_only: bool) -> Iterator[Candidate]:
    while hosts:
        waiting, used = hosts[::-1], set()  # best last
        while waiting:
            equals = sum(c.standing == waiting[-1].standing for c in waiting[-batch.host_subset_size :])
            host = waiting.pop(-1 - batch.random.randrange(equals))
            candidate = batch.again(host)
            if candidate and (candidate.is_free_of_conflicts or not clean_only):
                used.add(host)
                yield candidate
        hosts = [host for host in hosts if host in used]
