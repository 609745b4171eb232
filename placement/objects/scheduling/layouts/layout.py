"""The layout that holds the most consumers of a batch, whatever the order would choose.

Hosts in the same state are one kind. A filling of a host gives it so many places for each group. The integer program
chooses how many hosts of each kind get each filling, and how many consumers take those places, given the room in
pools and the hard rules. Most kinds have one best filling, and so need no variable of their own.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from placement.objects.scheduling.layouts.fillings import Build, Entry, Filling, Fillings, Rooms
from placement.objects.scheduling.layouts.packing import Program, Work
from placement.objects.scheduling.layouts.ties import Arrivals, Site, Ties
from placement.objects.scheduling.layouts.ways import Draw, Menu, Menus, Way
from placement.objects.search.candidates import Candidate, Matcher, Offer
from placement.objects.tree import Provider

_STEPS_FOR_A_HOST = 100  # allowed for listing a kind's fillings. With few hosts, a variable for each costs less
_MOST_STEPS = 20_000


class Ask(Struct):
    """One group of like consumers, and the hosts that no rule bars, best first."""

    count: int
    workload: str | None
    matcher: Matcher
    offers: Iterable[Offer]


class Share(Struct, gc=False):
    """Consumers of one group that each take the same."""

    group: int
    candidate: Candidate
    count: int


class Layout(Struct):
    shares: list[Share]
    bound: float  # no layout holds more
    hosts: int  # how many could take a consumer

    @property
    def count(self) -> int:
        return sum(share.count for share in self.shares)


class _Supply(NamedTuple):
    """Places for one group that can use the same pools and are in the same areas, on whichever hosts."""

    group: int
    draws: frozenset[Draw]
    site: Site


class _Option(Struct, gc=False):
    """A host, as one group sees it."""

    rank: int
    offer: Offer
    menu: Menu
    site: Site


class _Kind(Struct):
    build: Build
    rooms: Rooms
    hosts: list[dict[int, _Option]]  # each by group
    supplies: list[_Supply]  # by way
    fillings: list[Filling] | None = None
    first_helper: int = 0


def lay_out(asks: Sequence[Ask], ties: Ties, work: Work) -> Layout:
    return _Planner(asks, ties, work).run()


class _Planner:
    def __init__(self, asks: Sequence[Ask], ties: Ties, work: Work) -> None:
        self._asks, self._ties, self._work = asks, ties, work
        self._everyone = sum(ask.count for ask in asks)
        self._program = Program()
        self._is_faithful = True  # nothing was left out that a better layout could use, so the bound is a proof
        self._caps: defaultdict[int, dict[Hashable, int]] = defaultdict(dict)
        self._pools: dict[int, Provider] = {}
        self._pools_alone: dict[tuple[int, Draw], Candidate] = {}
        self._most: Counter[_Supply] = Counter()

    def run(self) -> Layout:
        options = self._options()
        kinds = self._kinds(options)
        for kind in kinds:
            self._add_supply(kind)
        columns: dict[tuple[_Supply | int, Draw], dict[int, int]] = {}
        everyone = []
        for supply, most in self._most.items():
            own = {(supply, draw): self._column(supply.group, draw) for draw in sorted(supply.draws, key=sorted)}
            for column in own.values():
                column[self._program.row(supply)] = 1
            ask = self._asks[supply.group]
            everyone.append(Arrivals(ask.workload, supply.site, min(most, ask.count), list(own.values())))
            columns.update(own.items())
        columns.update((key, self._column(*key)) for key in self._pools_alone)
        self._is_faithful &= self._ties.bind(self._program, everyone)
        helpers, counts, bound = self._program.solve(list(columns.values()), self._work)
        taken = dict(zip(columns, counts, strict=True))
        shares = [Share(key[0], candidate, taken[key]) for key, candidate in self._pools_alone.items() if taken[key]]
        for supply, places in self._places(kinds, helpers).items():
            shares += _deal(supply.group, places, {draw: taken[supply, draw] for draw in supply.draws})
        hosts = {candidate.host.id for candidate in self._pools_alone.values()}.union(options)
        return Layout(shares, bound if self._is_faithful else math.inf, len(hosts))

    def _options(self) -> dict[int, dict[int, _Option]]:
        """By host and group."""
        hosts: defaultdict[int, dict[int, _Option]] = defaultdict(dict)
        for group, ask in enumerate(self._asks):
            menus = Menus(ask.matcher, self._work)
            seen: set[Menu] = set()
            offered: Counter[Hashable] = Counter()
            for rank, offer in enumerate(ask.offers):
                menu, has_every_way = menus.of(offer)
                if menu not in seen:
                    seen.add(menu)
                    self._note_pools(group, offer, menu)
                    self._is_faithful &= has_every_way or (menu.is_complete and len(self._asks) == 1)
                caps = self._caps[offer.tree.id]
                site = self._ties.site(ask.workload, offer.tree, caps)
                if not menu.ways or caps.get(ask.workload) == 0:
                    continue
                if len(self._asks) > 1 and ask.workload not in self._ties.attracted:
                    # With as many like hosts as the batch has consumers, one is always empty, so more are no use.
                    areas = tuple(area for _, areas in site for area in areas if area != offer.tree.id)
                    likes = {(way.draws, areas) for way in menu.ways}
                    if all(offered[like] >= self._everyone for like in likes):
                        continue
                    offered.update(likes)
                hosts[offer.tree.id][group] = _Option(rank, offer, menu, site)
        return hosts

    def _note_pools(self, group: int, offer: Offer, menu: Menu) -> None:
        self._pools.update((provider.id, provider) for provider in offer.providers if provider.is_pool)
        for draw, solution in menu.pools_alone.items():
            self._pools_alone.setdefault((group, draw), Candidate(offer, solution))

    def _kinds(self, hosts: dict[int, dict[int, _Option]]) -> list[_Kind]:
        builds: dict[tuple[Entry, ...], Build] = {}
        packings: dict[Hashable, Fillings] = {}
        kinds: dict[Hashable, _Kind] = {}
        kept: Counter[Hashable] = Counter()
        for root, options in hosts.items():
            providers = {p.id: p for option in options.values() for p in option.offer.providers}
            numbers = {key: number for number, key in enumerate(providers)}
            entries = tuple(
                self._entry(group, option.menu, tuple([numbers[p.id] for p in option.offer.providers]))
                for group, option in options.items()
            )
            build = builds.get(entries) or builds.setdefault(entries, Build(entries, packings))
            rooms = build.rooms(list(providers.values()), self._caps[root])
            # A rule can make each host a kind by itself. Of hosts that are otherwise alike, keep one for each consumer.
            like = build, rooms, *(self._ties.unnamed(self._asks[n].workload, one.site) for n, one in options.items())
            kept[like] += 1
            if kept[like] > self._everyone:
                continue
            key = build, rooms, *(option.site for option in options.values())
            if key not in kinds:
                supplies = [_Supply(group, way.draws, options[group].site) for group, way in build.ways]
                kinds[key] = _Kind(build, rooms, [], supplies)
            kinds[key].hosts.append(options)
        return list(kinds.values())

    def _entry(self, group: int, menu: Menu, numbers: tuple[int, ...]) -> Entry:
        ask = self._asks[group]
        return Entry(group, menu, numbers, ask.count, ask.workload if ask.workload in self._ties.capped else None)

    def _add_supply(self, kind: _Kind) -> None:
        program, size, packing = self._program, len(kind.hosts), kind.build.fillings
        kind.fillings, is_proven = packing.best(kind.rooms, min(size * _STEPS_FOR_A_HOST, _MOST_STEPS), self._work)
        kind.first_helper = program.helpers
        self._is_faithful &= is_proven
        if kind.fillings is None:
            self._add_each_host(kind)
            return
        most: Counter[_Supply] = Counter()
        hosts = program.row(object(), size) if len(kind.fillings) > 1 else None
        for filling in kind.fillings:
            places: Counter[_Supply] = Counter()
            for supply, count in zip(kind.supplies, filling, strict=True):
                if count:
                    places[supply] += count
            most |= places
            if hosts is not None:
                program.helper({hosts: 1} | {program.row(supply): -count for supply, count in places.items()})
        for supply, count in most.items():
            self._most[supply] += size * count
            if hosts is None:
                program.rooms[program.row(supply)] += size * count

    def _add_each_host(self, kind: _Kind) -> None:
        """Where fillings are too many to list, each host has its own rows, and a column for each way."""
        program, ways = self._program, list(zip(kind.supplies, kind.build.fillings.columns, strict=True))
        for supply, column in ways:
            self._most[supply] += len(kind.hosts) * min(kind.rooms[row] // amount for row, amount in column.items())
        for _ in kind.hosts:
            rows = [program.row(object(), room) for room in kind.rooms]
            for supply, column in ways:
                program.helper({rows[row]: amount for row, amount in column.items()} | {program.row(supply): -1})

    def _column(self, group: int, draw: Draw) -> dict[int, int]:
        column = {self._program.row(group, self._asks[group].count): 1}
        for pool, name, amount in sorted(draw):
            stock = self._pools[pool].inventories[name]
            column[self._program.row((pool, name), stock.capacity - stock.used)] = amount
        return column

    def _places(self, kinds: Sequence[_Kind], helpers: list[int]) -> dict[_Supply, list[tuple[_Option, Way, int]]]:
        places = defaultdict(list)
        for kind in kinds:
            for options, filling in zip(kind.hosts, _chosen_fillings(kind, helpers), strict=False):
                for (group, way), supply, count in zip(kind.build.ways, kind.supplies, filling, strict=True):
                    if count:
                        places[supply].append((options[group], way, count))
        return places


def _chosen_fillings(kind: _Kind, helpers: list[int]) -> list[Filling]:
    start, ways = kind.first_helper, len(kind.supplies)
    if kind.fillings is None:
        return [helpers[start + host * ways : start + (host + 1) * ways] for host in range(len(kind.hosts))]
    if len(kind.fillings) == 1:
        return kind.fillings * len(kind.hosts)
    return [filling for number, filling in enumerate(kind.fillings, start) for _ in range(helpers[number])]


def _deal(group: int, places: list[tuple[_Option, Way, int]], wanted: dict[Draw, int]) -> Iterator[Share]:
    """Give the consumers the places on the best hosts."""
    draws = sorted((draw for draw in wanted if wanted[draw]), key=sorted)
    for option, way, left in sorted(places, key=lambda place: place[0].rank):
        while left and draws:
            count = min(left, wanted[draws[-1]])
            yield Share(group, Candidate(option.offer, way.solutions[draws[-1]]), count)
            left -= count
            wanted[draws[-1]] -= count
            if not wanted[draws[-1]]:
                draws.pop()
