"""A request taken apart into a funnel: each stage is the request so far, with one more filter."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from placement.objects.request import Group, Request
from placement.objects.scheduling.rules.affinity import Rule
from placement.objects.search.demand import Demand, essence


class Stage(Struct, frozen=True):
    kind: str  # one of a few, fit for a metric's label
    filter: str  # as the caller would write it
    failing: str  # what is so of the trees that it removes, from a plural verb on
    request: Request
    # For a filter, the request of that filter alone. Without it, the stage tests groups in combination.
    alone: Request | None = None
    rules: tuple[Rule, ...] = ()


class _Filter(NamedTuple):
    kind: str
    text: str
    failing: str
    # What it adds to a Group.
    field: str
    value: object


def stages_of(request: Request, workload: str | None, hard_rules: Sequence[Rule]) -> list[Stage]:
    stages = []
    for step, so_far, alone in _narrowing(request.root, "root_required"):
        stages.append(Stage("root_" + step.kind, step.text, step.failing, Request(root=so_far), Request(root=alone)))
    earlier: tuple[Group, ...] = ()
    for group in request.groups:
        is_repeat = group.suffix and any(g.suffix and essence(g) == essence(group) for g in earlier)
        where = f" for group {group.suffix}" if group.suffix else ""
        for step, so_far, alone in _narrowing(group, f"required{group.suffix}"):
            partial = Request(earlier if is_repeat else (*earlier, so_far), request.root)
            stages.append(Stage(step.kind, step.text, step.failing + where, partial, Request((alone,))))
        earlier = earlier if is_repeat else (*earlier, group)
    return [*stages, *_combinations(request, workload or "", hard_rules)]


def _narrowing(group: Group, trait_key: str) -> Iterator[tuple[_Filter, Group, Group]]:
    """Each filter, the group with all filters up to that one, and the group with that one alone."""
    blank = so_far = Group(group.suffix, spans_root=group.spans_root)
    for step in _filters(group, trait_key):
        grown = getattr(so_far, step.field) + step.value if isinstance(step.value, tuple) else step.value
        so_far = replace(so_far, **{step.field: grown})
        yield step, so_far, replace(blank, **{step.field: step.value})


def loosenings(group: Group) -> Iterator[tuple[str, Group]]:
    """Each filter as the caller would write it, and the group without it."""
    for step in _filters(group, f"required{group.suffix}"):
        rest: object = getattr(Group(), step.field)
        if isinstance(step.value, tuple):
            rest = tuple(item for item in getattr(group, step.field) if item not in step.value)
        yield step.text, replace(group, **{step.field: rest})


def _filters(group: Group, trait_key: str) -> Iterator[_Filter]:
    """Amounts come last, so that the nearest miss is looked for among providers that would otherwise do."""
    suffix = group.suffix
    if uuid := group.in_tree:
        yield _Filter("in_tree", f"in_tree{suffix}={uuid}", f"are not the tree of {uuid}", "in_tree", uuid)
    for any_of in group.member_of:
        text = f"member_of{suffix}={_any_of(any_of)}"
        yield _Filter("member_of", text, f"are not in aggregate {_either(any_of)}", "member_of", (any_of,))
    if names := group.not_member_of:
        text = f"member_of{suffix}=!{_any_of(names)}"
        yield _Filter("member_of", text, f"are in aggregate {_either(names)}", "not_member_of", names)
    for any_of in group.required:
        yield _Filter("required", f"{trait_key}={_any_of(any_of)}", f"lack {_either(any_of)}", "required", (any_of,))
    if names := group.forbidden:
        text = f"{trait_key}={','.join(f'!{name}' for name in sorted(names))}"
        yield _Filter("required", text, f"have {_either(names)}", "forbidden", names)
    for name, amount in group.resources:
        text = f"resources{suffix}={name}:{amount}"
        yield _Filter("resources", text, f"lack {name}:{amount}", "resources", ((name, amount),))


def _combinations(request: Request, workload: str, hard_rules: Sequence[Rule]) -> Iterator[Stage]:
    groups = tuple(group if group.suffix else replace(group, required=()) for group in request.groups)
    so_far = Request(groups, request.root)
    slots = [bundle.group for bundle in Demand(request).bundles for _ in bundle.suffixes]
    classes = [name for group in slots for name, _ in group.resources]
    if summed := sorted({name for name in classes if classes.count(name) > 1}):
        asked = ",".join(f"{name}:{request.totals[name]}" for name in summed)
        yield Stage("summed_capacity", f"summed capacity={asked}", f"lack {asked} for all groups at once", so_far)
    so_far = replace(so_far, groups=request.groups)
    if required := request.unsuffixed.required:
        text = "&".join(f"required={_any_of(any_of)}" for any_of in required)
        failing = "lack the required traits on the providers that give the resources"
        yield Stage("required", f"{text} on the providers of resources", failing, so_far)
    if request.one_provider_per_tree:
        so_far = replace(so_far, one_provider_per_tree=True)
        failing = "need several providers of one tree"
        yield Stage("microversion", "one provider per tree", failing, so_far)
    if request.isolate and len(request.suffixed) > 1:
        so_far = replace(so_far, isolate=True)
        failing = "cannot give each group its own provider under group_policy=isolate"
        yield Stage("group_policy", "group_policy=isolate", failing, so_far)
    for suffixes in request.same_subtree:
        so_far = replace(so_far, same_subtree=(*so_far.same_subtree, suffixes))
        listed = ",".join(sorted(suffixes))
        failing = f"cannot meet same_subtree={listed}"
        yield Stage("same_subtree", f"same_subtree={listed}", failing, so_far)
    yield from _rule_stages(so_far, workload, hard_rules)


def _rule_stages(request: Request, workload: str, rules: Sequence[Rule]) -> Iterator[Stage]:
    for count, rule in enumerate(rules, 1):
        failing = f"{rule.obstacle(workload, of_many=True)} against the {rule.policy} rule {rule.name}"
        yield Stage("affinity", f"affinity_rule={rule.name}", failing, request, rules=tuple(rules[:count]))


def _any_of(names: frozenset[str]) -> str:
    return ("in:" if len(names) > 1 else "") + ",".join(sorted(names))


def _either(names: frozenset[str]) -> str:
    listed = sorted(names)
    return " or ".join(listed if len(listed) < 5 else [*listed[:3], f"{len(listed) - 3} more"])
