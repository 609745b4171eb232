"""Reading what a workload's rules need: where their partners run, and the areas of their scopes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import sqlalchemy as sa
from more_itertools import map_reduce
from numpy.typing import NDArray

from placement.db.bulk import KEYS, rows_for
from placement.db.records import affinity, residents, scopes
from placement.db.search.columns import Stale, among
from placement.db.search.fleet import Fleet
from placement.db.tables import consumers
from placement.objects.arrays import Ints
from placement.objects.claims import Consumer
from placement.objects.scheduling.rules.affinity import Resident
from placement.objects.scheduling.rules.areas import Areas
from placement.objects.scheduling.rules.neighbours import Move, StoredNeighbours

# With more partners than this, columns would be large and mostly empty, so their consumers are read afresh.
_MOST_PARTNERS_KEPT = 32
_MOVES = ""  # among the partners' counts, that of the consumers which are on the old host of a move
_NOWHERE = np.zeros(0, np.int64), np.zeros(0, np.int64)
_AREAS = np.dtype([("first", np.int64), ("has_others", bool), ("others", object)])

_Counts = dict[str, Callable[[], Ints]]


def neighbours_of(
    fleet: Fleet, workload: str | None, leaving: Collection[Consumer] = (), may_be_a_move: bool = False
) -> StoredNeighbours:
    """Consumers that are `leaving` do not count.

    nova's search for a move looks like any other. With `may_be_a_move`, it may be for any server that awaits a host.
    """
    rules = affinity.rules_binding(fleet.connection, [workload]) if workload else []
    if not (workload and rules):
        return StoredNeighbours(fleet.roots, workload)
    partners = {rule.partner_of(workload) for rule in rules}
    if may_be_a_move and any(rule.is_hard for rule in rules):
        partners.add(workload)  # to find its moves
    counts = _counts(fleet, sorted(partners))
    gone = residents.WORKLOADS.of_consumers(fleet.connection, [consumer.uuid for consumer in leaving])
    moves: dict[str, list[Move]] = {}
    already_on = _positions(fleet, (resident for resident in gone if resident.label == workload))
    if _MOVES in counts:
        moves = _moves(fleet, fleet.roots[counts.pop(_MOVES)() > 0], {one.consumer for one in gone}, may_be_a_move)
        already_on += [host for move in moves.get(workload, ()) if move.may_be_asking for host in move.old_hosts]
    for partner, own in map_reduce(gone, lambda one: None if one.is_on_old_host else one.label).items():
        if partner in counts:
            _take_out(counts, partner, Counter(_positions(fleet, own)))
    areas = {name: _areas(fleet, name) for name in {rule.scope for rule in rules if rule.scope}}
    return StoredNeighbours(fleet.roots, workload, rules, counts, moves, areas, already_on)


def _counts(fleet: Fleet, partners: Sequence[str]) -> _Counts:
    if len(partners) > _MOST_PARTNERS_KEPT:
        found = _read(partners, fleet.everything)
        return {name: partial(_spread_out, len(fleet.roots), *some) for name, some in found.items()}
    names = [_MOVES, *partners]

    def read(stale: Stale) -> Ints:
        found = _read(partners, stale)
        return np.array([_spread_out(len(stale.roots), *found.get(name, _NOWHERE)) for name in names])

    column = fleet.column(("residents", *partners), read)
    return {name: counts.view for name, counts in zip(names, column, strict=True) if counts.any()}


def _read(partners: Sequence[str], stale: Stale) -> dict[str, tuple[Ints, Ints]]:
    """For each partner: the places of its hosts among the stale roots, and how many it has on each."""
    named = {} if stale.is_all else {"ids": stale.roots.tolist()}
    rows = rows_for(stale.connection, _counting(stale.is_all), partners, **named)
    found = map_reduce(rows, lambda row: _MOVES if row[1] else row[0], lambda row: row[2:], np.array)
    return {name: (stale.places_of(pairs[:, 0]), pairs[:, 1]) for name, pairs in found.items()}


@lru_cache(maxsize=2)
def _counting(is_all: bool) -> sa.Executable:
    facts = consumers.c.workload, residents.IS_ON_OLD_HOST.label("is_old"), residents.HOST, consumers.c.uuid
    each = residents.select(*facts).where(consumers.c.workload.in_(KEYS), among(residents.HOST, is_all))
    grouping = each.distinct().subquery().c["workload", "is_old", "root_id"]
    return sa.select(*grouping, sa.func.count()).group_by(*grouping)


def _spread_out(size: int, places: Ints, numbers: Ints) -> Ints:
    counts = np.zeros(size, np.int64)
    counts[places] = numbers
    return counts


def _take_out(counts: _Counts, partner: str, gone: Counter[int]) -> None:
    stored = counts[partner]

    def left() -> Ints:
        some = stored().copy()
        some[list(gone)] -= list(gone.values())
        return some

    counts[partner] = left
    if not left().any():
        del counts[partner]


def _moves(fleet: Fleet, old_hosts: Ints, ignoring: Collection[str], may_be_a_move: bool) -> dict[str, list[Move]]:
    """Read afresh: whether a server has landed is a fact about another tree than its old host's."""
    old = residents.WORKLOADS.on_hosts(fleet.connection, old_hosts.tolist())
    old = [one for one in old if one.is_on_old_host and one.consumer not in ignoring]
    new = residents.WORKLOADS.of_consumers(fleet.connection, {one.server for one in old}.difference(ignoring))
    landed = map_reduce(new, lambda one: None if one.is_on_old_host else (one.label, one.server))
    moves: dict[str, list[Move]] = {}
    for (workload, server), own in map_reduce(old, lambda one: (one.label, one.server)).items():
        hosts, has_landed = _positions(fleet, landed.get((workload, server), ())), own[0].is_leaving
        move = Move(_positions(fleet, own), hosts, has_landed, may_be_a_move and not has_landed)
        moves.setdefault(workload, []).append(move)
    return moves


def _positions(fleet: Fleet, some: Iterable[Resident]) -> list[int]:
    positions: list[int] = fleet.positions_of(resident.host for resident in some).tolist()
    return positions


def _areas(fleet: Fleet, scope: str) -> Areas:
    revision = scopes.revision_of(fleet.connection, scope)
    names = fleet.value(f"scope {scope}", partial(scopes.read, fleet.connection, scope), revision)

    def read(stale: Stale) -> NDArray[Any]:
        numbers = Areas(names).numbers
        found = scopes.aggregates_of(stale.connection, scope, None if stale.is_all else stale.roots.tolist())
        column = np.full(len(stale.roots), np.array((-1, False, None), _AREAS))
        rows = [
            (numbers[first], bool(more), [numbers[name] for name in more] or None) for first, *more in found.values()
        ]
        column[stale.places_of(np.array(list(found), np.int64))] = np.array(rows, _AREAS)
        return column

    column = fleet.column(("areas", scope), read, follows_use=False, context=revision)
    shared = np.flatnonzero(column["has_others"])
    return Areas(names, column["first"], dict(zip(shared.tolist(), column["others"][shared], strict=True)))
