"""The fleet's capacity, and its aggregates."""

from typing import Annotated

from msgspec import Meta, Struct

from placement.api import filters
from placement.api.bodies import Uuid
from placement.api.operation import Call, Reply
from placement.objects.records import ClassCapacity
from placement.services import capacity as fleet


class Capacity(Struct):
    resources: Annotated[dict[str, ClassCapacity], Meta(description="By resource class.")]


class Aggregate(Struct, gc=False):
    uuid: Uuid
    members: Annotated[int, Meta(description="How many providers are directly in it.")]
    trees: Annotated[int, Meta(description="How many trees those providers are in.")]


class Aggregates(Struct):
    aggregates: list[Aggregate]


def capacity(call: Call) -> Reply:
    """Show capacity and use by resource class, child providers included."""
    return Reply(Capacity(fleet.by_class(call.database, *filters.parse_capacity_filters(call.arguments()))))


def aggregates(call: Call) -> Reply:
    """List aggregates, with how many members each has."""
    call.arguments()
    return Reply(Aggregates([Aggregate(*row) for row in fleet.aggregates(call.database)]))
