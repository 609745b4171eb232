"""A provider's aggregates."""

from typing import Annotated

from msgspec import Meta, UnsetType

from placement.api.bodies import Body, Uuid, since, uuids_in
from placement.api.handlers.providers import provider_in_path
from placement.api.operation import Call, Reply
from placement.api.versions import Feature
from placement.objects.records import Labels
from placement.services import labels

AggregateList = Annotated[list[Uuid], Meta(description="Before 1.19, this list is the whole body of a PUT.")]


class ProviderAggregates(Body, kw_only=True):
    aggregates: AggregateList
    resource_provider_generation: Annotated[int, since(Feature.AGGREGATE_GENERATION)] | UnsetType


def index(call: Call, uuid: str) -> Reply:
    """List a provider's aggregates."""
    return _reply(labels.aggregates(call.database, provider_in_path(uuid)))


def replace_all(call: Call, uuid: str) -> Reply:
    """Replace a provider's aggregates."""
    uuid = provider_in_path(uuid)
    generation = None
    if Feature.AGGREGATE_GENERATION in call.version:
        body = call.body(ProviderAggregates)
        names, generation = body.aggregates, body.resource_provider_generation or 0
    else:
        names = call.body(list[str])
    return _reply(labels.set_aggregates(call.database, uuid, uuids_in(names, "$.aggregates"), generation))


def _reply(found: Labels) -> Reply:
    return Reply(ProviderAggregates(aggregates=found.names, resource_provider_generation=found.generation))
