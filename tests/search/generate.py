"""Random providers and searches. Searches are mostly modelled on providers that exist, so many succeed."""

from dataclasses import replace

from tests.search import rules
from tests.search.model import Filter, Group, Inventory, Provider, Search
from tests.support.client import SHARES

CLASSES = ["VCPU", "MEMORY_MB", "DISK_GB", "CUSTOM_WIDGET"]
TRAITS = ["HW_CPU_X86_AVX", "STORAGE_DISK_SSD", "CUSTOM_RED", "CUSTOM_BLUE"]
AGGREGATES = ["north", "south", "east", "west"]
# The versions at which answers or the query language change, with more of the newest two.
MINORS = [10, 12, 17, 22, 24, 25, 27, 28, 29, 32, 33, 34, 35, 36, *[39] * 8, *[101] * 10]


def some(rng, names, chance):
    return [name for name in names if rng.random() < chance]


def inventory(rng):
    if rng.random() < 0.65:
        return Inventory(rng.choice([1, 2, 2, 4, 4, 8]))
    return Inventory(
        total=rng.randint(4, 10),
        reserved=rng.choice([0, 0, 1, 3]),
        allocation_ratio=rng.choice([0.5, 1.0, 1.15, 2.0]),
        min_unit=rng.choice([1, 1, 2]),
        max_unit=rng.choice([2, 3, 4, 100]),
        step_size=rng.choice([1, 1, 2]),
    )


def inventories(rng, classes=CLASSES):
    return {name: inventory(rng) for name in some(rng, classes, 0.45)}


def traits(rng):
    return {*some(rng, TRAITS, 0.35), *some(rng, [SHARES], 0.18)}


def aggregates(rng):
    return set(some(rng, AGGREGATES, 0.25))


def provider(rng, name, fleet, classes=CLASSES):
    """A new root, a child, or a sibling's twin: the search treats interchangeable providers specially."""
    small_trees = [p for p in fleet.providers if len(fleet.tree(p)) < 6]
    if not small_trees or rng.random() < 0.3:
        return Provider(name, None, inventories(rng, classes), traits(rng), aggregates(rng))
    other = rng.choice(small_trees)
    if other.parent and rng.random() < 0.4:
        return replace(other, name=name)
    return Provider(name, other, inventories(rng, classes), traits(rng), aggregates(rng))


def _filter(rng, names, held, *, needs, forbids, any_of, several=True):
    """A filter that usually passes on `held`. The flags say what the microversion can express."""
    if rng.random() < 0.15:
        held = set(some(rng, names, 0.5))
    wanted = some(rng, [name for name in names if name in held], 0.25 * needs)[: 2 if several else 1]
    sets = [{name, rng.choice(names)} if any_of and rng.random() < 0.4 else {name} for name in wanted]
    unwanted = some(rng, [name for name in names if name not in held.union(*sets)], 0.08 * forbids)
    return Filter(frozenset(map(frozenset, sets)), frozenset(unwanted))


def group(rng, fleet, minor, models, resourceless=False):
    """A group that `models`, a list of providers, are likely to meet between them."""
    offered = sorted({name for model in models for name in model.inventories}) or ["VCPU"]
    names = [] if resourceless else rng.sample(offered, min(len(offered), rng.choice([1, 1, 2, len(models)])))
    held = set().union(*(model.traits for model in models))
    joined = set.intersection(*(model.aggregates | model.root.aggregates for model in models))
    return Group(
        frozenset((name, rng.choice([1, 1, 1, 2, 2, 3])) for name in names),
        _filter(rng, [*TRAITS, SHARES], held, needs=minor >= 17, forbids=minor >= 22, any_of=minor >= 39),
        _filter(rng, AGGREGATES, joined, needs=minor >= 21, forbids=minor >= 32, any_of=True, several=minor >= 24),
        rng.choice([*models, rng.choice(fleet.providers)]) if minor >= 31 and rng.random() < 0.12 else None,
    )


def _suffixed_groups(rng, fleet, minor, models, count):
    groups = {}
    for number in range(1, count + 1):
        suffix = rng.choice([str(number), f"_port-{number}"]) if minor >= 33 else str(number)
        if groups and rng.random() < 0.4:
            groups[suffix] = rng.choice(list(groups.values()))
        elif groups and minor >= 36 and rng.random() < 0.4:
            model = rng.choice(rng.choice(models).lineage)
            marker = group(rng, fleet, minor, [model], resourceless=True)
            groups[suffix] = marker if marker != Group() else Group(in_tree=model)
        else:
            groups[suffix] = group(rng, fleet, minor, [rng.choice(models)])
    return groups


def _same_subtree(rng, groups):
    suffixes = list(groups)
    lists = [rng.sample(suffixes, rng.randint(2, len(suffixes))) for _ in some(rng, suffixes[1:], 0.25)]
    for suffix in suffixes:  # a group with no resources must be listed
        if not groups[suffix].resources and not any(suffix in listed for listed in lists):
            lists.append([suffix, rng.choice([other for other in suffixes if other != suffix])])
    return tuple(map(tuple, lists))


def _root_traits(rng, root, minor):
    chosen = _filter(rng, TRAITS, root.traits, needs=True, forbids=True, any_of=minor >= 101)
    return chosen if len(chosen.as_traits()) == 1 else Filter()  # root_required is not repeatable


def search(rng, fleet, minor=None):
    minor = minor or rng.choice(MINORS)
    root = rng.choice(fleet.providers).root
    models = [p for p in rules.reach(fleet, root) if p.inventories] or [root]
    count = rng.choice([0, 1, 2, 2, 2, 3, 3, 4]) if minor >= 25 else 0
    groups = _suffixed_groups(rng, fleet, minor, models, count)
    same_subtree = _same_subtree(rng, groups) if minor >= 36 else ()
    if count == 0 or (count < 4 and rng.random() < 0.5):
        groups[""] = group(rng, fleet, minor, rng.choices(models, k=rng.randint(1, 3 if count < 2 else 2)))
    policies = ["none", "none", "isolate", *([None] if minor >= 101 or count < 2 else [])]
    return Search(
        minor,
        groups,
        rng.choice(policies) if count else None,
        same_subtree,
        _root_traits(rng, root, minor) if minor >= 35 and rng.random() < 0.5 else Filter(),
        rng.choice(list(fleet.claims)) if minor >= 101 and fleet.claims and rng.random() < 0.2 else None,
    )


def listing_filters(rng, fleet, minor):
    """The filters of a GET /resource_providers."""
    first = rng.choice(fleet.providers)
    models = [first, *some(rng, rules.reach(fleet, first.root), 0.2)]
    return group(rng, fleet, minor, models, resourceless=rng.random() < 0.35)
