"""What the API and the commands both take and give for the two questions: headroom, and a drain plan."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from placement.api import filters
from placement.api.bodies import Uuid
from placement.api.encoding import Amounts
from placement.api.parameters import LABEL_SCHEMA, UUID_SCHEMA, Arguments, Parameter
from placement.objects.request import Group
from placement.objects.scheduling.layouts.moves import Plan

HEADROOM_PARAMETERS = (
    *filters.REQUEST_PARAMETERS,
    Parameter("workload", "Apply this workload's hard affinity rules.", schema=LABEL_SCHEMA),
)
DESTINATION_PARAMETERS = (
    Parameter("member_of", filters.MEMBER_OF, is_repeatable=True),
    Parameter("required", filters.REQUIRED, is_repeatable=True),
    Parameter("root_required", "The same as required."),
    Parameter("in_tree", filters.IN_TREE, schema=UUID_SCHEMA),
)


class Move(Struct, gc=False):
    root_provider_uuid: Uuid
    allocations: Annotated[dict[Uuid, Amounts], Meta(description="All that the consumer would hold, pools included.")]


class DrainPlan(Struct):
    fits: Annotated[bool, Meta(description="Whether every consumer has another host.")]
    exact: Annotated[bool, Meta(description="If false, no plan for them all was found, but there may be one.")]
    moves: Annotated[dict[Uuid, Move], Meta(description="By consumer.")]
    unplaced: list[Uuid]


def parse_destination(arguments: Arguments) -> Group:
    """The filters on a new host's root."""
    group, root = filters.parse_capacity_filters(arguments)
    return replace(group, required=group.required + root.required, forbidden=group.forbidden | root.forbidden)


def describe_plan(plan: Plan) -> DrainPlan:
    moves, unplaced = {}, []
    for departure, candidate in plan.moves.items():
        if candidate is None:
            unplaced.append(departure.consumer.uuid)
            continue
        move = moves[departure.consumer.uuid] = Move(candidate.host.root.uuid, {})
        for (provider, name), amount in departure.amounts_on(candidate).items():
            move.allocations.setdefault(provider, Amounts({})).resources[name] = amount
    return DrainPlan(not unplaced, plan.is_exact, moves, unplaced)
