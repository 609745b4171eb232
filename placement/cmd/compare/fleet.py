"""The fleet as the old service shows it, and whether a candidate is right on that fleet.

A search with `limit` may rightly keep any of its candidates, so two such answers cannot be compared for equality. This
tests each candidate by the API's rules instead. It does not use the search's own code, which is what is on trial.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec

from placement.objects.inventory import InventorySpec, Stock, fits
from placement.objects.lazy import lazy
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group, Request


@dataclass
class Provider:
    parent: str | None = None
    root: str = ""
    # Each of these is filled from the route of the same name.
    inventories: dict[str, Any] = field(default_factory=dict)
    usages: dict[str, int] = field(default_factory=dict)
    traits: list[str] = field(default_factory=list)
    aggregates: list[str] = field(default_factory=list)

    def can_give(self, resource_class: str, amount: int) -> bool:
        if resource_class not in self.inventories:
            return False
        spec = msgspec.convert(self.inventories[resource_class], InventorySpec)
        return bool(fits(Stock(spec.capacity, self.usages.get(resource_class, 0), *spec.units), amount))


class Fleet:
    def __init__(self, listing: list[Any]) -> None:
        self.providers = {
            one["uuid"]: Provider(one["parent_provider_uuid"], one["root_provider_uuid"]) for one in listing
        }

    def fault_of(self, request: Request, candidate: Any) -> str | None:
        """The first rule that the candidate breaks."""
        held = allocations_of(candidate)
        # Before 1.34 an answer does not say which provider serves which group, unless there is only one.
        mappings = candidate.get("mappings") or ({request.groups[0].suffix: held} if len(request.groups) == 1 else {})
        named = set(held).union(*mappings.values())
        if not named <= self.providers.keys():
            return "names an unknown provider"
        amounts = [(uuid, *pair) for uuid, entry in held.items() for pair in entry["resources"].items()]
        served_by = [uuid for suffix, uuids in mappings.items() if suffix for uuid in uuids]
        rules = {
            "has other amounts than were asked for": request.totals
            == sum((Counter({name: amount}) for _, name, amount in amounts), Counter[str]()),
            "takes more than a provider can give": all(self.providers[at].can_give(*take) for at, *take in amounts),
            "breaks a filter of a group": not mappings
            or all(self._serve(group, list(mappings.get(group.suffix, ()))) for group in request.groups),
            "breaks group_policy": not request.isolate or len(set(served_by)) == len(served_by),
            "breaks same_subtree": not mappings
            or all(self._have_a_top(mappings, suffixes) for suffixes in request.same_subtree),
            "is not on one host that passes the filters, with its pools": self._have_a_host(request.anchor, named),
        }
        return next((fault for fault, is_kept in rules.items() if not is_kept), None)

    def _serve(self, group: Group, uuids: list[str]) -> bool:
        chosen = [self.providers[uuid] for uuid in uuids]
        tree = group.in_tree and self.providers.get(group.in_tree, Provider()).root
        for provider in chosen:
            inherited = self.providers[provider.root].aggregates if group.spans_root else []
            is_member = _passes({*provider.aggregates, *inherited}, group.member_of, group.not_member_of)
            if not is_member or tree not in (None, provider.root):
                return False
        traits = {trait for provider in chosen for trait in provider.traits}
        return bool(chosen) and _passes(traits, group.required, group.forbidden)

    def _have_a_top(self, mappings: Any, suffixes: frozenset[str]) -> bool:
        """Whether one of these groups' providers is above, or the same as, all the others."""
        uuids = {uuid for suffix in suffixes for uuid in mappings.get(suffix, ())}
        return bool(uuids.intersection(*map(self._lineage, uuids)))

    def _lineage(self, uuid: str | None) -> list[str]:
        return [uuid, *self._lineage(self.providers[uuid].parent)] if uuid else []

    def _have_a_host(self, filters: Group, uuids: set[str]) -> bool:
        chosen = [self.providers[uuid] for uuid in uuids]
        roots = {provider.root for provider in chosen if POOL_TRAIT not in provider.traits}
        for root in roots or self._aggregates_by_tree:  # a candidate of pools alone may belong to any host
            host, links = self.providers[root], self._aggregates_by_tree[root]
            if (
                _passes(set(host.traits), filters.required, filters.forbidden)
                and filters.not_member_of.isdisjoint(host.aggregates)
                and all(p.root == root or (POOL_TRAIT in p.traits and links & set(p.aggregates)) for p in chosen)
            ):
                return True
        return False

    @lazy
    def _aggregates_by_tree(self) -> dict[str, set[str]]:
        trees: dict[str, set[str]] = defaultdict(set)
        for provider in self.providers.values():
            trees[provider.root].update(provider.aggregates)
        return trees


def allocations_of(candidate: Any) -> Any:
    """By provider. Before microversion 1.12 an answer has them in a list."""
    held = candidate["allocations"]
    return {entry["resource_provider"]["uuid"]: entry for entry in held} if isinstance(held, list) else held


def _passes(names: set[str], required: tuple[frozenset[str], ...], forbidden: frozenset[str]) -> bool:
    return all(names & any_of for any_of in required) and not names & forbidden
