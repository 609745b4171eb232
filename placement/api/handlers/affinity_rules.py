"""Affinity rules."""

from typing import Annotated, get_args

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from placement.api.bodies import Body, Label, convert, invalid, since
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.api.versions import Feature
from placement.objects.scheduling.rules.affinity import Policy, Rule
from placement.services import rules

MAX_TOGETHER = 1_000_000
_SCOPE = since(
    Feature.SCOPES, "Hosts that share one of this scope's aggregates are together. null: each host is apart."
)
_CAP = since(Feature.SCOPES, "How many may be together, under anti-affinity of a workload with itself.")
_POLICIES: dict[str, Policy] = {policy: policy for policy in get_args(Policy)}


class RuleChange(Body, kw_only=True):
    workloads: Annotated[list[Label], Meta(min_length=2, max_length=2, description="The two may be the same.")]
    # Checked by `put`, whose message lists the choices.
    policy: Annotated[str, Meta(extra_json_schema={"enum": list(_POLICIES)})]
    weight: Annotated[float, Meta(gt=0, le=1e6, description="What each neighbour counts for, in a soft rule.")] = 1.0
    scope: Annotated[Label | None, _SCOPE] = None
    max_together: Annotated[Annotated[int, Meta(ge=1, le=MAX_TOGETHER)], _CAP] = 1
    # So that a read can be sent back.
    name: Annotated[str, Meta(description="If given, the same as in the path.")] | UnsetType = UNSET
    violating_hosts: Annotated[int, Meta(description="Ignored.")] | UnsetType = UNSET


class AffinityRule(Struct):
    name: str
    workloads: list[str]
    policy: Policy
    weight: float
    scope: Annotated[str | None, _SCOPE] | UnsetType
    max_together: Annotated[int, _CAP] | UnsetType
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
    knows_scopes = Feature.SCOPES in call.version
    if knows_scopes:
        rule = replace(rule, scope=body.scope, max_together=body.max_together)
    if rule.max_together > 1 and not rule.takes_a_cap:
        raise invalid("a cap needs anti-affinity, soft or hard, of one workload with itself - at `$.max_together`")
    is_new, rule, violating_hosts = rules.put_rule(call.database, rule, keep_scope=not knows_scopes)
    return Reply(_describe(rule, violating_hosts), 201 if is_new else 200, f"/affinity_rules/{name}")


def delete(call: Call, name: str) -> Reply:
    """Delete an affinity rule."""
    rules.delete_rule(call.database, name)
    return NO_CONTENT


def _read(call: Call, name: str | None) -> list[AffinityRule]:
    return [_describe(*found) for found in rules.read_rules(call.database, name)]


def _describe(rule: Rule, violating_hosts: int) -> AffinityRule:
    return AffinityRule(
        rule.name, list(rule.workloads), rule.policy, rule.weight, rule.scope, rule.max_together, violating_hosts
    )
