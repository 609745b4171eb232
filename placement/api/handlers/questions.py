"""How many more consumers would fit, and whether some hosts can be drained. Neither claims anything."""

from typing import Annotated

from msgspec import Meta

from placement.api import questions
from placement.api.bodies import Body, Uuid, invalid, uuid_in
from placement.api.filters import parse_request
from placement.api.operation import Call, Reply
from placement.api.parameters import MAX_QUERY_BYTES, Arguments
from placement.objects.errors import BadInput
from placement.services import drain as draining
from placement.services import headroom as counting


class DrainRequest(Body, kw_only=True):
    hosts: Annotated[list[Uuid], Meta(min_length=1, max_length=draining.MOST_HOSTS)] | None = None
    member_of: Annotated[Uuid | None, Meta(description="In place of hosts: all those in this aggregate.")] = None
    to: (
        Annotated[
            str,
            Meta(
                max_length=MAX_QUERY_BYTES,
                description="Filters on the new hosts, as a query string: member_of, root_required and in_tree.",
                examples=["root_required=HW_CPU_X86_AVX2"],
            ),
        ]
        | None
    ) = None


def headroom(call: Call) -> Reply:
    """Count how many more such consumers would fit together."""
    arguments, service = call.arguments(), call.service
    query = service.scheduler.query(parse_request(arguments), workload=arguments.one("workload"))
    return Reply(counting.headroom(call.database, service.cache, query))


def drain_plan(call: Call) -> Reply:
    """Find other hosts for the consumers of some, without moving them."""
    body, service = call.body(DrainRequest), call.service
    if (body.hosts is None) == (body.member_of is None):
        raise invalid("give either hosts or member_of")
    hosts = [uuid_in(text, "$.hosts") for text in body.hosts or ()]
    aggregate = None if body.member_of is None else uuid_in(body.member_of, "$.member_of")
    try:
        filters = Arguments((body.to or "").strip().removeprefix("?"), questions.DESTINATION_PARAMETERS, call.version)
        drain = draining.Drain(hosts, [aggregate] if aggregate else [], questions.parse_destination(filters))
    except BadInput as error:
        raise type(error)(f"to: {error}") from None
    return Reply(questions.describe_plan(draining.plan(call.database, service.cache, service.scheduler, drain)))
