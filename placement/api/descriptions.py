"""How a provider looks in an answer. Handlers and the commands' --json both use this."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType

from placement.api.bodies import Uuid, since
from placement.api.versions import LATEST, Feature, Version
from placement.objects.inventory import InventorySpec
from placement.objects.records import Parts

_LINKS = {
    "inventories": None,
    "usages": None,
    "aggregates": Feature.AGGREGATES,
    "traits": Feature.TRAITS,
    "allocations": Feature.ALLOCATIONS_LINK,
}


class Link(Struct, gc=False):
    rel: str
    href: str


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


class Host(Struct):
    resource_providers: list[ExpandedProvider]
    pools: list[ExpandedProvider]


def expand(rows: Sequence[Any], parts: Parts, base: str = "/resource_providers/") -> list[ExpandedProvider]:
    described = describe(ExpandedProvider, rows, base, LATEST)
    for (provider_id, *_), provider in zip(rows, described, strict=True):
        for name, values in parts.items():
            setattr(provider, name, values[provider_id])
    return described


def describe(shape: type[Shape], records: Iterable[Any], base: str, version: Version) -> list[Shape]:
    tails = [("self", ""), *((rel, f"/{rel}") for rel, feature in _LINKS.items() if feature in version)]
    # Links are most of a listing's bytes. They are encoded once, with <> for the UUID, as no quoted URL can hold that.
    around_uuid = msgspec.json.encode([Link(rel, f"{base}<>{tail}") for rel, tail in tails]).decode().split("<>")
    joined: Any = msgspec.Raw
    return [
        shape(uuid, name, generation, joined(uuid.join(around_uuid)), parent, root)
        for _, uuid, name, generation, _, parent, root, _ in records
    ]
