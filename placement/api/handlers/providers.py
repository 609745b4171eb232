"""Resource providers."""

from collections.abc import Iterable
from typing import Annotated, Any
from uuid import uuid4

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api import filters
from placement.api.bodies import Body, Uuid, since, uuid_in
from placement.api.handlers.root import Link
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.api.parameters import Parameter
from placement.api.versions import Feature
from placement.db import listing, providers
from placement.objects.names import canonical_uuid
from placement.objects.request import Request

PARAMETERS = (
    Parameter("name", "Only the provider with this name."),
    Parameter("uuid", "Only the provider with this UUID.", schema=filters.UUID_SCHEMA),
    Parameter("member_of", filters.MEMBER_OF, Feature.PROVIDERS_BY_AGGREGATE, is_repeatable=True),
    Parameter("resources", filters.RESOURCES, Feature.PROVIDERS_BY_RESOURCES),
    Parameter("in_tree", filters.IN_TREE, Feature.NESTED_PROVIDERS, filters.UUID_SCHEMA),
    Parameter("required", filters.REQUIRED, Feature.PROVIDERS_BY_TRAIT, is_repeatable=True),
)
_LINKS = {
    "inventories": None,
    "usages": None,
    "aggregates": Feature.AGGREGATES,
    "traits": Feature.TRAITS,
    "allocations": Feature.ALLOCATIONS_LINK,
}


class ProviderChange(Body, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    parent_provider_uuid: Annotated[Uuid | None, since(Feature.NESTED_PROVIDERS)] | UnsetType = UNSET


class NewProvider(ProviderChange, kw_only=True):
    uuid: Uuid | UnsetType = UNSET


class ResourceProvider(Struct, gc=False):
    uuid: Uuid
    name: str
    generation: int
    links: list[Link]
    parent_provider_uuid: Annotated[Uuid | None, since(Feature.NESTED_PROVIDERS)] | UnsetType = UNSET
    root_provider_uuid: Annotated[Uuid, since(Feature.NESTED_PROVIDERS)] | UnsetType = UNSET


class ResourceProviders(Struct):
    resource_providers: list[ResourceProvider]


def provider_in_path(text: str) -> str:
    uuid = canonical_uuid(text)
    if uuid is None:
        raise providers.not_found(text)
    return uuid


def index(call: Call) -> Reply:
    """List resource providers."""
    arguments = call.arguments()
    one_membership = Feature.ONE_MEMBERSHIP in call.version
    group = filters.parse_group(arguments, "", spans_root=one_membership)
    hosts = call.service.scheduler.query(Request((group,))) if one_membership and group.resources else None
    wanted = listing.Listing(group, arguments.one("name"), arguments.uuid("uuid"), hosts)
    run = call.database.snapshot if group.resources or group.traits else call.database.read
    rows = run(listing.list_providers, call.service.cache, wanted)
    return Reply(
        ResourceProviders(_describe(call, rows)), changed_at=max((row[-1] for row in rows), default=None)
    )


def create(call: Call) -> Reply:
    """Create a resource provider."""
    body = call.body(NewProvider)
    uuid = str(uuid4()) if body.uuid is UNSET else uuid_in(body.uuid, "$.uuid")
    provider = call.database.write(providers.create, uuid, body.name, _parent(body) or None)
    reply = _reply(call, provider) if Feature.CREATED_PROVIDER_BODY in call.version else Reply(status=201)
    reply.location = f"/resource_providers/{uuid}"
    return reply


def show(call: Call, uuid: str) -> Reply:
    """Show a resource provider."""
    return _reply(call, call.database.read(providers.get, provider_in_path(uuid)))


def update(call: Call, uuid: str) -> Reply:
    """Rename a resource provider, or change its parent."""
    uuid, body = provider_in_path(uuid), call.body(ProviderChange)
    may_reparent = Feature.REPARENTING in call.version
    return _reply(call, call.database.write(providers.update, uuid, body.name, _parent(body), may_reparent))


def delete(call: Call, uuid: str) -> Reply:
    """Delete a resource provider that has no children and no allocations."""
    call.database.write(providers.delete, provider_in_path(uuid))
    return NO_CONTENT


def _parent(body: ProviderChange) -> str | UnsetType | None:
    parent = body.parent_provider_uuid
    return uuid_in(parent, "$.parent_provider_uuid") if isinstance(parent, str) else parent


def _reply(call: Call, provider: providers.ProviderRecord) -> Reply:
    return Reply(_describe(call, [provider])[0], changed_at=provider.changed_at)


def _describe(call: Call, records: Iterable[Any]) -> list[ResourceProvider]:
    base = call.href("/resource_providers/")
    tails = [("self", ""), *((rel, f"/{rel}") for rel, feature in _LINKS.items() if feature in call.version)]
    is_nested = Feature.NESTED_PROVIDERS in call.version
    described = []
    for _, uuid, name, generation, _, parent, root, _ in records:
        href = base + uuid
        provider = ResourceProvider(uuid, name, generation, [Link(rel, href + tail) for rel, tail in tails])
        if is_nested:
            provider.parent_provider_uuid, provider.root_provider_uuid = parent, root
        described.append(provider)
    return described
