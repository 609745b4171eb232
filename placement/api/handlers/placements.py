"""Choosing hosts and claiming them in one call."""

import logging
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api.bodies import Body, ClassKey, Label, Text, UpperName, Uuid, invalid, since, uuids_in
from placement.api.encoding import Amounts, allocation_request
from placement.api.errors import one_line
from placement.api.filters import REQUEST_PARAMETERS, parse_request
from placement.api.handlers.claims import MAX_CONSUMERS
from placement.api.operation import Call, Reply
from placement.api.parameters import MAX_QUERY_BYTES, Arguments
from placement.api.queries import ORDERS, WEIGH
from placement.api.versions import Feature
from placement.objects.claims import Claim, Echo, Owner
from placement.objects.explain.explanation import NoValidHost
from placement.objects.search.candidates import Candidate
from placement.services import place as placing

LOG = logging.getLogger(__name__)

MAX_GROUPS = 100

QueryString = Annotated[
    str,
    Meta(
        max_length=MAX_QUERY_BYTES,
        description="The query string of a search, without limit, explain, order, weigh, replacing or workload.",
        examples=["resources=VCPU:1"],
    ),
]
NewConsumers = Annotated[list[Uuid], Meta(min_length=1, max_length=MAX_CONSUMERS, description="All must be new.")]
Workload = Annotated[Label | None, Meta(description="Left out, a released consumer keeps the one it had.")] | UnsetType


class ConsumerGroup(Body, kw_only=True):
    request: QueryString
    consumers: NewConsumers
    workload: Workload = UNSET


class PlacementRequest(Body, kw_only=True):
    request: QueryString | UnsetType = UNSET
    consumers: NewConsumers | UnsetType = UNSET
    groups: (
        Annotated[
            list[ConsumerGroup],
            since(Feature.BATCH_GROUPS, "In place of request, consumers and workload, for consumers that differ."),
            Meta(min_length=1, max_length=MAX_GROUPS),
        ]
        | UnsetType
    ) = UNSET
    project_id: Text
    user_id: Text
    consumer_type: UpperName
    workload: Workload = UNSET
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
    scheduler, owner = service.scheduler, Owner(body.project_id, body.user_id)
    order = scheduler.batch_order if body.order is None else body.order
    sent, weigh = _groups_of(body), None if body.weigh is UNSET else body.weigh
    consumers = uuids_in(
        [uuid for group in sent.values() for uuid in group.consumers], "$.groups" if body.groups else "$.consumers"
    )
    groups, uuids = [], iter(consumers)
    for name, group in sent.items():
        with placing.blaming(name):
            text = group.request.strip().removeprefix("?")
            request = parse_request(Arguments(text, REQUEST_PARAMETERS, call.version))
        query = scheduler.query(request, order, group.workload or None, None, weigh)
        echo = Echo(query.workload) if query.is_from_flavor else None
        workload = (group.workload or UNSET) if echo else group.workload  # null does not undo a flavor's
        claims = [Claim(next(uuids), {}, owner, None, body.consumer_type, workload, echo) for _ in group.consumers]
        groups.append(placing.Group(query, claims, name))
    job = placing.Job(groups, scheduler.selection(body.selection, body.host_subset_size or None), body.dry_run)
    try:
        chosen = placing.place(call.database, service.cache, job, service.random())
    except NoValidHost as error:
        LOG.info("%s", one_line(str(error)))
        raise
    return Reply(Placements({uuid: _describe(chosen[uuid]) for uuid in consumers}))


def _groups_of(body: PlacementRequest) -> dict[str, ConsumerGroup]:
    """By the name that messages give each."""
    if body.groups is UNSET:
        if body.request is UNSET or body.consumers is UNSET:
            raise invalid(f"Object missing required field `{'request' if body.request is UNSET else 'consumers'}`")
        return {"": ConsumerGroup(request=body.request, consumers=body.consumers, workload=body.workload)}
    if body.request is not UNSET or body.consumers is not UNSET or body.workload:
        raise invalid("groups stands in place of request, consumers and workload, so give those in each group")
    if (count := sum(len(group.consumers) for group in body.groups)) > MAX_CONSUMERS:
        raise invalid(f"there are {count} consumers, and the limit is {MAX_CONSUMERS} - at `$.groups`")
    return {f"groups[{number}]": group for number, group in enumerate(body.groups)}


def _describe(candidate: Candidate) -> Placement:
    offer, solution = candidate.offer, candidate.solution
    uuids = {place: offer.providers[place].uuid for places in solution.picks for place in places}
    request = allocation_request(offer.solutions.demand, solution, uuids)
    return Placement(candidate.host.root.uuid, request.allocations, request.mappings or {}, candidate.score or 0.0)
