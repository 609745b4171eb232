"""Which answers are right, stated by brute force: try every choice, and keep those that break no rule.

This shares no code with the service, and is written to be read, not to be fast.
"""

from collections import Counter
from itertools import product

from tests.search.model import Candidate, Search


def candidates_by_anchor(fleet, search):
    """{root: its candidates} for each root that has any. Two roots may have a candidate in common."""
    fleet = fleet.without(search.replacing)
    found = {root: set(_candidates(fleet, search, root)) for root in fleet.roots if _anchors(search, root)}
    return {root: candidates for root, candidates in found.items() if candidates}


def _anchors(search, root):
    forbidden = search.groups[""].aggregates.forbids if "" in search.groups else set()
    return search.root_traits.passes(root.traits) and not root.aggregates & forbidden


def reach(fleet, root):
    """A root's own tree, and each pool that has an aggregate in common with some provider of that tree."""
    aggregates = set().union(*(provider.aggregates for provider in fleet.tree(root)))
    return [p for p in fleet.providers if p.root is root or (p.is_pool and p.aggregates & aggregates)]


def fits(fleet, provider, resource_class, amount):
    inventory = provider.inventories.get(resource_class)
    return (
        inventory is not None
        and fleet.used(provider, resource_class) + amount <= inventory.capacity
        and inventory.min_unit <= amount <= inventory.max_unit
        and amount % inventory.step_size == 0
    )


def _serves(fleet, provider, group, resources, inherits_aggregates):
    aggregates = provider.aggregates | (provider.root.aggregates if inherits_aggregates else set())
    return (
        all(fits(fleet, provider, name, amount) for name, amount in resources)
        and group.aggregates.passes(aggregates)
        and (group.in_tree is None or group.in_tree.root is provider.root)
    )


def _serves_alone(fleet, provider, group, minor):
    return group.traits.passes(provider.traits) and _serves(
        fleet, provider, group, group.resources, inherits_aggregates=minor >= 101
    )


def _ways_to_meet(fleet, search, suffix, providers):
    """Each way is a list of (suffix, provider, the resources that it gives)."""
    group = search.groups[suffix]
    if suffix:
        return [[(suffix, p, group.resources)] for p in providers if _serves_alone(fleet, p, group, search.minor)]
    per_class = [
        [("", p, [wanted]) for p in providers if _serves(fleet, p, group, [wanted], inherits_aggregates=True)]
        for wanted in group.resources
    ]
    return [way for way in product(*per_class) if group.traits.passes(set().union(*(p.traits for _, p, _ in way)))]


def _candidates(fleet, search, root):
    providers = reach(fleet, root)
    for ways in product(*(_ways_to_meet(fleet, search, suffix, providers) for suffix in search.groups)):
        picks = [pick for way in ways for pick in way]
        amounts = Counter()
        for _, provider, resources in picks:
            amounts.update({(provider, name): amount for name, amount in resources})
        if _go_together(fleet, search, amounts, {suffix: provider for suffix, provider, _ in picks if suffix}):
            yield Candidate(frozenset(amounts.items()), frozenset(pick[:2] for pick in picks))


def _go_together(fleet, search, amounts, chosen):
    """`chosen` is the provider of each suffixed group."""
    isolate = (search.group_policy or "isolate") == "isolate"
    givers = {provider for provider, _ in amounts}
    return (
        (not isolate or len(set(chosen.values())) == len(chosen))
        and all(_one_is_above_all([chosen[suffix] for suffix in listed]) for listed in search.same_subtree)
        and (search.minor >= 29 or len({provider.root for provider in givers}) == len(givers))
        and all(fits(fleet, provider, name, amount) for (provider, name), amount in amounts.items())
    )


def _one_is_above_all(providers):
    return any(all(top in provider.lineage for provider in providers) for top in providers)


def identity(search, candidate):
    """What makes two candidates the same one. An answer holds each identity once."""
    if search.minor < 34:
        return candidate.amounts
    return candidate if search.minor < 101 else ignoring_rearrangement(search, candidate)


def ignoring_rearrangement(search, candidate):
    """A value that stays the same when identical groups swap providers."""

    def kind(suffix):
        return bool(suffix), search.groups[suffix], tuple(suffix in listed for listed in search.same_subtree)

    served = Counter((kind(suffix), provider) for suffix, provider in candidate.mappings)
    return candidate.amounts, frozenset(served.items())


def summaries(fleet, search, candidates):
    """The `provider_summaries` that go with these candidates."""
    named = {provider for candidate in candidates for provider in candidate.providers}
    if search.minor >= 29:
        named = {member for provider in named for member in fleet.tree(provider)}
    return {provider.uuid: _summary(fleet, search, provider) for provider in named}


def _summary(fleet, search, provider):
    asked = {name for group in search.groups.values() for name, _ in group.resources}
    resources = {
        name: {"capacity": inventory.capacity, "used": fleet.used(provider, name)}
        for name, inventory in provider.inventories.items()
        if search.minor >= 27 or name in asked
    }
    summary = {"resources": resources}
    if search.minor >= 17:
        summary["traits"] = sorted(provider.traits)
    if search.minor >= 29:
        summary["parent_provider_uuid"] = provider.parent and provider.parent.uuid
        summary["root_provider_uuid"] = provider.root.uuid
    return summary


def listed_providers(fleet, group, minor):
    """What GET /resource_providers lists for the filters of `group`."""
    listed = {provider for provider in fleet.providers if _serves_alone(fleet, provider, group, minor)}
    if minor >= 101 and group.resources:
        listed |= {root for root in candidates_by_anchor(fleet, Search(minor, {"": group})) if not root.is_pool}
    return listed
