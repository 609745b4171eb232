"""Resource providers."""

from typing import Annotated, Any
from uuid import uuid4

from msgspec import UNSET, Meta, Struct, UnsetType

from placement.api import filters, paging
from placement.api.bodies import Body, Uuid, since, uuid_in
from placement.api.descriptions import ExpandedProvider, ResourceProvider, describe, expand
from placement.api.operation import NO_CONTENT, Call, Reply, latest_change
from placement.api.parameters import UUID_SCHEMA, Arguments, Parameter, as_choice
from placement.api.versions import Feature
from placement.objects.names import canonical_uuid
from placement.objects.records import PARTS, Listing, ProviderRecord, provider_not_found
from placement.objects.request import Request
from placement.services import listing, providers

# A part is shown only to those who may read it on its own route.
_RULES_OF_PARTS = {
    "inventories": "placement:resource_providers:inventories:list",
    "usages": "placement:resource_providers:usages",
    "traits": "placement:resource_providers:traits:list",
    "aggregates": "placement:resource_providers:aggregates:list",
}
_PAGING = paging.Paging(default=None, most=1_000_000, since=Feature.BULK_READS)

PARAMETERS = (
    Parameter("name", "Only the provider with this name or, if there is none, with it in another letter case."),
    Parameter("uuid", "Only the provider with this UUID.", schema=UUID_SCHEMA),
    Parameter("member_of", filters.MEMBER_OF, Feature.PROVIDERS_BY_AGGREGATE, is_repeatable=True),
    Parameter("resources", filters.RESOURCES, Feature.PROVIDERS_BY_RESOURCES),
    Parameter("in_tree", filters.IN_TREE, Feature.NESTED_PROVIDERS, UUID_SCHEMA),
    Parameter("required", filters.REQUIRED, Feature.PROVIDERS_BY_TRAIT, is_repeatable=True),
    Parameter(
        "expand",
        f"Parts to show with each provider, with commas between: {', '.join(PARTS)}. "
        "Each needs the policy rule of its own route too.",
        Feature.BULK_READS,
        {"type": "string", "examples": [",".join(PARTS)]},
    ),
    *_PAGING.parameters,
)


class ProviderChange(Body, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    parent_provider_uuid: Annotated[Uuid | None, since(Feature.NESTED_PROVIDERS)] | UnsetType = UNSET


class NewProvider(ProviderChange, kw_only=True):
    uuid: Uuid | UnsetType = UNSET


class ResourceProviders(Struct):
    resource_providers: list[ExpandedProvider]
    links: Annotated[paging.NextLinks, since(Feature.BULK_READS)] | UnsetType = UNSET


def provider_in_path(text: str) -> str:
    uuid = canonical_uuid(text)
    if uuid is None:
        raise provider_not_found(text)
    return uuid


def index(call: Call) -> Reply:
    """List resource providers."""
    arguments = call.arguments()
    one_membership = Feature.ONE_MEMBERSHIP in call.version
    group = filters.parse_group(arguments, "", spans_root=one_membership)
    hosts = call.service.scheduler.query(Request((group,))) if one_membership and group.resources else None
    wanted = Listing(group, arguments.verbatim.get("name"), arguments.one("uuid"), _PAGING.page(arguments))
    rows, parts = listing.providers(call.database, call.service.cache, wanted, hosts, _parts_to_expand(call, arguments))
    base = call.href("/resource_providers/")
    listed: list[Any] = expand(rows, parts, base) if parts else describe(ResourceProvider, rows, base, call.version)
    # Deleting an inventory or releasing a claim leaves no time of change behind, so parts count as changed just now.
    changed_at = None if parts else latest_change(rows)
    return Reply(ResourceProviders(*paging.cut(call, wanted.page, listed)), changed_at=changed_at)


def create(call: Call) -> Reply:
    """Create a resource provider.

    Before 1.20 the answer is 201, with no body.
    """
    body = call.body(NewProvider)
    uuid = str(uuid4()) if body.uuid is UNSET else uuid_in(body.uuid, "$.uuid")
    provider = providers.create(call.database, uuid, body.name, _parent(body) or None)
    reply = _reply(call, provider) if Feature.CREATED_PROVIDER_BODY in call.version else Reply(status=201)
    reply.location = f"/resource_providers/{uuid}"
    return reply


def show(call: Call, uuid: str) -> Reply:
    """Show a resource provider."""
    return _reply(call, providers.get(call.database, provider_in_path(uuid)))


def update(call: Call, uuid: str) -> Reply:
    """Rename a resource provider, or change its parent."""
    uuid, body = provider_in_path(uuid), call.body(ProviderChange)
    may_reparent = Feature.REPARENTING in call.version
    return _reply(call, providers.update(call.database, uuid, body.name, _parent(body), may_reparent))


def delete(call: Call, uuid: str) -> Reply:
    """Delete a resource provider that has no children and no allocations."""
    providers.delete(call.database, provider_in_path(uuid))
    return NO_CONTENT


def _parent(body: ProviderChange) -> str | UnsetType | None:
    parent = body.parent_provider_uuid
    return uuid_in(parent, "$.parent_provider_uuid") if isinstance(parent, str) else parent


def _reply(call: Call, provider: ProviderRecord) -> Reply:
    described = describe(ResourceProvider, [provider], call.href("/resource_providers/"), call.version)
    return Reply(described[0], changed_at=provider.changed_at)


def _parts_to_expand(call: Call, arguments: Arguments) -> set[str]:
    text = arguments.one("expand")
    listed = [] if text is None else text.lower().split(",")
    names = {as_choice("expand", name.strip(), PARTS) for name in listed}
    for name in sorted(names):
        call.authorise(_RULES_OF_PARTS[name])
    return names
