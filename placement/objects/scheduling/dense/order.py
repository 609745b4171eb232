"""The `dense` order: the best host is the one whose room loses the least worth by taking the consumer."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from more_itertools import constrained_batches

from placement.objects.arrays import Floats, Ints
from placement.objects.request import Resources
from placement.objects.scheduling.dense.mix import Mix, code_of, kind_of
from placement.objects.scheduling.dense.room import Room
from placement.objects.search.demand import Demand
from placement.objects.search.pending import Pending
from placement.objects.tree import Provider, Tree, Usage

# All that `dense` reads of a host, so hosts in the same state are weighed once. Each inventory is three 64-bit
# numbers: whether it is its provider's first, the code of its class, and its free amount.
State = bytes
INVENTORY_BYTES = 24
NO_INVENTORIES: State = np.array([1, 0, 0], np.int64).tobytes()

_BYTES_AT_ONCE = 2000 * INVENTORY_BYTES  # keeps the arrays small
MOST_CHOICES = 8  # so many of a request's groups choose their providers by the measure
_RARITY = 100  # outweighs any loss, once a hundredth of the hosts lack the class
_DIGITS = 10  # beyond these, a score depends on which hosts were weighed along with it


def state_of(tree: Tree) -> State:
    numbers: list[int] = []
    for provider in tree.providers:
        for place, name in enumerate(provider.inventories):
            numbers += place == 0, code_of(name), _free(provider, name, {})
    return np.array(numbers, np.int64).tobytes() or NO_INVENTORIES


def _free(provider: Provider, name: str, usage: Usage) -> int:
    stock = provider.inventories.get(name)
    return max(stock.capacity - stock.used - usage.get((provider.id, name), 0), 0) if stock else 0


class _Hosts:
    """States as arrays."""

    def __init__(self, states: Sequence[State], classes: Sequence[str]) -> None:
        is_first, self.codes, self.amounts = np.frombuffer(b"".join(states), np.int64).reshape(-1, 3).T
        sizes = np.fromiter(map(len, states), np.int64) // INVENTORY_BYTES
        self.first_inventories, provider_of = sizes.cumsum() - sizes, is_first.cumsum() - 1
        is_of_class = self.codes == np.array([code_of(name) for name in classes])[:, None]
        self.has = np.logical_or.reduceat(is_of_class, self.first_inventories, axis=1)
        free = np.add.reduceat(is_of_class * self.amounts, np.flatnonzero(is_first), axis=1)
        # Full providers add nothing, but each host must keep one.
        begins_host = np.zeros(free.shape[1], bool)
        begins_host[provider_of[self.first_inventories]] = True
        kept = begins_host | free.any(axis=0)
        self.free: Floats = free[:, kept].astype(float)  # by class and provider
        self.host_of: Ints = begins_host[kept].cumsum() - 1
        self._first_providers = np.flatnonzero(begins_host[kept])

    def summed(self, by_provider: Floats) -> Floats:
        return np.add.reduceat(by_provider, self._first_providers, axis=1)


class Dense:
    """Scores hosts for one request. A score is from 0 to 1, and depends only on the mix, `key` and the state."""

    def __init__(self, mix: Mix, demand: Demand) -> None:
        self.mix = mix
        # Each step gives some amounts to each of a number of providers. No host has the classes of pools alone.
        steps = []
        for bundle in demand.bundles:
            part, count = tuple(sorted(bundle.group.resources)), len(bundle.suffixes)
            if part and all(name in mix.supplies for name, _ in part):
                steps += [(part, count, True)] if bundle.isolated else [(part, 1, False)] * count
        self.key = tuple(sorted(steps, reverse=True))
        parts = [part for part, count, _ in steps for _ in range(count)]
        self._asked = sum((Counter(dict(part)) for part in parts), Counter[str]())
        self._room = Room(mix, self._asked, kind_of(parts)) if parts else None

    def scores(self, states: Iterable[State]) -> Floats:
        """Each host's, if the request takes the providers that suit it best, judged by their free amounts alone."""
        numbers: dict[State, int] = {}
        places = [numbers.setdefault(state, len(numbers)) for state in states]
        if self._room is None or not places:
            return np.ones(len(places))
        batches = constrained_batches(numbers, _BYTES_AT_ONCE, strict=False)
        return np.concatenate([self._scores(self._room, batch) for batch in batches])[places]

    def worths_after(self, tree: Tree, usage: Usage, part: Resources) -> dict[int, float]:
        """For each provider with room for these amounts, what the host's room would be worth if it gave them."""
        room = self._room
        if room is None or not self._asked.keys() >= dict(part).keys():
            return {}
        free = np.array([[_free(p, name, usage) for p in tree.providers] for name in room.classes], float)
        amounts = room.column_of(part)
        able = np.flatnonzero((free >= amounts).all(axis=0))
        if (free[:, able] == free[:, able[:1]]).all():
            return {}  # there is nothing to choose between
        has = np.array([[any(name in p.inventories for p in tree.providers)] for name in room.classes])
        figures = room.figures(free)
        after = figures.sum(axis=1, keepdims=True) + (room.figures(free[:, able] - amounts) - figures[:, able])
        worths = room.worth(after, has).round(_DIGITS).tolist()
        return {tree.providers[place].id: worth for place, worth in zip(able, worths, strict=True)}

    def _scores(self, room: Room, states: Sequence[State]) -> Floats:
        hosts = _Hosts(states, room.classes)
        before = room.worth(hosts.summed(room.figures(hosts.free)), hosts.has)
        self._take(room, hosts)
        loss = np.maximum(before - room.worth(hosts.summed(room.figures(hosts.free)), hosts.has), 0)
        size = sum(room.prices * [self._asked[name] for name in room.classes])
        scores: Floats = 1 / (1 + loss / (loss + size) + _RARITY * self._rarest_unused(hosts))
        return scores.round(_DIGITS)

    def _take(self, room: Room, hosts: _Hosts) -> None:
        """Amounts that no provider of a host can give are left out: a pool gives them, or the host is not offered."""
        free = hosts.free
        is_isolated = np.zeros(free.shape[1], bool)
        for number, (part, count, isolates) in enumerate(self.key):
            amounts = room.column_of(part)
            able = np.flatnonzero((free >= amounts).all(axis=0) & ~(is_isolated & isolates))
            host = hosts.host_of[able]
            is_wanted = np.arange(len(able)) - np.searchsorted(host, host) < count
            if number < MOST_CHOICES and not is_wanted.all():
                figures = room.figures(free)
                after = hosts.summed(figures)[:, host] + (room.figures(free[:, able] - amounts) - figures[:, able])
                able = able[np.lexsort((-room.worth(after, hosts.has[:, host]).round(_DIGITS), host))]
            free[:, able[is_wanted]] -= amounts
            is_isolated[able[is_wanted]] |= isolates

    def _rarest_unused(self, hosts: _Hosts) -> Floats:
        """Of the classes that a host has free and the request does not use, the greatest rarity."""
        asked, rarity = set(map(code_of, self._asked)), self.mix.rarities.get
        codes, places = np.unique(hosts.codes, return_inverse=True)
        rarities = np.array([0 if code in asked else rarity(code, 1) for code in codes.tolist()], float)[places]
        return np.maximum.reduceat(rarities * (hosts.amounts > 0), hosts.first_inventories)


class DenseScores:
    """The stored hosts' scores, with pending use laid over them."""

    def __init__(self, order: Dense, stored: Floats, roots: Ints, pending: Pending) -> None:
        self.order, self._roots, self._pending = order, roots, pending
        self._scores = stored.copy()  # other requests share the stored ones
        self._changes_seen = 0

    def current(self) -> Floats:
        if roots := list(set(self._pending.changed_roots[self._changes_seen :])):
            self._changes_seen = len(self._pending.changed_roots)
            trees = (self._pending.trees[root] for root in roots)
            self._scores[self._roots.searchsorted(roots)] = self.order.scores(map(state_of, trees))
        return self._scores
