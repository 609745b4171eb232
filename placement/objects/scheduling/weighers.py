"""The built-in weighers. A weigher scores one candidate, by convention from 0 to 1; higher is better."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from placement.objects.search.candidates import Candidate


@dataclass
class Context:
    """What a weigher may know of the request."""

    workload: str | None = None
    random: Random = field(default_factory=Random)
    notes: dict[Any, Any] = field(default_factory=dict)  # for weighers' own use; it lasts one request


Weigher = Callable[[Candidate, Context], float]


def spread(candidate: Candidate, _context: Context) -> float:
    """The mean share of the candidate's inventories that would still be free."""
    providers, takes = candidate.reach.providers, candidate.pattern.takes
    free = 0.0
    for place, name, amount in takes:
        stock = providers[place].inventories[name]
        free += (stock.capacity - stock.used - amount) / stock.capacity
    return free / len(takes)


def pack(candidate: Candidate, context: Context) -> float:
    """The mean share of the candidate's inventories that would be in use."""
    return 1 - spread(candidate, context)


def at_random(candidate: Candidate, context: Context) -> float:
    """One draw for each host, so that having more candidates gives it no better odds.

    The draw is a waiting time, and a host that a batch has changed waits afresh from its last turn.
    So each consumer is as likely to go to any host, wherever the earlier ones went.
    """
    host, draws = candidate.host, context.notes
    drawn_for, turn = draws.get((at_random, host.id), (None, 1.0))
    if drawn_for is not host:
        turn += context.random.expovariate(1)
        draws[at_random, host.id] = host, turn
    return float(1 / turn)
