"""A provider's inventories."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, replace

from placement.api.bodies import Body, ClassKey, UpperName, by_class
from placement.api.handlers.providers import provider_in_path
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.api.versions import Feature, Version
from placement.objects.errors import BadInput, InventoryInUse, NotFound, StaleGeneration
from placement.objects.inventory import MAX_AMOUNT, InventorySpec
from placement.services import inventories

Unit = Annotated[int, Meta(ge=1, le=MAX_AMOUNT)]


class Inventory(Body, kw_only=True):
    total: Unit
    reserved: Annotated[int, Meta(ge=0, le=MAX_AMOUNT)] = 0
    min_unit: Unit = 1
    max_unit: Unit = MAX_AMOUNT
    step_size: Unit = 1
    allocation_ratio: Annotated[float, Meta(ge=0, le=3.40282e38)] = 1.0
    resource_provider_generation: int | UnsetType = UNSET  # ignored, so that a read can be sent back


class NewInventory(Inventory, kw_only=True):
    resource_class: UpperName


class OneInventory(Inventory, kw_only=True):
    resource_provider_generation: int


class Inventories(Body, kw_only=True):
    resource_provider_generation: int
    inventories: dict[ClassKey, Inventory]


def index(call: Call, uuid: str) -> Reply:
    """List a provider's inventories."""
    found = inventories.read(call.database, provider_in_path(uuid))
    return Reply(_all(found.generation, found.specs), changed_at=max(found.changed_at.values(), default=None))


def replace_all(call: Call, uuid: str) -> Reply:
    """Replace all of a provider's inventories."""
    uuid, body = provider_in_path(uuid), call.body(Inventories)
    specs = specs_of(body, call.version)
    generation = inventories.replace_all(call.database, uuid, specs, body.resource_provider_generation)
    return Reply(_all(generation, specs))


def delete_all(call: Call, uuid: str) -> Reply:
    """Delete all of a provider's inventories."""
    inventories.replace_all(call.database, provider_in_path(uuid), {}, None)
    return NO_CONTENT


def create(call: Call, uuid: str) -> Reply:
    """Add one inventory to a provider."""
    uuid, body = provider_in_path(uuid), call.body(NewInventory)
    name = body.resource_class
    spec = _spec(name, body, call.version)
    generation = inventories.add(call.database, uuid, name, spec)
    return Reply(_one(generation, spec), 201, f"/resource_providers/{uuid}/inventories/{name}")


def show(call: Call, uuid: str, resource_class: str) -> Reply:
    """Show one inventory."""
    found = inventories.read(call.database, provider_in_path(uuid))
    if resource_class not in found.specs:
        raise NotFound(f"No inventory of class {resource_class} for {uuid}.")
    return Reply(_one(found.generation, found.specs[resource_class]), changed_at=found.changed_at[resource_class])


def update(call: Call, uuid: str, resource_class: str) -> Reply:
    """Replace one inventory."""
    uuid, body = provider_in_path(uuid), call.body(OneInventory)
    spec = _spec(resource_class, body, call.version)
    generation = inventories.change(call.database, uuid, resource_class, spec, body.resource_provider_generation)
    return Reply(_one(generation, spec))


def delete(call: Call, uuid: str, resource_class: str) -> Reply:
    """Delete one inventory."""
    try:
        inventories.delete(call.database, provider_in_path(uuid), resource_class)
    except InventoryInUse as error:
        raise StaleGeneration(str(error)) from None  # on this one route, the protocol gives it that code
    return NO_CONTENT


def specs_of(body: Inventories, version: Version, field: str = "$") -> dict[str, InventorySpec]:
    """`field` is where `body` is in the request, for refusals."""
    classes = by_class(body.inventories, f"{field}.inventories")
    return {name: _spec(name, one, version, f"{field}.inventories.{name}") for name, one in classes.items()}


def _spec(name: str, body: Inventory, version: Version, place: str = "$") -> InventorySpec:
    spec = InventorySpec(*(getattr(body, field) for field in InventorySpec.__struct_fields__))
    problem = None
    if spec.capacity < 0:
        problem = "reserved is greater than total"
    elif spec.capacity == 0 and Feature.FULLY_RESERVED not in version:
        problem = f"it has no capacity, which needs microversion {Feature.FULLY_RESERVED.version}"
    elif Feature.STRICT_INPUT in version:
        # Reserving everything, or a ratio of 0, is how an inventory is taken out of service.
        largest = min(spec.max_unit, replace(spec, reserved=0).capacity or MAX_AMOUNT)
        if spec.smallest_amount > largest:
            problem = (
                f"no amount could ever fit, as min_unit and step_size bar all below {spec.smallest_amount}, "
                f"and max_unit and total all above {largest}"
            )
    if problem:
        raise BadInput(f"Invalid inventory for '{name}': {problem}{'.' if place == '$' else f' - at `{place}`'}")
    return spec


def _all(generation: int, specs: Mapping[str, InventorySpec]) -> object:
    return {"resource_provider_generation": generation, "inventories": specs}


def _one(generation: int, spec: InventorySpec) -> object:
    return {**asdict(spec), "resource_provider_generation": generation}
