"""Listing consumers, and changing their workloads."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api import paging
from placement.api.bodies import Body, Label, Uuid
from placement.api.encoding import Amounts
from placement.api.handlers.usages import ID_SCHEMA, TYPE_SCHEMA, parse_owner
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.api.parameters import LABEL_SCHEMA, UUID_SCHEMA, Arguments, Parameter
from placement.objects.consumers import ConsumerFilter
from placement.objects.errors import NotFound
from placement.objects.names import ALL_TYPES, UNKNOWN_TYPE, canonical_uuid
from placement.services import claims

_MAX_SECONDS = 999_999_999
_SECONDS = {"type": "integer", "minimum": 0, "maximum": _MAX_SECONDS, "description": "a whole number of seconds"}
_PAGING = paging.Paging(default=1000, most=10_000)

PARAMETERS = (
    Parameter("project_id", "Only this project's consumers.", schema=ID_SCHEMA),
    Parameter("user_id", "Only this user's consumers.", schema=ID_SCHEMA),
    Parameter(
        "consumer_type",
        "Only consumers of this type; `unknown` for those without one; `all` for any.",
        schema=TYPE_SCHEMA,
    ),
    Parameter("workload", "Only consumers with this workload.", schema=LABEL_SCHEMA),
    Parameter("in_tree", "Only consumers that hold something in the tree of this provider.", schema=UUID_SCHEMA),
    Parameter("older_than", "Only consumers created at least this many seconds ago.", schema=_SECONDS),
    Parameter("unchanged_for", "Only consumers last written at least this many seconds ago.", schema=_SECONDS),
    *_PAGING.parameters,
)


class Consumer(Struct, gc=False):
    uuid: Uuid
    project_id: str
    user_id: str
    consumer_type: str
    workload: str | None
    consumer_generation: int
    created_at: Annotated[datetime, Meta(tz=True)]
    updated_at: Annotated[datetime, Meta(tz=True, description="The last write, which may be the first.")]
    allocations: Annotated[dict[Uuid, Amounts], Meta(description="All that it holds, whatever the filters.")]


class Consumers(Struct):
    consumers: list[Consumer]
    links: paging.NextLinks | UnsetType = UNSET


class WorkloadChange(Body):
    workload: Annotated[Label | None, Meta(description="null removes it.")]
    from_flavor: Annotated[bool, Meta(description="Ignored, so that a read can be sent back.")] | UnsetType = UNSET


class Workload(Struct):
    workload: str | None
    from_flavor: Annotated[bool, Meta(description="If not, it was set by hand, and no flavor replaces it.")]


def index(call: Call) -> Reply:
    """List consumers, with what they hold."""
    arguments = call.arguments()
    page = _PAGING.page(arguments)
    listed: list[Consumer] = []
    for row in claims.list_consumers(call.database, _parse_filter(arguments), page):
        uuid, provider, name, amount, project, user, kind, workload, generation, created, changed = row
        if not listed or listed[-1].uuid != uuid:
            times = created.replace(tzinfo=UTC), changed.replace(tzinfo=UTC)
            listed.append(Consumer(uuid, project, user, kind or UNKNOWN_TYPE, workload, generation, *times, {}))
        listed[-1].allocations.setdefault(provider, Amounts({})).resources[name] = amount
    return Reply(Consumers(*paging.cut(call, page, listed)))


def show_workload(call: Call, consumer_uuid: str) -> Reply:
    """Show a consumer's workload, which it keeps for a time after its allocations have gone."""
    found = claims.membership_of(call.database, _in_path(consumer_uuid))
    return Reply(Workload(found.workload, found.from_flavor))


def set_workload(call: Call, consumer_uuid: str) -> Reply:
    """Set a consumer's workload. This moves nothing, and no rule refuses it."""
    claims.set_workload(call.database, _in_path(consumer_uuid), call.body(WorkloadChange).workload)
    return NO_CONTENT


def clear_workload(call: Call, consumer_uuid: str) -> Reply:
    """Remove a consumer's workload."""
    claims.set_workload(call.database, _in_path(consumer_uuid), None)
    return NO_CONTENT


def _in_path(text: str) -> str:
    uuid = canonical_uuid(text)
    if uuid is None:
        raise NotFound(f"No such consumer {text}: it is not a 'uuid'.")
    return uuid


def _parse_filter(arguments: Arguments) -> ConsumerFilter:
    project, user, kind = parse_owner(arguments)
    return ConsumerFilter(
        project_id=project,
        user_id=user,
        consumer_type=None if kind == ALL_TYPES else kind,
        workload=arguments.one("workload"),
        in_tree=arguments.one("in_tree"),
        older_than=arguments.number("older_than"),
        unchanged_for=arguments.number("unchanged_for"),
    )
