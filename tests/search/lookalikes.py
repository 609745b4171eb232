"""Hosts that are alike or nearly so, and searches that barely fit them.

The service saves work wherever providers, subtrees or hosts are interchangeable. These cases are made to
catch it treating as alike what is not.
"""

from tests.search.generate import some
from tests.search.model import Filter, Group, Inventory, Provider, Search
from tests.support.client import SHARES

_RED = frozenset({"CUSTOM_RED"})
_NORTH = frozenset({"north"})


def providers(rng):
    """Three hosts of two nodes with two devices each, and two pools of devices. A few are odd ones out."""
    units = rng.randint(1, 3)

    def make(name, parent, resource_class):
        odd = [Inventory(units + 1), Inventory(units + 2, max_unit=2), Inventory(4, step_size=2)]
        inventory = rng.choice(odd) if rng.random() < 0.2 else Inventory(units)
        traits, aggregates = set(some(rng, _RED, 0.25)), set(some(rng, _NORTH, 0.1))
        return Provider(name, parent, {resource_class: inventory}, traits, aggregates)

    made = []
    for name in "abc":
        made.append(host := make(name, None, "DISK_GB"))
        for number in "01":
            made.append(node := make(name + number, host, "VCPU"))
            made += [make(node.name + side, node, "CUSTOM_WIDGET") for side in "xy"]
    for name in ("pool0", "pool1"):
        made.append(pool := make(name, rng.choice([None, None, made[0]]), rng.choice(["CUSTOM_WIDGET", "DISK_GB"])))
        pool.traits.add(SHARES)
        pool.aggregates |= _NORTH
    return made


def _filter(rng, names, chance):
    if rng.random() > chance:
        return Filter()
    return rng.choice([Filter(needs=frozenset({names})), Filter(forbids=names)])


def _group(rng, classes):
    resources = frozenset((name, rng.choice([1, 1, 1, 2])) for name in classes)
    return Group(resources, _filter(rng, _RED, 0.2), _filter(rng, _NORTH, 0.05))


def search(rng):
    minor = rng.choice([33, 39, 39, 101, 101])
    kinds = [_group(rng, [name]) for name in ("VCPU", "CUSTOM_WIDGET", "CUSTOM_WIDGET")]
    groups = {str(number): rng.choice(kinds) for number in range(1, rng.randint(3, 5))}
    lists = [rng.sample(list(groups), rng.randint(2, min(3, len(groups)))) for _ in range(rng.randint(0, 2))]
    extra = rng.choice(["", "_marker", None])
    if extra == "":
        groups[""] = _group(rng, rng.sample(["VCPU", "DISK_GB", "CUSTOM_WIDGET"], 2))
    elif extra and minor >= 36:
        lists.append([extra, *rng.sample(list(groups), 2)])
        groups[extra] = Group(traits=_filter(rng, _RED, 1))
    same_subtree = tuple(map(tuple, lists)) if minor >= 36 else ()
    return Search(minor, groups, rng.choice(["none", "isolate"]), same_subtree)
