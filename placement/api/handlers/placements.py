"""Choosing hosts and claiming them in one call."""

import logging
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api.bodies import Body, ClassKey, Label, Text, UpperName, Uuid, since, uuids_in
from placement.api.encoding import Amounts, allocation_request
from placement.api.errors import one_line
from placement.api.filters import REQUEST_PARAMETERS, parse_request
from placement.api.handlers.claims import MAX_CONSUMERS
from placement.api.operation import Call, Reply
from placement.api.parameters import MAX_QUERY_BYTES, Arguments
from placement.api.queries import ORDERS, WEIGH
from placement.api.versions import Feature
from placement.objects.claims import Claim, Owner
from placement.objects.errors import BadInput
from placement.objects.explain.explanation import NoValidHost
from placement.objects.search.candidates import Candidate
from placement.services import place as placing

LOG = logging.getLogger(__name__)


class PlacementRequest(Body, kw_only=True):
    request: Annotated[
        str,
        Meta(
            max_length=MAX_QUERY_BYTES,
            description="The query string of a search, without limit, explain, order, weigh, replacing or workload.",
            examples=["resources=VCPU:1"],
        ),
    ]
    consumers: Annotated[list[Uuid], Meta(min_length=1, max_length=MAX_CONSUMERS, description="All must be new.")]
    project_id: Text
    user_id: Text
    consumer_type: UpperName
    workload: Label | None = None
    order: Annotated[str | None, Meta(description=f"{ORDERS}.")] = None
    weigh: Annotated[dict[ClassKey, float], since(Feature.WEIGHED_CLASSES, WEIGH)] | UnsetType = UNSET
    selection: Annotated[str | None, Meta(description="reweigh, first_hosts or an installed selector.")] = None
    host_subset_size: (
        Annotated[int, Meta(ge=1, le=2**31 - 1, description="Pick at random among this many best hosts.")] | UnsetType
    ) = UNSET
    dry_run: Annotated[bool, Meta(description="Choose, but claim nothing.")] = False


class Placement(Struct, gc=False):
    root_provider_uuid: Uuid
    allocations: dict[Uuid, Amounts]
    mappings: dict[str, list[Uuid]]
    score: float


class Placements(Struct):
    placements: dict[Uuid, Placement]


def create(call: Call) -> Reply:
    """Choose a host for each consumer and claim it, all or nothing."""
    body, service = call.body(PlacementRequest), call.service
    consumers = uuids_in(body.consumers, "$.consumers")
    try:
        request = parse_request(Arguments(body.request.strip().removeprefix("?"), REQUEST_PARAMETERS, call.version))
    except BadInput as error:
        raise _in_request(error) from None
    weigh = None if body.weigh is UNSET else body.weigh
    scheduler, owner = service.scheduler, Owner(body.project_id, body.user_id)
    job = placing.Job(
        scheduler.query(
            request, scheduler.batch_order if body.order is None else body.order, body.workload, None, weigh
        ),
        scheduler.selection(body.selection, body.host_subset_size or None),
        [Claim(uuid, {}, owner, None, body.consumer_type, body.workload) for uuid in consumers],
        body.dry_run,
    )
    try:
        chosen = placing.place(call.database, service.cache, job, service.random())
    except NoValidHost as error:
        LOG.info("%s", one_line(str(error)))
        raise
    except BadInput as error:  # it names a class or trait that does not exist, or is too hard
        raise _in_request(error) from None
    return Reply(Placements(dict(zip(consumers, map(_describe, chosen), strict=True))))


def _in_request(error: BadInput) -> BadInput:
    return type(error)(f"request: {error}")


def _describe(candidate: Candidate) -> Placement:
    offer, solution = candidate.offer, candidate.solution
    uuids = {place: offer.providers[place].uuid for places in solution.picks for place in places}
    request = allocation_request(offer.solutions.demand, solution, uuids)
    return Placement(candidate.host.root.uuid, request.allocations, request.mappings or {}, candidate.score or 0.0)
