"""The fleet's capacity, and its aggregates."""

from typing import Annotated

from msgspec import Meta, Struct

from placement.api import filters
from placement.api.bodies import Uuid
from placement.api.operation import Call, Reply
from placement.api.parameters import UUID_SCHEMA, Arguments, Parameter
from placement.db.connection.database import Database
from placement.db.records import overview

CAPACITY_PARAMETERS = (
    Parameter(
        "member_of",
        "Aggregates of the provider or its root: a UUID, in:A,B for any, ! or !in: for none.",
        is_repeatable=True,
    ),
    Parameter(
        "required", "Traits of the provider itself: A,B for all, !A for none, in:A,B for any.", is_repeatable=True
    ),
    Parameter("root_required", "Traits of the provider's host, written as for required."),
    Parameter("in_tree", filters.IN_TREE, schema=UUID_SCHEMA),
)


class Capacity(Struct):
    resources: Annotated[dict[str, overview.ClassCapacity], Meta(description="By resource class.")]


class Aggregate(Struct, gc=False):
    uuid: Uuid
    members: Annotated[int, Meta(description="How many providers are directly in it.")]
    trees: Annotated[int, Meta(description="How many trees those providers are in.")]


class Aggregates(Struct):
    aggregates: list[Aggregate]


def read_capacity(database: Database, arguments: Arguments) -> Capacity:
    group, root = filters.parse_group(arguments, "", spans_root=True), filters.parse_root_required(arguments)
    return Capacity(database.snapshot(overview.capacity, group, root))


def capacity(call: Call) -> Reply:
    """Show capacity and use by resource class, child providers included."""
    return Reply(read_capacity(call.database, call.arguments()))


def aggregates(call: Call) -> Reply:
    """List aggregates, with how many members each has."""
    call.arguments()
    return Reply(Aggregates([Aggregate(*row) for row in call.database.read(overview.aggregates)]))
