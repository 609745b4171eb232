"""How many consumers of one request fit together."""

from collections import Counter

import numpy as np
from msgspec import Struct

from placement.objects.arrays import Flags
from placement.objects.scheduling.layouts.layout import Ask, Layout, lay_out
from placement.objects.scheduling.layouts.packing import Work
from placement.objects.scheduling.layouts.ties import Ties
from placement.objects.scheduling.offers import Offers
from placement.objects.search.hosts import FREE, ROOM

_LARGEST_WHOLE = 2**50  # the columns are floats


class Room(Struct):
    count: int
    bound: float  # no more fit
    hosts: int  # how many could take one
    # Flat hosts, counted by the classes that they run out of. The others are in the layout.
    flat: Counter[tuple[str, ...]]
    others: Offers
    layout: Layout


def room_for(offers: Offers, is_flat: Flags, work: Work) -> Room:
    """`is_flat` marks trees of one provider that gives any amount up to its max_unit. Those need only division."""
    hosts, request = offers.hosts, offers.matcher.demand.request
    amounts = np.array(list(hosts.amounts.values()), float)[:, None]
    possible = offers.possible()
    divisible = (
        possible & is_flat & ~hosts.is_linked(slice(None)) & (hosts.totals[:, FREE] < _LARGEST_WHOLE).all(axis=0)
    )
    is_tied = any(rule.binds_one_workload for rule in offers.neighbours.hard_rules)
    if is_tied or request.isolate or request.in_tree:
        divisible[:] = False
    totals = hosts.totals[:, :, divisible & (hosts.totals[:, ROOM] >= amounts).all(axis=0)]
    by_class = totals[:, FREE] // amounts
    counts = by_class.min(axis=0)
    names = list(hosts.amounts)
    spent = Counter(map(bytes, np.ascontiguousarray((by_class == counts).T)))
    flat = Counter(
        {tuple(name for name, is_spent in zip(names, key, strict=True) if is_spent): n for key, n in spent.items()}
    )

    others = offers.fork(possible & ~divisible)
    # Headroom has no cap, but a group needs a size. This is more than fit, and no larger, for the solver's floats.
    plenty = int(2 * (hosts.totals[0, FREE].sum() + hosts.pool_totals[0, FREE].sum()) / amounts[0, 0]) + 1
    ask = Ask(plenty, offers.neighbours.workload, offers.matcher, others.with_candidates())
    layout = lay_out([ask], Ties([offers.neighbours]), work)
    divided = sum(counts.astype(np.int64).tolist())
    return Room(divided + layout.count, divided + layout.bound, len(counts) + layout.hosts, flat, others, layout)
