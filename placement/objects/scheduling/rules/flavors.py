"""Workloads from flavors: the trait that names one in a search, and the keys that its candidates then carry.

The trait is forbidden rather than required, so that the flavor also boots on OpenStack Placement.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from placement.objects.errors import BadQueryValue
from placement.objects.request import Request, union
from placement.objects.scheduling.rules import mapping_keys
from placement.objects.scheduling.rules.neighbours import Neighbours
from placement.objects.search.candidates import Candidate

TRAIT_PREFIX = "CUSTOM_BUTTERFLY_WORKLOAD_"


def workload_in(request: Request, named: str | None) -> str | None:
    """The workload whose trait the request forbids, if any. `named` is the one that the caller gave outright."""
    forbidden = union(group.forbidden for group in (request.root, *request.groups))
    traits = sorted(trait for trait in forbidden if trait.startswith(TRAIT_PREFIX))
    if not traits:
        return None
    if len(traits) > 1:
        raise BadQueryValue(f"A search is for one workload, but it forbids the traits {' and '.join(traits)}.")
    workload = traits[0].removeprefix(TRAIT_PREFIX)
    if not workload[:1].isalnum() or len(workload) > mapping_keys.LONGEST_WORKLOAD:
        raise BadQueryValue(
            f"The trait {traits[0]} names no workload. After {TRAIT_PREFIX} it needs a letter or digit, and at most "
            f"{mapping_keys.LONGEST_WORKLOAD} characters in all."
        )
    if named not in (None, workload):
        raise BadQueryValue(f"The workload is {named}, but the forbidden trait {traits[0]} names {workload}.")
    return workload


def keys_of(found: Sequence[Candidate], neighbours: Neighbours) -> list[tuple[str, ...]]:
    """Each candidate's keys. A rule of the workload with itself has its own, so nova can add a multi-create to it."""
    label = (mapping_keys.workload_key(neighbours.workload or ""),)
    if not neighbours.soft_rules:
        return [label] * len(found)
    positions = neighbours.stored.roots.searchsorted(np.fromiter((one.offer.tree.id for one in found), np.int64))
    _, is_clean, pull = neighbours.judge(rule for rule in neighbours.soft_rules if not rule.binds_one_workload)
    standing = cache(lambda *facts: (*label, mapping_keys.standing_key(*facts)))
    keys: list[tuple[str, ...]] = list(map(standing, is_clean[positions].tolist(), pull[positions].tolist()))
    for number, rule in enumerate(rule for rule in neighbours.soft_rules if rule.binds_one_workload):
        areas, key = neighbours.areas(rule), mapping_keys.peers_key(number, rule)
        which, numbers = areas.pairs(positions)
        counts, shared = neighbours.totals(rule)[numbers].tolist(), len(areas.names)
        for one, area, count in zip(which, numbers, counts, strict=True):
            keys[one] += (key % (area if area < shared else "h", count),)
    # One that takes everything from pools runs on no host.
    return [own if one.solution.on_host else label for one, own in zip(found, keys, strict=True)]
