"""Listing consumers."""

import re
from datetime import UTC, datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api import paging
from placement.api.bodies import Uuid
from placement.api.encoding import Amounts
from placement.api.handlers.usages import ALL_TYPES, ID_SCHEMA, TYPE_SCHEMA, parse_owner
from placement.api.operation import Call, Reply
from placement.api.parameters import LABEL_SCHEMA, UUID_SCHEMA, Arguments, Parameter, as_label, invalid
from placement.db.records.consumers import ConsumerFilter, list_consumers
from placement.objects.names import UNKNOWN_TYPE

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


def index(call: Call) -> Reply:
    """List consumers, with what they hold."""
    arguments = call.arguments()
    page = _PAGING.page(arguments)
    listed: list[Consumer] = []
    for row in call.database.read(list_consumers, _parse_filter(arguments), page):
        uuid, provider, name, amount, project, user, kind, workload, generation, created, changed = row
        if not listed or listed[-1].uuid != uuid:
            times = created.replace(tzinfo=UTC), changed.replace(tzinfo=UTC)
            listed.append(Consumer(uuid, project, user, kind or UNKNOWN_TYPE, workload, generation, *times, {}))
        listed[-1].allocations.setdefault(provider, Amounts({})).resources[name] = amount
    return Reply(Consumers(*paging.cut(call, page, listed)))


def _parse_filter(arguments: Arguments) -> ConsumerFilter:
    project, user, kind = parse_owner(arguments)
    workload = arguments.one("workload")
    return ConsumerFilter(
        project_id=project,
        user_id=user,
        consumer_type=None if kind == ALL_TYPES else kind,
        workload=None if workload is None else as_label("workload", workload),
        in_tree=arguments.uuid("in_tree"),
        older_than=_seconds(arguments, "older_than"),
        unchanged_for=_seconds(arguments, "unchanged_for"),
    )


def _seconds(arguments: Arguments, key: str) -> int | None:
    value = arguments.one(key)
    if value is not None and not re.fullmatch("[0-9]{1,9}", value):
        raise invalid(f"{key} must be a whole number of seconds, from 0 to {_MAX_SECONDS}. Got: {value!r}.")
    return None if value is None else int(value)
