"""Writing allocations: for one consumer, for several, and together with inventories."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from placement.api.bodies import (
    NOT_EMPTY,
    Body,
    ClassKey,
    Label,
    Text,
    UpperName,
    Uuid,
    by_class,
    by_uuid,
    invalid,
    since,
    uuid_in,
)
from placement.api.handlers.inventories import Inventories, specs_of
from placement.api.operation import NO_CONTENT, Call, Reply
from placement.api.versions import Feature
from placement.objects.claims import Claim, InventoryKey, Owner
from placement.objects.errors import BadInput, NotFound
from placement.objects.names import canonical_uuid
from placement.objects.scheduling.rules.mapping_keys import read_echo
from placement.services import claims

MAX_CONSUMERS = 10_000

Amounts = Annotated[dict[ClassKey, Annotated[int, Meta(ge=1, le=2**63 - 1)]], NOT_EMPTY]
Mappings = Annotated[dict[str, Annotated[list[Uuid], NOT_EMPTY]], NOT_EMPTY]
_IGNORED = "Ignored, so that a candidate can be sent as it came."
_MAPPINGS = "As in the candidate. Keys that begin `_butterfly_` give the workload and server group; others are ignored."


class Taken(Body, kw_only=True):
    resources: Amounts
    generation: int | UnsetType = UNSET  # ignored, so that a read can be sent back


class Allocations(Body, kw_only=True):
    allocations: dict[Uuid, Taken]
    project_id: Annotated[Text, since(Feature.CONSUMER_OWNER)]
    user_id: Annotated[Text, since(Feature.CONSUMER_OWNER)]
    consumer_generation: Annotated[int | None, since(Feature.CONSUMER_GENERATION, "null for a new consumer.")]
    consumer_type: Annotated[UpperName, since(Feature.CONSUMER_TYPES)]
    mappings: Annotated[Mappings, since(Feature.MAPPINGS, _MAPPINGS)] | UnsetType = UNSET
    score: Annotated[float, since(Feature.SCHEDULING, _IGNORED)] | UnsetType = UNSET
    workload: Annotated[Label | None, since(Feature.WORKLOADS, "Kept if left out; null removes it.")] | UnsetType = (
        UNSET
    )


class ProviderReference(Body):
    uuid: Uuid


class ListedTaken(Body):
    resource_provider: ProviderReference
    resources: Amounts


class ListedAllocations(Body):
    """The form of `Allocations` before 1.12."""

    allocations: Annotated[list[ListedTaken], NOT_EMPTY]
    project_id: Annotated[Text, since(Feature.CONSUMER_OWNER)]
    user_id: Annotated[Text, since(Feature.CONSUMER_OWNER)]


SeveralAllocations = Annotated[dict[Uuid, Allocations], Meta(min_length=1, max_length=MAX_CONSUMERS)]


class Reshape(Body):
    inventories: Annotated[dict[Uuid, Inventories], NOT_EMPTY]
    allocations: Annotated[dict[Uuid, Allocations], Meta(max_length=MAX_CONSUMERS)]


def replace_one(call: Call, consumer_uuid: str) -> Reply:
    """Replace what a consumer holds.

    Before 1.12, `allocations` is a list of `{"resource_provider": {"uuid": ...}, "resources": ...}`.
    """
    uuid = canonical_uuid(consumer_uuid)
    if uuid is None:
        raise BadInput(f"Malformed consumer_uuid: {consumer_uuid!r} is not a 'uuid'.")
    if Feature.ALLOCATIONS_BY_PROVIDER in call.version:
        claim = _claim(uuid, call.body(Allocations), "$")
        if not claim.amounts and Feature.CONSUMER_GENERATION not in call.version:
            raise invalid("The `object` should be non-empty - at `$.allocations`")
    else:
        body = call.body(ListedAllocations)
        is_owned = Feature.CONSUMER_OWNER in call.version
        listed = ((uuid_in(one.resource_provider.uuid, "$.allocations"), one.resources) for one in body.allocations)
        owner = Owner(body.project_id, body.user_id) if is_owned else call.service.unknown_owner
        claim = Claim(uuid, _amounts(listed, "$.allocations"), owner)
    claims.write(call.database, [claim])
    return NO_CONTENT


def replace_several(call: Call) -> Reply:
    """Replace what several consumers hold, all or nothing."""
    body: Mapping[str, Allocations] = call.body(SeveralAllocations)
    claims.write(call.database, _claims(body, "$"))
    return NO_CONTENT


def release(call: Call, consumer_uuid: str) -> Reply:
    """Delete a consumer and all that it holds."""
    uuid = canonical_uuid(consumer_uuid)
    if uuid is None:
        raise NotFound(f"No allocations for consumer '{consumer_uuid}'.")
    claims.release(call.database, uuid)
    return NO_CONTENT


def reshape(call: Call) -> Reply:
    """Replace inventories and allocations together, as when resources move to child providers."""
    body = call.body(Reshape)
    shapes = {
        uuid: (shape.resource_provider_generation, specs_of(shape, call.version, f"$.inventories.{uuid}"))
        for uuid, shape in by_uuid(body.inventories, "$.inventories").items()
    }
    claims.reshape(call.database, shapes, _claims(body.allocations, "$.allocations"))
    return NO_CONTENT


def _claims(bodies: Mapping[str, Allocations], field: str) -> list[Claim]:
    return [_claim(uuid, body, f"{field}.{uuid}") for uuid, body in by_uuid(bodies, field).items()]


def _claim(uuid: str, body: Allocations, field: str) -> Claim:
    for suffix, mapped in (body.mappings or {}).items():
        for provider in mapped:
            uuid_in(provider, f"{field}.mappings.{suffix}")
    taken = by_uuid(body.allocations, f"{field}.allocations")
    amounts = _amounts(((provider, one.resources) for provider, one in taken.items()), f"{field}.allocations")
    owner = Owner(body.project_id, body.user_id)
    echo = read_echo(body.mappings, f"{field}.mappings".removeprefix("$.")) if body.mappings else None
    return Claim(uuid, amounts, owner, body.consumer_generation, body.consumer_type, body.workload, echo)


def _amounts(taken: Iterable[tuple[str, Mapping[str, int]]], field: str) -> dict[InventoryKey, int]:
    amounts = {}
    for provider, resources in taken:
        for name, amount in by_class(resources, f"{field}.{provider}.resources").items():
            if (provider, name) in amounts:
                raise invalid(f"{name} on {provider} is given twice - at `{field}`")
            amounts[provider, name] = amount
    return amounts
