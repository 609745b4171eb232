"""Writes of allocations, and the rules for granting them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec import UNSET, Struct, UnsetType

from placement.objects.errors import CapacityExceeded, InventoryMissing, StaleGeneration, UnitConstraint
from placement.objects.inventory import Stock, has_capacity, within_units
from placement.objects.scheduling.rules.affinity import ServerGroup

# A provider's UUID and a class.
InventoryKey = tuple[str, str]


class Owner(Struct, frozen=True):
    project_id: str
    user_id: str


class Membership(Struct, frozen=True):
    """What a consumer belongs to. It outlives the consumer's allocations."""

    workload: str | None = None
    from_flavor: bool = False  # otherwise it was set by hand, and no flavor replaces it
    server_group: str | None = None

    def __bool__(self) -> bool:
        return bool(self.workload or self.server_group)

    @property
    def is_by_hand(self) -> bool:
        return bool(self.workload) and not self.from_flavor


class Echo(Struct, frozen=True):
    """What a claim's `mappings` bring back from the search that chose its host."""

    workload: str | None = None
    group: ServerGroup | None = None


class Claim(Struct, frozen=True):
    """All that one consumer is to hold. What is UNSET is not checked, or stays as it is."""

    consumer: str
    amounts: dict[InventoryKey, int]
    owner: Owner
    generation: int | UnsetType | None = UNSET  # None: the consumer must be new
    consumer_type: str | UnsetType = UNSET
    workload: str | UnsetType | None = UNSET
    echo: Echo | None = None  # None: it has no `mappings`

    @property
    def group(self) -> ServerGroup | None:
        return self.echo.group if self.echo else None

    @property
    def names_a_membership(self) -> bool:
        return bool(self.workload or (self.echo and (self.echo.workload or self.echo.group)))


class Consumer(Struct):
    uuid: str
    generation: int
    owner: Owner
    consumer_type: str | None
    amounts: dict[InventoryKey, int]
    membership: Membership = Membership()
    stands_in_for: str | None = None  # the consumer that handed it these allocations, in order to move
    moving_to: int | None = None  # the host that it has taken while it still holds its old one

    @property
    def workload(self) -> str | None:
        return self.membership.workload

    @property
    def server(self) -> str:
        """A consumer and its stand-in are one server."""
        return self.stands_in_for or self.uuid

    def hosts(self, host_of: Mapping[str, int]) -> frozenset[int]:
        """`host_of` has each provider's root, pools apart."""
        return frozenset(host_of[provider] for provider, _ in self.amounts if provider in host_of)


def check_generation(claim: Claim, consumer: Consumer | None) -> None:
    current = consumer.generation if consumer else None
    if claim.generation is not UNSET and claim.generation != current:
        sent, stored = ("null" if value is None else value for value in (claim.generation, current))
        raise StaleGeneration(
            f"There is a consumer generation conflict for {claim.consumer}: it is {stored}, not {sent}."
            + (" The consumer already holds allocations." if claim.generation is None else "")
        )


def changes_in_use(
    taken: Iterable[tuple[InventoryKey, int]],
    released: Iterable[tuple[InventoryKey, int]],
    stocks: Mapping[InventoryKey, Stock],
    new_units: Collection[InventoryKey],
) -> dict[InventoryKey, int]:
    """How each inventory's use changes. Refuses what does not fit, unless it leaves things no worse.

    `new_units` are the inventories whose unit limits the same write changes.
    """
    freed = Counter(released)
    returned: defaultdict[InventoryKey, int] = defaultdict(int)
    for (key, amount), times in freed.items():
        returned[key] += amount * times
    asked: defaultdict[InventoryKey, int] = defaultdict(int)
    for (key, amount), times in Counter(taken).items():
        if key not in stocks:
            provider, name = key
            raise InventoryMissing(
                f"Unable to allocate inventory: Inventory for '{name}' on resource provider '{provider}' does not "
                f"exist, so it cannot give {amount} {name}."
            )
        # Limits that were set since do not count for what is held already.
        if times > freed.get((key, amount), 0) or key in new_units:
            _check_units(key, amount, stocks[key])
        asked[key] += amount * times
    changes = {key: -amount for key, amount in returned.items()}
    for key, amount in asked.items():
        change = changes[key] = amount + changes.get(key, 0)
        if change > 0 and not has_capacity(stocks[key], change):
            frees = f", and this write frees {returned[key]}" if key in returned else ""
            raise CapacityExceeded(f"{_refusal(key, amount)}: {_use(stocks[key])}{frees}.")
    return {key: change for key, change in changes.items() if change}


def _check_units(key: InventoryKey, amount: int, stock: Stock) -> None:
    if not within_units(stock, amount):
        raise UnitConstraint(
            f"{_refusal(key, amount)}: an amount must be from {stock.min_unit} (min_unit) to "
            f"{stock.max_unit} (max_unit) and a multiple of {stock.step_size} (step_size); {_use(stock)}."
        )


def _refusal(key: InventoryKey, amount: int) -> str:
    provider, name = key
    return f"Unable to allocate {amount} {name} on resource provider {provider}"


def _use(stock: Stock) -> str:
    return f"{stock.used} is used of a capacity of {stock.capacity}"
