"""Resource providers."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar
from uuid import uuid4

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api import filters, paging
from placement.api.bodies import Body, Uuid, since, uuid_in
from placement.api.handlers.root import Link
from placement.api.operation import NO_CONTENT, Call, Reply, latest_change
from placement.api.parameters import UUID_SCHEMA, Arguments, Parameter, as_choice
from placement.api.versions import LATEST, Feature, Version
from placement.db.connection.database import Database
from placement.db.records import listing, overview, providers
from placement.objects.errors import BadInput
from placement.objects.inventory import InventorySpec
from placement.objects.names import canonical_uuid
from placement.objects.request import Request

# A part is shown only to those who may read it on its own route.
_RULES_OF_PARTS = {
    "inventories": "placement:resource_providers:inventories:list",
    "usages": "placement:resource_providers:usages",
    "traits": "placement:resource_providers:traits:list",
    "aggregates": "placement:resource_providers:aggregates:list",
}
_PAGING = paging.Paging(default=None, most=1_000_000, since=Feature.BULK_READS)

PARAMETERS = (
    Parameter("name", "Only the provider with this name."),
    Parameter("uuid", "Only the provider with this UUID.", schema=UUID_SCHEMA),
    Parameter("member_of", filters.MEMBER_OF, Feature.PROVIDERS_BY_AGGREGATE, is_repeatable=True),
    Parameter("resources", filters.RESOURCES, Feature.PROVIDERS_BY_RESOURCES),
    Parameter("in_tree", filters.IN_TREE, Feature.NESTED_PROVIDERS, UUID_SCHEMA),
    Parameter("required", filters.REQUIRED, Feature.PROVIDERS_BY_TRAIT, is_repeatable=True),
    Parameter(
        "expand",
        f"Parts to show with each provider, with commas between: {', '.join(overview.PARTS)}. "
        "Each needs the policy rule of its own route too.",
        Feature.BULK_READS,
        {"type": "string", "examples": [",".join(overview.PARTS)]},
    ),
    *_PAGING.parameters,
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


_EXPANDED = since(Feature.BULK_READS, "Given when `expand` names it.")
Shape = TypeVar("Shape", bound=ResourceProvider)


class ExpandedProvider(ResourceProvider, gc=False):
    inventories: Annotated[dict[str, InventorySpec], _EXPANDED] | UnsetType = UNSET
    usages: Annotated[dict[str, int], _EXPANDED] | UnsetType = UNSET
    traits: Annotated[list[str], _EXPANDED] | UnsetType = UNSET
    aggregates: Annotated[list[Uuid], _EXPANDED] | UnsetType = UNSET


class ResourceProviders(Struct):
    resource_providers: list[ExpandedProvider]
    links: Annotated[paging.NextLinks, since(Feature.BULK_READS)] | UnsetType = UNSET


class Host(Struct):
    resource_providers: list[ExpandedProvider]
    pools: list[ExpandedProvider]


def provider_in_path(text: str) -> str:
    uuid = canonical_uuid(text)
    if uuid is None:
        raise providers.not_found(text)
    return uuid


def index(call: Call) -> Reply:
    """List resource providers."""
    arguments = call.arguments()
    wanted = _parse_listing(call, arguments)
    base, changed_at = call.href("/resource_providers/"), None
    if names := _parts_to_expand(call, arguments):
        found = call.database.snapshot(overview.expanded, call.service.cache, wanted, names)
        listed: list[Any] = _expand(*found, base)
    else:
        run = call.database.snapshot if wanted.group.resources or wanted.group.traits else call.database.read
        rows = run(listing.list_providers, call.service.cache, wanted)
        listed = _describe(ResourceProvider, rows, base, call.version)
        changed_at = latest_change(rows)
    return Reply(ResourceProviders(*paging.cut(call, wanted.page, listed)), changed_at=changed_at)


def read_host(database: Database, name_or_uuid: str) -> Host:
    if re.search("[\ud800-\udfff]", name_or_uuid):
        raise BadInput(f"The name {name_or_uuid!r} is not UTF-8.")
    listings = database.snapshot(overview.tree_and_pools, name_or_uuid)
    return Host(*(_expand(*found, "/resource_providers/") for found in listings))


def create(call: Call) -> Reply:
    """Create a resource provider.

    Before 1.20 the answer is 201, with no body.
    """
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
    described = _describe(ResourceProvider, [provider], call.href("/resource_providers/"), call.version)
    return Reply(described[0], changed_at=provider.changed_at)


def _parse_listing(call: Call, arguments: Arguments) -> listing.Listing:
    one_membership = Feature.ONE_MEMBERSHIP in call.version
    group = filters.parse_group(arguments, "", spans_root=one_membership)
    hosts = call.service.scheduler.query(Request((group,))) if one_membership and group.resources else None
    page = _PAGING.page(arguments)
    return listing.Listing(group, arguments.verbatim("name"), arguments.uuid("uuid"), hosts, page)


def _parts_to_expand(call: Call, arguments: Arguments) -> set[str]:
    text = arguments.one("expand")
    listed = [] if text is None else text.lower().split(",")
    names = {as_choice("expand", name.strip(), overview.PARTS) for name in listed}
    for name in sorted(names):
        call.authorise(_RULES_OF_PARTS[name])
    return names


def _expand(rows: Sequence[Any], parts: overview.Parts, base: str) -> list[ExpandedProvider]:
    described = _describe(ExpandedProvider, rows, base, LATEST)
    for (provider_id, *_), provider in zip(rows, described, strict=True):
        for name, values in parts.items():
            setattr(provider, name, values[provider_id])
    return described


def _describe(shape: type[Shape], records: Iterable[Any], base: str, version: Version) -> list[Shape]:
    tails = [("self", ""), *((rel, f"/{rel}") for rel, feature in _LINKS.items() if feature in version)]
    # Links are most of a listing's bytes, so they are encoded once, around a gap that no URL could hold.
    around_uuid = msgspec.json.encode([Link(rel, f"{base}<>{tail}") for rel, tail in tails]).decode().split("<>")
    is_nested = Feature.NESTED_PROVIDERS in version
    described = []
    for _, uuid, name, generation, _, parent, root, _ in records:
        links: Any = msgspec.Raw(uuid.join(around_uuid))
        provider = shape(uuid, name, generation, links)
        if is_nested:
            provider.parent_provider_uuid, provider.root_provider_uuid = parent, root
        described.append(provider)
    return described
