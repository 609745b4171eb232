"""Scopes: the racks, zones or other sets of aggregates that affinity rules spread over."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api.bodies import Body, Label, Uuid, convert, invalid, uuids_in
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.services import rules

MAX_AGGREGATES = 10_000


class ScopeChange(Body, kw_only=True):
    aggregates: Annotated[list[Uuid], Meta(max_length=MAX_AGGREGATES, description="One for each rack, say.")]
    # So that a read can be sent back.
    name: Annotated[str, Meta(description="If given, the same as in the path.")] | UnsetType = UNSET


class Scope(Struct):
    name: str
    aggregates: list[Uuid]


class Scopes(Struct):
    scopes: list[Scope]


def index(call: Call) -> Reply:
    """List scopes."""
    call.arguments()
    return Reply(Scopes([Scope(*found) for found in rules.read_scopes(call.database).items()]))


def show(call: Call, name: str) -> Reply:
    """Show a scope."""
    return Reply(Scope(name, rules.read_scope(call.database, name)))


def put(call: Call, name: str) -> Reply:
    """Create a scope, or replace its aggregates. This moves nothing."""
    name, body = convert(name, Label, "name"), call.body(ScopeChange)
    if body.name not in (UNSET, name):
        raise invalid(f"{body.name!r} is not the name in the path - at `$.name`")
    aggregates = sorted(uuids_in(body.aggregates, "$.aggregates"))
    is_new = rules.put_scope(call.database, name, aggregates)
    return Reply(Scope(name, aggregates), 201 if is_new else 200, f"/scopes/{name}")


def delete(call: Call, name: str) -> Reply:
    """Delete a scope that no rule uses."""
    rules.delete_scope(call.database, name)
    return NO_CONTENT
