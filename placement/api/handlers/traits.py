"""Traits, and a provider's traits."""

from msgspec import Struct

from placement.api.bodies import Body, Text
from placement.api.handlers.providers import provider_in_path
from placement.api.handlers.resource_classes import custom_name
from placement.api.operation import NO_CONTENT, Call, Reply, latest_change
from placement.api.parameters import Parameter, invalid
from placement.objects.records import Labels
from placement.services import labels
from placement.services.catalog import TRAITS

PARAMETERS = (
    Parameter("name", "in:A,B for these traits, or startswith:PREFIX."),
    Parameter("associated", "Only traits that some provider has, or that none has.", schema={"type": "boolean"}),
)


class Traits(Struct):
    traits: list[str]


class ProviderTraits(Body, kw_only=True):
    traits: list[Text]
    resource_provider_generation: int


def index(call: Call) -> Reply:
    """List traits."""
    arguments = call.arguments()
    names, prefix = None, ""
    if (value := arguments.one("name")) is not None:
        operator, colon, operand = value.partition(":")
        if not colon or operator not in ("in", "startswith"):
            raise invalid(f"name must be like in:A,B or startswith:CUSTOM_. Got: {value!r}.")
        if operator == "in":
            names = {name.strip() for name in operand.split(",")}
        else:
            prefix = operand.strip()
    rows = TRAITS.listed(call.database, names, prefix, arguments.flag("associated"))
    return Reply(Traits([name for name, _ in rows]), changed_at=latest_change(rows))


def show(call: Call, name: str) -> Reply:
    """Check that a trait exists."""
    return Reply(status=204, changed_at=TRAITS.changed_at(call.database, name))


def ensure(call: Call, name: str) -> Reply:
    """Create a custom trait, unless it exists."""
    is_new, changed_at = TRAITS.add(call.database, custom_name(name, TRAITS))
    return Reply(None, 201 if is_new else 204, f"/traits/{name}", changed_at)


def delete(call: Call, name: str) -> Reply:
    """Delete a custom trait that no provider has."""
    TRAITS.delete(call.database, name)
    return NO_CONTENT


def of_provider(call: Call, uuid: str) -> Reply:
    """List a provider's traits."""
    return _reply(labels.traits(call.database, provider_in_path(uuid)))


def replace_on_provider(call: Call, uuid: str) -> Reply:
    """Replace a provider's traits."""
    body = call.body(ProviderTraits)
    generation = body.resource_provider_generation
    return _reply(labels.set_traits(call.database, provider_in_path(uuid), body.traits, generation))


def clear_on_provider(call: Call, uuid: str) -> Reply:
    """Remove all of a provider's traits."""
    labels.set_traits(call.database, provider_in_path(uuid), (), None)
    return NO_CONTENT


def _reply(found: Labels) -> Reply:
    body = ProviderTraits(traits=found.names, resource_provider_generation=found.generation)
    return Reply(body, changed_at=found.changed_at if found.names else None)
