"""The shapes of search that upstream answers wrongly. tests/search checks our answers to them by brute force."""

import re

from tests.differential.compare import canonical
from tests.differential.fleet import POOL_TRAIT


def _groups(call):
    """{suffix: {parameter: [value]}}"""
    groups = {}
    for key, value in call.query:
        if found := re.fullmatch("(resources|required|member_of|in_tree)(.*)", key):
            groups.setdefault(found[2], {}).setdefault(found[1], []).append(value)
    return groups


def _classes(group):
    return {item.partition(":")[0] for value in group.get("resources", []) for item in value.split(",")}


def _candidates(answer):
    return {canonical(candidate) for candidate in answer.json["allocation_requests"]}


def _both_answer(seen):
    return seen.call.path == "/allocation_candidates" and seen.ours.status == seen.theirs.status == 200


def _upstream_misses_some(seen):
    if not _both_answer(seen):
        return False
    ours, theirs = _candidates(seen.ours), _candidates(seen.theirs)
    return len(ours) > len(theirs) if seen.call.values("limit") else ours > theirs


def _upstream_has_others(seen):
    return not seen.call.values("limit") and _candidates(seen.ours) != _candidates(seen.theirs)


def _is_repetitive(seen):
    return len(_candidates(seen.theirs)) < len(seen.theirs.json["allocation_requests"])


def _uses_a_pool(seen):
    summaries = seen.ours.json["provider_summaries"].values()
    return any(POOL_TRAIT in summary.get("traits", [POOL_TRAIT]) for summary in summaries)


def _wrong_sums(seen):
    groups = _groups(seen.call)
    plain = _classes(groups.pop("", {}))
    return _both_answer(seen) and any(plain & _classes(group) for group in groups.values())


def _pools(seen):
    if (seen.call.path, seen.ours.status, seen.theirs.status) == ("/allocation_candidates", 200, 500):
        return seen.theirs.detail.split()[-1].isdecimal()  # a child pool, whose id is all that upstream says
    return _upstream_misses_some(seen) and _uses_a_pool(seen) and len(_groups(seen.call)) > 1


def _two_memberships(seen):
    return _upstream_misses_some(seen) and len(_groups(seen.call).get("", {}).get("member_of", [])) > 1


def _resourceless(seen):
    return _upstream_misses_some(seen) and any(not _classes(group) for group in _groups(seen.call).values())


def _duplicates(seen):
    return _both_answer(seen) and seen.call.minor < 34 and _is_repetitive(seen) and not _upstream_has_others(seen)


FAULTS = {
    "Duplicate candidates": _duplicates,
    "A class in two groups": _wrong_sums,
    "Pools": _pools,
    "Aggregates of a root and its child": _two_memberships,
    "Groups without resources": _resourceless,
}
