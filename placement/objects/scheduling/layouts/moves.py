"""What a consumer needs of another host, when its own is to be drained."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from placement.objects.claims import Consumer
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group, Request, Resources
from placement.objects.search.candidates import Candidate
from placement.objects.tree import Provider


class Part(Struct, frozen=True, order=True):
    """What is held on one provider."""

    resources: Resources
    is_on_child: bool
    traits: tuple[str, ...]  # of a child


class Needs(Struct, frozen=True):
    """Equal for consumers that could take each other's places."""

    parts: tuple[Part, ...]
    pools: frozenset[str]  # to which the new host must be linked
    other_hosts: frozenset[int]  # on which it also holds something, as in an evacuation

    def request(self, all_traits: frozenset[str], isolate: bool) -> Request:
        groups = []
        for number, part in enumerate(self.parts, 1):
            required = tuple(frozenset([trait]) for trait in part.traits)
            forbidden = all_traits.difference(part.traits) if part.is_on_child else frozenset([POOL_TRAIT])
            groups.append(Group(str(number), part.resources, required, forbidden))
        return Request(tuple(groups), isolate=isolate and len(groups) > 1)


class Departure(Struct, eq=False):
    consumer: Consumer
    leaves: list[Provider]
    needs: Needs

    @classmethod
    def of(cls, consumer: Consumer, providers: Mapping[str, Provider], drained: Collection[int]) -> "Departure":
        """`providers` are by UUID."""
        held: dict[str, list[tuple[str, int]]] = {}
        for (uuid, name), amount in sorted(consumer.amounts.items()):
            held.setdefault(uuid, []).append((name, amount))
        own = [providers[uuid] for uuid in held if not providers[uuid].is_pool]
        leaves = [provider for provider in own if provider.root_id in drained]
        parts = (
            Part(tuple(held[one.uuid]), True, tuple(sorted(one.traits)))
            if one.parent_id is not None
            else Part(tuple(held[one.uuid]), False, ())
            for one in leaves
        )
        pools = frozenset(uuid for uuid in held if providers[uuid].is_pool)
        other_hosts = frozenset(provider.root_id for provider in own if provider.root_id not in drained)
        return cls(consumer, leaves, Needs(tuple(sorted(parts)), pools, other_hosts))

    def amounts_on(self, host: Candidate) -> dict[tuple[str, str], int]:
        """All that it would hold after the move, by provider UUID and class."""
        left = {provider.uuid for provider in self.leaves}
        kept = {key: amount for key, amount in self.consumer.amounts.items() if key[0] not in left}
        return {(provider.uuid, name): amount for provider, name, amount in host.takes} | kept


class Plan(Struct):
    moves: dict[Departure, Candidate | None]  # None: it has nowhere to go
    is_exact: bool
    host_names: dict[int, str]  # of those that are drained
