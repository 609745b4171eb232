"""Which choices of providers are right, stated with no thought for speed."""

from collections import Counter
from itertools import product


def choosers(request):
    """(suffix, resources, required traits) for all that takes one provider. Each unsuffixed class is one."""
    unsuffixed = [("", (resource,), ()) for resource in request.unsuffixed.resources]
    return unsuffixed + [(group.suffix, group.resources, group.required) for group in request.suffixed]


def every_right_choice(host, request):
    """Tuples that hold a provider's id for each of `choosers`."""
    options = [
        [p for p in host.providers if _has(p, resources) and _holds([p], required)]
        for _, resources, required in choosers(request)
    ]
    return [tuple(p.id for p in choice) for choice in product(*options) if is_right(host, request, choice)]


def is_right(host, request, choice):
    pairs = list(zip(choosers(request), choice, strict=True))
    by_suffix = {suffix: provider for (suffix, _, _), provider in pairs if suffix}
    by_id = {provider.id: provider for provider in host.providers}

    def lineage(provider):
        return {provider.id} | (lineage(by_id[provider.parent_id]) if provider.parent_id else set())

    def share_a_subtree(listed):
        return any(all(top.id in lineage(other) for other in listed) for top in listed)

    used = {provider.id: provider.root_id for provider in choice}
    return (
        all(amount <= by_id[id_].inventories[name].room for (id_, name), amount in taken(request, used_ids(choice)))
        and all(_holds([provider], required) for (_, _, required), provider in pairs)
        and _holds([provider for (suffix, _, _), provider in pairs if not suffix], request.unsuffixed.required)
        and not (request.isolate and len({p.id for p in by_suffix.values()}) < len(by_suffix))
        and not (request.one_provider_per_tree and len(set(used.values())) < len(used))
        and all(share_a_subtree([by_suffix[suffix] for suffix in names]) for names in request.same_subtree)
    )


def used_ids(choice):
    return [provider.id for provider in choice]


def taken(request, ids):
    amounts = Counter()
    for (_, resources, _), provider_id in zip(choosers(request), ids, strict=True):
        for name, amount in resources:
            amounts[provider_id, name] += amount
    return frozenset(amounts.items())


def choice_of(solutions, providers, solution):
    """A solution as a provider for each of `choosers`."""
    pairs = list(zip(solutions.demand.bundles, solution.picks, strict=True))
    by_suffix = {suffix: pick for bundle, picks in pairs for suffix, pick in zip(bundle.suffixes, picks, strict=True)}
    picks = [picks[0] for bundle, picks in pairs if bundle.is_unsuffixed]
    picks += [by_suffix[group.suffix] for group in solutions.demand.request.suffixed]
    return [providers[pick] for pick in picks]


def _holds(providers, required):
    return all(any(any_of & provider.traits for provider in providers) for any_of in required)


def _has(provider, resources):
    return all(name in provider.inventories and provider.inventories[name].room >= n for name, n in resources)
