"""The values that plain reads give, and that listings take."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from placement.objects.errors import NotFound
from placement.objects.inventory import InventorySpec
from placement.objects.request import Group

Specs = Mapping[str, InventorySpec]  # by resource class
# What a listing can add to each provider.
PARTS = ("inventories", "usages", "traits", "aggregates")
# By name of part, its value for each provider's id.
Parts = dict[str, Mapping[int, Any]]


class ProviderRecord(NamedTuple):
    id: int
    uuid: str
    name: str
    generation: int
    root_id: int
    parent_uuid: str | None
    root_uuid: str
    changed_at: datetime


def provider_not_found(uuid: str) -> NotFound:
    return NotFound(f"No resource provider with uuid {uuid} found.")


class Inventories(NamedTuple):
    generation: int
    specs: Specs
    used: Mapping[str, int]
    changed_at: Mapping[str, datetime]


class Labels(NamedTuple):
    """A provider's traits, or its aggregates."""

    generation: int
    names: list[str]
    changed_at: datetime


class Page(Struct, frozen=True):
    """Pages go by UUID, so that the next one can be found even if the marker has been deleted."""

    limit: int | None = None
    marker: str | None = None


class Listing(Struct, frozen=True):
    """Which providers to list."""

    group: Group = Group()
    name: str | None = None
    uuid: str | None = None
    page: Page = Page()


class ClassCapacity(Struct, gc=False):
    capacity: Annotated[int, Meta(description="The sum of (total - reserved) * allocation_ratio.")]
    used: int
    free: Annotated[int, Meta(description="What is left. An overfull provider counts as 0.")]
    largest_free: Annotated[
        int, Meta(description="The largest amount that one provider would grant, within its unit limits.")
    ]
    providers: Annotated[int, Meta(description="How many providers have this class.")]
