"""Usages, of a provider and of a project."""

import re
from collections import Counter, defaultdict
from typing import Annotated

from msgspec import Meta, Struct

from placement.api.handlers.providers import provider_in_path
from placement.api.operation import Call, Reply
from placement.api.parameters import Arguments, Parameter, invalid
from placement.api.versions import Feature
from placement.db.records import holdings, inventories
from placement.objects.names import UNKNOWN_TYPE

ALL_TYPES = "all"
_TYPE_PATTERN = f"^([A-Z0-9_]{{1,255}}|{ALL_TYPES}|{UNKNOWN_TYPE})$"
TYPE_SCHEMA = {"type": "string", "pattern": _TYPE_PATTERN}
ID_SCHEMA = {"type": "string", "minLength": 1, "maxLength": 255}

PARAMETERS = (
    Parameter("project_id", "The project.", schema=ID_SCHEMA, is_required=True),
    Parameter("user_id", "Only this user's consumers.", schema=ID_SCHEMA),
    Parameter(
        "consumer_type",
        "Only consumers of this type; `unknown` for those without one; `all` for one total.",
        Feature.CONSUMER_TYPES,
        TYPE_SCHEMA,
    ),
)


class ProviderUsages(Struct):
    resource_provider_generation: int
    usages: dict[str, int]


class ProjectUsages(Struct):
    usages: Annotated[
        dict[str, dict[str, int]],
        Meta(description="By consumer type, amounts and a consumer_count. Before 1.38, just the amounts."),
    ]


def of_provider(call: Call, uuid: str) -> Reply:
    """Show how much of each inventory is used."""
    found = call.database.read(inventories.read, provider_in_path(uuid))
    return Reply(ProviderUsages(found.generation, dict(found.used)))


def parse_owner(arguments: Arguments) -> tuple[str | None, str | None, str | None]:
    project, user, wanted = map(arguments.one, ("project_id", "user_id", "consumer_type"))
    for key, value in (("project_id", project), ("user_id", user)):
        if value is not None and not 1 <= len(value) <= 255:
            raise invalid(f"{key} must be from 1 to 255 characters long.")
    if wanted is not None and not re.fullmatch(_TYPE_PATTERN, wanted):
        raise invalid(f"consumer_type must be all, unknown, or made of A-Z, 0-9 and _. Got: {wanted!r}.")
    return project, user, wanted


def of_project(call: Call) -> Reply:
    """Show what a project's consumers hold in all."""
    project, user, wanted = parse_owner(call.arguments())
    is_by_type = Feature.CONSUMER_TYPES in call.version
    usages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    run = call.database.snapshot if is_by_type else call.database.read  # its settings speed the join up
    for kind, name, amount in run(holdings.usages, project or "", user, is_by_type):
        key = ALL_TYPES if wanted == ALL_TYPES or not is_by_type else kind or UNKNOWN_TYPE
        if wanted in (None, key):
            usages[key][name or "consumer_count"] += amount
    return Reply({"usages": usages if is_by_type else usages[ALL_TYPES]})
