"""Usages, of a provider and of a project."""

from typing import Annotated

from msgspec import Meta, Struct

from placement.api.handlers.providers import provider_in_path
from placement.api.operation import Call, Reply
from placement.api.parameters import Arguments, Parameter
from placement.api.versions import Feature
from placement.objects.names import ALL_TYPES, UNKNOWN_TYPE
from placement.services import inventories, usages

TYPE_SCHEMA = {
    "type": "string",
    "pattern": f"^([A-Z0-9_]{{1,255}}|{ALL_TYPES}|{UNKNOWN_TYPE})$",
    "description": f"{ALL_TYPES}, {UNKNOWN_TYPE}, or made of A-Z, 0-9 and _",
}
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
    found = inventories.read(call.database, provider_in_path(uuid))
    return Reply(ProviderUsages(found.generation, dict(found.used)))


def parse_owner(arguments: Arguments) -> tuple[str | None, str | None, str | None]:
    return arguments.one("project_id"), arguments.one("user_id"), arguments.one("consumer_type")


def of_project(call: Call) -> Reply:
    """Show what a project's consumers hold in all."""
    project, user, wanted = parse_owner(call.arguments())
    if Feature.CONSUMER_TYPES in call.version:
        return Reply({"usages": usages.by_type(call.database, project or "", user, wanted)})
    return Reply({"usages": usages.in_all(call.database, project or "", user)})
