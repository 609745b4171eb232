"""Whether two answers are the same, differ on purpose, or differ for no known reason."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from placement.api.filters import LIMIT, REQUEST_PARAMETERS, parse_request
from placement.api.parameters import Arguments
from placement.api.versions import VERSIONS
from placement.cmd.compare.deliberate import reason_for
from placement.cmd.compare.exchange import NO_ANSWER, Exchange, canonical
from placement.cmd.compare.fleet import Fleet, allocations_of


class Difference(NamedTuple):
    what: str
    reason: str | None = None  # if it is deliberate


def judge(seen: Exchange, fleet: Fleet, most_candidates: int) -> Difference | None:
    old, new = seen.old, seen.new
    if seen.is_answered_search:
        return _judge_search(seen, fleet, most_candidates)
    if (old.status, old.error.get("code")) != (new.status, new.error.get("code")) or not NO_ANSWER < new.status < 500:
        return Difference(f"old: {old}; new: {new}", reason_for(seen))
    what = next(_changes(old.json, new.json), None) if old.status < 400 else None
    return Difference(what, reason_for(seen)) if what else None


def _judge_search(seen: Exchange, fleet: Fleet, most_candidates: int) -> Difference | None:
    old, new = seen.old, seen.new
    arguments = Arguments(seen.read.target.partition("?")[2], (*REQUEST_PARAMETERS, LIMIT), VERSIONS[seen.read.minor])
    request, count = parse_request(arguments), len(new.json["allocation_requests"])
    for text in sorted(new.candidates.keys() - old.candidates.keys()):
        if fault := fleet.fault_of(request, new.candidates[text]):
            return Difference(f"a new candidate {fault}: {text}")
    if count > len(new.candidates):
        return Difference("the new answer repeats a candidate")
    is_full = count == min(arguments.number("limit") or most_candidates, most_candidates)
    # No deliberate difference loses a right candidate. Only one that says who serves each group can be judged.
    for text in () if is_full else sorted(old.candidates.keys() - new.candidates.keys()):
        lost = old.candidates[text]
        if ("mappings" in lost or len(request.groups) == 1) and not fleet.fault_of(request, lost):
            return Difference(f"new has {count:,} candidates, and lacks a right one: {text}")

    old_summaries, new_summaries = old.json["provider_summaries"], new.json["provider_summaries"]
    if unlisted := {uuid for one in new.candidates.values() for uuid in allocations_of(one)} - new_summaries.keys():
        return Difference(f"the new provider_summaries lack {min(unlisted)}")
    is_same_set = old.candidates.keys() == new.candidates.keys() and count == len(old.json["allocation_requests"])
    compared = sorted(old_summaries | new_summaries if is_same_set else old_summaries.keys() & new_summaries.keys())
    before, after = ({uuid: side[uuid] for uuid in compared if uuid in side} for side in (old_summaries, new_summaries))
    rounded = _round_up_capacities(before, after)
    if what := next(_changes(before, after, "provider_summaries"), None):
        return Difference(what)
    if is_same_set:
        return Difference(rounded, "Capacity") if rounded else None

    shared = len(old.candidates.keys() & new.candidates.keys())
    what = f"old has {len(old.json['allocation_requests']):,} candidates, new has {count:,}, and both have {shared:,}"
    return Difference(what, "Order and number" if is_full and count <= len(old.candidates) else reason_for(seen))


def _round_up_capacities(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    """Raise each old capacity that is one short, as binary arithmetic leaves some, and describe one of them."""
    example = None
    for uuid in old.keys() & new.keys():
        for name, stock in old[uuid]["resources"].items():
            if new[uuid]["resources"].get(name, {}).get("capacity") == stock["capacity"] + 1:
                stock["capacity"] += 1
                example = f"the capacity of {name} on {uuid} is {stock['capacity']}, not {stock['capacity'] - 1}"
    return example


def _changes(old: Any, new: Any, where: str = "") -> Iterator[str]:
    """Links are left out, since they begin with the prefix under which each service is mounted."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted((old.keys() | new.keys()) - {"links"}):
            yield from _changes(old.get(key, "absent"), new.get(key, "absent"), f"{where}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _changes(_by_identity(old), _by_identity(new), where)
        if len(old) != len(new):
            yield f"{where}: old has {len(old):,}, new has {len(new):,}"
    elif old != new:
        yield f"{where}: old {canonical(old)[:200]}, new {canonical(new)[:200]}"


def _by_identity(items: list[Any]) -> dict[str, Any]:
    """The API promises no order, so a list's items are paired by their UUIDs or names."""
    named = (item if isinstance(item, dict) else {"name": item} for item in items)
    return {str(one.get("uuid", one.get("name", 0))): item for one, item in zip(named, items, strict=True)}
