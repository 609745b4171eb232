"""Reading allocations."""

from typing import Annotated

from msgspec import UNSET, Struct, UnsetType

from placement.api.bodies import Uuid, since
from placement.api.handlers.providers import provider_in_path
from placement.api.operation import Call, Reply, latest_change
from placement.api.versions import Feature
from placement.objects.names import UNKNOWN_TYPE, canonical_uuid
from placement.services import claims

_CONSUMER_GENERATION = 4  # a row is much quicker to read by position than by name


class HeldOnProvider(Struct, gc=False):
    resources: dict[str, int]
    generation: int


class ConsumerAllocations(Struct):
    """An unknown consumer has only `allocations`, which is empty."""

    allocations: dict[Uuid, HeldOnProvider]
    project_id: Annotated[str, since(Feature.ALLOCATIONS_BY_PROVIDER)] | UnsetType = UNSET
    user_id: Annotated[str, since(Feature.ALLOCATIONS_BY_PROVIDER)] | UnsetType = UNSET
    consumer_generation: Annotated[int, since(Feature.CONSUMER_GENERATION)] | UnsetType = UNSET
    consumer_type: Annotated[str, since(Feature.CONSUMER_TYPES)] | UnsetType = UNSET
    workload: Annotated[str | None, since(Feature.WORKLOADS)] | UnsetType = UNSET


class HeldByConsumer(Struct, gc=False):
    resources: dict[str, int]
    consumer_generation: Annotated[int, since(Feature.CONSUMER_GENERATION)] | UnsetType = UNSET


class ProviderAllocations(Struct):
    allocations: dict[Uuid, HeldByConsumer]
    resource_provider_generation: int


def of_consumer(call: Call, consumer_uuid: str) -> Reply:
    """Show what a consumer holds."""
    uuid = canonical_uuid(consumer_uuid)
    rows = claims.held_by(call.database, uuid) if uuid else []
    if not rows:
        return Reply(ConsumerAllocations({}))
    held: dict[str, HeldOnProvider] = {}
    for provider, generation, name, amount, *_ in rows:
        held.setdefault(provider, HeldOnProvider({}, generation)).resources[name] = amount
    consumer = rows[0]
    owner, kind = (consumer.project_id, consumer.user_id), consumer.consumer_type or UNKNOWN_TYPE
    body = ConsumerAllocations(held, *owner, consumer.consumer_generation, kind, consumer.workload)
    return Reply(body, changed_at=consumer.changed_at)


def on_provider(call: Call, uuid: str) -> Reply:
    """Show what each consumer holds on a provider."""
    # Consumers' times and generations double the cost, and nova-compute's frequent read at 1.0 shows neither.
    reads_consumers = Feature.CACHE_HEADERS in call.version
    provider_generation, rows = claims.held_on(call.database, provider_in_path(uuid), reads_consumers)
    held: dict[str, HeldByConsumer] = {}
    for row in rows:
        _, consumer, name, amount = row[:4]
        if consumer not in held:
            held[consumer] = HeldByConsumer({}, row[_CONSUMER_GENERATION] if reads_consumers else UNSET)
        held[consumer].resources[name] = amount
    changed_at = latest_change(rows) if reads_consumers else None
    return Reply(ProviderAllocations(held, provider_generation), changed_at=changed_at)
