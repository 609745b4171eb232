"""Choosing a candidate for every consumer of a batch: by the order while that works, and else by an exact layout."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from more_itertools import unique_everseen
from msgspec import Struct
from msgspec.structs import replace

from placement.objects.arrays import Flags
from placement.objects.errors import SearchTooHard
from placement.objects.scheduling.layouts.counting import room_for
from placement.objects.scheduling.layouts.layout import Ask, lay_out
from placement.objects.scheduling.layouts.packing import Work
from placement.objects.scheduling.layouts.ties import Ties
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import PACK, Weights
from placement.objects.scheduling.ranking import Ranking
from placement.objects.scheduling.rules.affinity import Rule
from placement.objects.scheduling.turns import Selection, Want, by_order
from placement.objects.search.candidates import Candidate, Offer
from placement.objects.search.hosts import FREE
from placement.objects.search.pending import Pending
from placement.objects.tree import Tree

MOST_OFFERS = 60_000  # groups times hosts, in a layout of several groups
# For choosing again within a layout. Each try starts by laying all the other consumers over the fleet.
_MOST_TRIES, _MOST_CONSUMERS_LAID = 300, 50_000
_NODES_ONCE_REFUSED = 100  # the solver's branches, when all that is left to learn is how many would have fitted

# By group.
Chosen = list[list[Candidate]]


class Choice(Struct):
    chosen: Chosen  # for as many as fit
    is_exact: bool  # all are placed, or no layout holds them all
    is_most: bool  # no layout holds more
    pending: Pending  # the fleet with them on it


def choose(wants: Sequence[Want], selection: Selection, flat_hosts: Callable[[], Flags], work: Work) -> Choice:
    return _Chooser(wants, selection, work).run(flat_hosts)


class _Chooser:
    def __init__(self, wants: Sequence[Want], selection: Selection, work: Work) -> None:
        self._wants, self._selection, self._work = wants, selection, work
        self._wanted = sum(want.count for want in wants)
        self._stored: dict[int, Tree] = {}
        # By group, the rules that draw it to another group, and so can be judged only once all have chosen.
        groups = Counter(want.workload for want in wants)
        self._mutual = [
            [rule for rule in want.offers.neighbours.hard_rules if _attracts_another(rule, groups)] for want in wants
        ]

    def run(self, flat_hosts: Callable[[], Flags]) -> Choice:
        pending = Pending()
        chosen = [self._by_order(want, self._selection, pending) for want in self._wants]
        if not self._keeps_mutual_rules(chosen, pending):
            chosen, pending = [[] for _ in chosen], Pending()
        if _size(chosen) == self._wanted:
            return Choice(chosen, True, True, pending)
        best, bound = self._best_layout(chosen, flat_hosts())
        if best is not chosen and self._selection.is_built_in:
            chosen = self._closer_to_order(best)
            pending = self._pending(chosen)
        return Choice(chosen, _size(chosen) == self._wanted or bound < self._wanted, _size(chosen) >= bound, pending)

    def _best_layout(self, best: Chosen, is_flat: Flags) -> tuple[Chosen, float]:
        """`best`, or a layout that holds more; and a count that no layout can pass."""
        bound = float(self._wanted)
        with suppress(SearchTooHard):  # what has been found so far stands, with less proven of it
            # Most often a group that is short would be just as short by itself.
            for group, want in enumerate(self._wants):
                if len(best[group]) < want.count:
                    bound -= max(want.count - room_for(self._unbound(group), is_flat, self._work).bound, 0)
            if bound < self._wanted or _outweighs_the_fleet(self._wants):
                bound = min(bound, self._wanted - 1)
                self._work.nodes = min(self._work.nodes, _NODES_ONCE_REFUSED)
            if _size(best) < bound and len(self._wants) > 1:
                best = max(best, self._packed(), key=_size)
            # A few of the best hosts most often serve, and then the layout is both quick and close to the order.
            widest = MOST_OFFERS // len(self._wants) if len(self._wants) > 1 else len(is_flat)
            for hosts in dict.fromkeys([min(self._wanted, widest), widest]):
                if _size(best) >= bound:
                    break
                found, most, has_every_host = self._laid_out(hosts)
                best = max(best, found, key=_size)
                if has_every_host:
                    return best, min(bound, most)
        return best, bound

    def _by_order(self, want: Want, selection: Selection, pending: Pending) -> list[Candidate]:
        chosen = by_order(want, selection, pending)
        self._stored |= pending.stored
        return chosen

    def _packed(self) -> Chosen:
        """The hardest first, each on the fullest host. That comes close where groups are too many to do better."""
        pending, tightest = Pending(), Weights([(PACK, 1.0)])
        chosen: Chosen = [[] for _ in self._wants]
        for group, want in sorted(enumerate(self._wants), key=lambda entry: entry[1].ease):
            chosen[group] = self._by_order(replace(want, weights=tightest), Selection(), pending)
        return chosen if self._keeps_mutual_rules(chosen, pending) else []

    def _unbound(self, group: int) -> Offers:
        """Its offers without the rules that draw it to another group, which may yet come to any host."""
        return self._wants[group].offers.fork(ignoring=self._mutual[group])

    def _laid_out(self, most_hosts: int) -> tuple[Chosen, float, bool]:
        """A layout on each group's best hosts, the most that those could hold, and whether they are all the hosts."""
        rankings = [Ranking(self._unbound(n), want.weights, want.context) for n, want in enumerate(self._wants)]
        streams = [_offers_in(ranking, most_hosts) for ranking in rankings]
        asks = [
            Ask(want.count, want.workload, want.offers.matcher, islice(stream, most_hosts))
            for want, stream in zip(self._wants, streams, strict=True)
        ]
        layout = lay_out(asks, Ties(want.offers.neighbours for want in self._wants), self._work)
        chosen: Chosen = [[] for _ in asks]
        for share in layout.shares:
            chosen[share.group] += [share.candidate] * share.count
        return chosen, layout.bound, not any(next(stream, None) for stream in streams)

    def _closer_to_order(self, chosen: Chosen) -> Chosen:
        """A layout knows neither the order nor the soft rules, so its consumers choose again around one another.

        Each group tries as a whole. If it then no longer fits, each half of it tries, and so on.
        """
        for group, want in enumerate(self._wants):
            ranking = Ranking(self._unbound(group), want.weights, want.context)
            for candidate in dict.fromkeys(chosen[group]):
                ranking.scored(candidate)
        parts = deque((group, 0, want.count) for group, want in enumerate(self._wants) if not _may_be_bridged(want))
        for _ in range(min(_MOST_TRIES, _MOST_CONSUMERS_LAID // self._wanted)):
            if not parts:
                break
            group, start, end = parts.popleft()
            if again := self._chosen_again(chosen, group, start, end):
                chosen = again
            elif end - start > 1 and _size(chosen) == self._wanted and self._work.seconds:
                middle = (start + end) // 2
                parts += (group, start, middle), (group, middle, end)
        return chosen

    def _chosen_again(self, chosen: Chosen, group: int, start: int, end: int) -> Chosen | None:
        """With new choices for that slice of a group, unless fewer would then fit."""
        want, own, again = self._wants[group], chosen[group], list(chosen)
        is_whole = end - start == want.count
        if is_whole and len(chosen) == 1:
            return None  # that is how the batch began
        again[group] = own[:start] + own[end:]
        pending = self._pending(again)
        # first_hosts would rank the whole fleet for each small slice.
        selection = self._selection if is_whole else Selection()
        again[group][start:start] = self._by_order(replace(want, count=end - start), selection, pending)
        return again if _size(again) >= _size(chosen) and self._keeps_mutual_rules(again, pending) else None

    def _pending(self, chosen: Chosen) -> Pending:
        pending = Pending()
        # A candidate's own copy of its tree has the use that was pending when it was chosen.
        pending.trees, pending.stored = dict(self._stored), dict(self._stored)
        for want, some in zip(self._wants, chosen, strict=True):
            for candidate in some:
                pending.take(candidate, want.workload)
        return pending

    def _keeps_mutual_rules(self, chosen: Chosen, pending: Pending) -> bool:
        for want, rules, some in zip(self._wants, self._mutual, chosen, strict=True):
            if rules:
                offers = want.offers.fork(pending=pending)
                hosts = offers.hosts.positions_of(one.offer.tree.id for one in some if one.solution.on_host)
                if offers.neighbours.barred(hosts, rules).any():
                    return False
        return True


def _attracts_another(rule: Rule, groups: Counter[str | None]) -> bool:
    """Whether the rule draws one group of the batch to another. `groups` says how many each workload has."""
    if rule.binds_one_workload:
        return not rule.repels and bool(rule.scope) and groups[rule.workloads[0]] > 1
    return not rule.repels and all(groups[workload] for workload in rule.workloads)


def _may_be_bridged(want: Want) -> bool:
    """Whether a member on a host in two areas could be all that holds the group together, so that it must not move."""
    neighbours = want.offers.neighbours
    together = (rule for rule in neighbours.hard_rules if rule.binds_one_workload and not rule.repels)
    return any(neighbours.areas(rule).overlap for rule in together)


def _outweighs_the_fleet(wants: Sequence[Want]) -> bool:
    """Whether they need more of some class than all their hosts and the pools have free."""
    needed: Counter[str] = Counter()
    on_hosts: dict[str, Any] = {}
    in_pools: dict[str, float] = {}
    for want in wants:
        hosts, possible = want.offers.hosts, want.offers.possible()
        for number, (name, amount) in enumerate(hosts.amounts.items()):
            needed[name] += amount * want.count
            on_hosts[name] = np.maximum(on_hosts.get(name, 0), hosts.totals[number, FREE] * possible)
            in_pools[name] = hosts.pool_totals[number, FREE].sum()
    return any(amount > on_hosts[name].sum() + in_pools[name] for name, amount in needed.items())


def _size(chosen: Chosen) -> int:
    return sum(map(len, chosen))


def _offers_in(ranking: Ranking, wanted: int) -> Iterator[Offer]:
    return unique_everseen((candidate.offer for candidate in ranking.best_first(wanted)), lambda offer: offer.tree.id)
