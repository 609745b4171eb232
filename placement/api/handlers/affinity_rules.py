"""Affinity rules."""

from typing import Annotated, get_args

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api.bodies import Body, Label, convert, invalid
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.db.records import affinity
from placement.objects.scheduling.affinity import Policy, Rule

_POLICIES: dict[str, Policy] = {policy: policy for policy in get_args(Policy)}


class RuleChange(Body, kw_only=True):
    workloads: Annotated[list[Label], Meta(min_length=2, max_length=2, description="The two may be the same.")]
    # Checked by `put`, whose message lists the choices.
    policy: Annotated[str, Meta(extra_json_schema={"enum": list(_POLICIES)})]
    weight: Annotated[float, Meta(gt=0, le=1e6, description="What each neighbour counts for, in a soft rule.")] = 1.0
    # So that a read can be sent back.
    name: Annotated[str, Meta(description="If given, the same as in the path.")] | UnsetType = UNSET
    violating_hosts: Annotated[int, Meta(description="Ignored.")] | UnsetType = UNSET


class AffinityRule(Struct):
    name: str
    workloads: list[str]
    policy: Policy
    weight: float
    violating_hosts: Annotated[int, Meta(description="How many hosts break the rule now.")]


class AffinityRules(Struct):
    affinity_rules: list[AffinityRule]


def index(call: Call) -> Reply:
    """List affinity rules."""
    call.arguments()
    return Reply(AffinityRules(_read(call, None)))


def show(call: Call, name: str) -> Reply:
    """Show an affinity rule, and how many hosts break it."""
    return Reply(_read(call, name)[0])


def put(call: Call, name: str) -> Reply:
    """Create or replace an affinity rule. It binds later requests, and moves nothing."""
    name, body = convert(name, Label, "name"), call.body(RuleChange)
    if body.name not in (UNSET, name):
        raise invalid(f"{body.name!r} is not the name in the path - at `$.name`")
    if body.policy not in _POLICIES:
        raise invalid(f"{body.policy!r} is not one of {', '.join(_POLICIES)} - at `$.policy`")
    rule = Rule(name, (body.workloads[0], body.workloads[1]), _POLICIES[body.policy], body.weight)
    is_new, violating_hosts = call.database.write(affinity.put_rule, rule)
    return Reply(_describe(rule, violating_hosts), 201 if is_new else 200, f"/affinity_rules/{name}")


def delete(call: Call, name: str) -> Reply:
    """Delete an affinity rule."""
    call.database.write(affinity.delete_rule, name)
    return NO_CONTENT


def _read(call: Call, name: str | None) -> list[AffinityRule]:
    return [_describe(*found) for found in call.database.snapshot(affinity.rules_with_breaches, name)]


def _describe(rule: Rule, violating_hosts: int) -> AffinityRule:
    return AffinityRule(rule.name, list(rule.workloads), rule.policy, rule.weight, violating_hosts)
