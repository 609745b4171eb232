"""The consumers that a write leaves, and how their workloads follow them through moves.

To move a server, nova hands its allocations to a new migration consumer, and then claims a new host for the server.
The migration *stands in* for the server on the old host, until it is released or hands the allocations back.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import UNSET, Struct
from msgspec.structs import replace

from placement.objects.claims import Claim, Consumer, InventoryKey, Membership, Owner

_MIGRATION = "MIGRATION"


class ConsumerFilter(Struct, frozen=True, kw_only=True):
    """Which consumers to list."""

    project_id: str | None
    user_id: str | None
    consumer_type: str | None
    workload: str | None
    in_tree: str | None
    older_than: int | None  # seconds
    unchanged_for: int | None


class Outcome(NamedTuple):
    consumers: list[Consumer]
    kept: dict[str, Membership]  # of those that now hold nothing


def outcome_of(
    claims: Sequence[Claim], known: Mapping[str, Consumer], kept: Mapping[str, Membership], host_of: Mapping[str, int]
) -> Outcome:
    """`known` has the claims' consumers that hold something and their stand-ins, and `kept` those that hold nothing."""
    moving = {consumer.stands_in_for for consumer in known.values()}
    left = {}
    for claim in claims:
        if not claim.amounts and (had := membership_in(claim.consumer, known, kept)) is not None:
            left[claim.consumer] = _as_stated(claim, had)
    emptied = [known[uuid] for uuid in left if uuid in known]
    handed_back = {one.stands_in_for: one for one in emptied}
    givers = dict(_handovers(claims, emptied, {*known, *kept, *moving})) if emptied else {}
    after = []
    for claim in claims:
        if not claim.amounts:
            continue
        old, giver = known.get(claim.consumer), givers.get(claim.consumer)
        had = left[giver] if giver else membership_in(claim.consumer, known, kept) or Membership()
        if (stand_in := handed_back.get(claim.consumer)) and stand_in.amounts == claim.amounts:
            had = _reverted(had, stand_in.membership)
        new = _written(claim, old, _as_stated(claim, _as_echoed(claim, had, is_new=not (old or giver))))
        new.stands_in_for = giver
        if old:
            _follow_move(claim, old, new, host_of)
        after.append(new)
    # Nothing is kept for a stand-in, whose workload was its server's. A server that is between hosts is kept even
    # with no workload, so that it can be given one meanwhile.
    moving.update(givers.values())
    stand_ins = {one.uuid for one in emptied if one.stands_in_for}
    return Outcome(after, {u: had for u, had in left.items() if u in moving or (had and u not in stand_ins)})


def membership_in(uuid: str, known: Mapping[str, Consumer], kept: Mapping[str, Membership]) -> Membership | None:
    return known[uuid].membership if uuid in known else kept.get(uuid)


def _handovers(claims: Sequence[Claim], emptied: list[Consumer], seen: set[str | None]) -> Iterator[tuple[str, str]]:
    """Each consumer never seen before that takes just what another of its owner gives up, and that other."""
    claiming = {claim.consumer for claim in claims if claim.amounts}
    offered: defaultdict[tuple[Owner, frozenset[tuple[InventoryKey, int]]], deque[str]] = defaultdict(deque)
    for giver in emptied:
        if giver.stands_in_for not in claiming:
            offered[giver.owner, frozenset(giver.amounts.items())].append(giver.uuid)
    for claim in claims:
        could_be_one = claim.consumer not in seen and not _stands_alone(claim)
        if could_be_one and (alike := offered.get((claim.owner, frozenset(claim.amounts.items())))):
            yield claim.consumer, alike.popleft()


def _stands_alone(claim: Claim) -> bool:
    """A claim that states a workload or group is for no stand-in, unless its type is MIGRATION."""
    return (claim.workload is None or claim.names_a_membership) and claim.consumer_type != _MIGRATION


def _reverted(present: Membership, former: Membership) -> Membership:
    """A revert brings back the old flavor. It undoes nothing that was done by hand in the meantime."""
    if present.is_by_hand or former.is_by_hand:
        return present
    return replace(present, workload=former.workload, from_flavor=former.from_flavor)


def _as_echoed(claim: Claim, had: Membership, is_new: bool) -> Membership:
    if claim.group:
        had = replace(had, server_group=claim.group.name)
    # A resize claims afresh, so a fresh claim with no workload key has a flavor that names none. A mere rewrite of
    # allocations says nothing about the flavor.
    if claim.echo and not had.is_by_hand and (claim.echo.workload or (is_new and had.workload)):
        return replace(had, workload=claim.echo.workload, from_flavor=bool(claim.echo.workload))
    return had


def _as_stated(claim: Claim, had: Membership) -> Membership:
    """Stating the workload that it has already changes nothing, so that a client can send back what it read."""
    if claim.workload is UNSET or claim.workload == had.workload:
        return had
    return replace(had, workload=claim.workload, from_flavor=False)


def _written(claim: Claim, old: Consumer | None, membership: Membership) -> Consumer:
    generation, kind = (old.generation, old.consumer_type) if old else (0, None)
    if claim.consumer_type is not UNSET:
        kind = claim.consumer_type
    return Consumer(claim.consumer, generation + 1, claim.owner, kind, claim.amounts, membership)


def _follow_move(claim: Claim, old: Consumer, new: Consumer, host_of: Mapping[str, int]) -> None:
    were, are = old.hosts(host_of), new.hosts(host_of)
    # nova never changes a migration's host, owner or workload, so a write that does ends the stand-in.
    if were == are and old.owner == new.owner and not _stands_alone(claim):
        new.stands_in_for = old.stands_in_for
    if were and were < are and len(are - were) == 1:  # an evacuation holds both hosts under one consumer
        (new.moving_to,) = are - were
    elif were == are:
        new.moving_to = old.moving_to
