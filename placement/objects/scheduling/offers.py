"""Which hosts may serve a request, and their offers. Searches, batches and explanations all start here."""

from collections.abc import Collection, Iterator

import numpy as np
from msgspec.structs import replace

from placement.objects.arrays import Flags, Ints
from placement.objects.scheduling.rules.affinity import Rule
from placement.objects.scheduling.rules.neighbours import Neighbours, StoredNeighbours
from placement.objects.search.candidates import Matcher, Offer
from placement.objects.search.hosts import ALL, Hosts, StoredHosts, Where
from placement.objects.search.pending import Pending

_MOST_AT_ONCE = 2000


def growing_steps(wanted: int | None) -> Iterator[int]:
    """How many trees to read at a time. The first is a little more than is wanted: some may have no candidate."""
    step = min(wanted + wanted // 64, _MOST_AT_ONCE) if wanted else _MOST_AT_ONCE
    while True:
        yield step
        step = min(2 * step, _MOST_AT_ONCE)


class Offers:
    def __init__(self, matcher: Matcher, hosts: StoredHosts, neighbours: StoredNeighbours, pending: Pending) -> None:
        self.matcher, self.pending = matcher, pending
        self.hosts = Hosts(matcher.demand, hosts, pending)
        self.neighbours = Neighbours(neighbours, pending)

    def fork(
        self, among: Flags | None = None, pending: Pending | None = None, ignoring: Collection[Rule] = ()
    ) -> "Offers":
        """A copy to try a batch on, with `pending` or else pending use of its own. `among` keeps it to some hosts."""
        hosts, neighbours = self.hosts.stored, self.neighbours.stored
        if among is not None:
            hosts = replace(hosts, passing=hosts.passing & among)
        if ignoring:
            neighbours = replace(neighbours, rules=[rule for rule in neighbours.rules if rule not in ignoring])
        other = Offers(self.matcher, hosts, neighbours, pending or self.pending.fork())
        other.hosts.trees_read = self.hosts.trees_read
        return other

    def possible(self, where: Where = ALL) -> Flags:
        """By the columns. A host that fails this has no candidate."""
        possible = self.hosts.may_fit(where)
        if self.neighbours.hard_rules:
            possible &= ~self.neighbours.barred(where) | self.hosts.is_linked(where)
        return possible

    def worth_asking(self, where: Where = ALL) -> Flags:
        """The possible hosts, less those that could only repeat another host's candidates of pools alone."""
        hosts, possible = self.hosts, self.possible(where)
        if hosts.sharing:
            possible &= hosts.finds_pools[where] | (hosts.can_give(where) & ~self.neighbours.barred(where))
        return possible

    def without_misfits(self, possible: Flags, where: Where = ALL) -> Flags:
        """Less the hosts that earlier searches found to have no candidate.

        Each worker knows of different ones, so nothing in an answer may depend on how many are left.
        """
        if self.pending.trees:  # a replaced consumer may have made room on one
            return possible
        misfits = self.hosts.stored.misfits[where]
        return possible & ~(misfits & ~self.hosts.is_linked(where) if self.hosts.sharing else misfits)

    def at(self, positions: Ints) -> list[Offer]:
        anchors, offer = self.hosts.anchors(positions), self.matcher.offer
        if not self.neighbours.hard_rules:
            return [offer(tree, pools) for tree, pools in anchors]
        barred = self.neighbours.barred(positions).tolist()
        return [offer(tree, pools, is_barred) for (tree, pools), is_barred in zip(anchors, barred, strict=True)]

    def along(self, positions: Ints, wanted: int | None = None) -> Iterator[Offer]:
        """Trees are read a few at a time, so that a caller who stops early ends the work."""
        start, steps = 0, growing_steps(wanted)
        while start < len(positions):
            end = start + next(steps)
            yield from self.at(positions[start:end])
            start = end

    def with_candidates(self) -> Iterator[Offer]:
        """Oldest host first."""
        positions = np.flatnonzero(self.without_misfits(self.possible()))
        return (offer for offer in self.along(positions) if offer.solutions.exist)

    def note_misfit(self, position: int, offer: Offer) -> None:
        """It has no candidate. If only its own tree, as stored, was the cause, that holds until the tree changes."""
        is_barred = self.neighbours.hard_rules and self.neighbours.barred(slice(position, position + 1)).item()
        if not (offer.pools.providers or is_barred or offer.tree.id in self.pending.trees):
            self.hosts.stored.misfits[position] = True
