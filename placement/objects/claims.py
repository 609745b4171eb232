"""Writes of allocations, and the rules for granting them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec import UNSET, Struct, UnsetType

from placement.objects.errors import CapacityExceeded, InventoryMissing, StaleGeneration, UnitConstraint
from placement.objects.inventory import Stock, has_capacity, within_units

# An inventory: its provider's UUID and its class.
Place = tuple[str, str]


class Owner(Struct, frozen=True):
    project_id: str
    user_id: str


class Claim(Struct, frozen=True):
    """All that one consumer is to hold. What is UNSET is not checked, or stays as it is."""

    consumer: str
    amounts: dict[Place, int]
    owner: Owner
    generation: int | UnsetType | None = UNSET  # None: the consumer must be new
    consumer_type: str | UnsetType = UNSET
    workload: str | UnsetType | None = UNSET


class Consumer(Struct):
    uuid: str
    generation: int
    owner: Owner
    consumer_type: str | None
    workload: str | None
    stands_in_for: str | None
    amounts: dict[Place, int]


def check_generation(claim: Claim, consumer: Consumer | None) -> None:
    current = consumer.generation if consumer else None
    if claim.generation is not UNSET and claim.generation != current:
        sent, stored = ("null" if value is None else value for value in (claim.generation, current))
        raise StaleGeneration(
            f"There is a consumer generation conflict for {claim.consumer}: it is {stored}, not {sent}."
            + (" The consumer already holds allocations." if claim.generation is None else "")
        )


def consumers_after(claims: Collection[Claim], before: Mapping[str, Consumer]) -> list[Consumer]:
    """The consumers that the claims leave. `before` also holds any that stand in for theirs.

    nova moves an instance by handing its allocations to a migration consumer and claiming afresh. The
    migration stands in for the instance meanwhile, and so carries the workload across.
    """
    stand_ins = {consumer.stands_in_for: consumer for consumer in before.values()}
    emptied = (before.get(claim.consumer) for claim in claims if not claim.amounts)
    handed_over = {frozenset(gone.amounts.items()): gone for gone in emptied if gone and gone.workload}
    after = []
    for claim in filter(lambda claim: claim.amounts, claims):
        old = before.get(claim.consumer)
        if old is None:
            old = Consumer(claim.consumer, 0, claim.owner, None, None, None, {})
            if stand_in := stand_ins.get(claim.consumer):
                old.workload = stand_in.workload
            elif handed_over and (giver := handed_over.pop(frozenset(claim.amounts.items()), None)):
                old.workload, old.stands_in_for = giver.workload, giver.stands_in_for or giver.uuid
        kind = old.consumer_type if claim.consumer_type is UNSET else claim.consumer_type
        workload = old.workload if claim.workload is UNSET else claim.workload
        generation = old.generation + 1
        after.append(Consumer(old.uuid, generation, claim.owner, kind, workload, old.stands_in_for, claim.amounts))
    return after


def changes_in_use(
    taken: Iterable[tuple[Place, int]],
    released: Iterable[tuple[Place, int]],
    stocks: Mapping[Place, Stock],
    new_units: Collection[Place],
) -> dict[Place, int]:
    """How each inventory's use changes. Refuses what does not fit, unless it leaves things no worse.

    `new_units` are the inventories whose unit limits the same write changes.
    """
    freed = Counter(released)
    changes: Counter[Place] = Counter()
    for (place, amount), times in freed.items():
        changes[place] -= amount * times
    asked: Counter[Place] = Counter()
    for place, amount in taken:
        if place not in stocks:
            raise InventoryMissing(f"{_refusal(place, amount)}: it has no inventory of that class.")
        if freed[place, amount] and place not in new_units:
            freed[place, amount] -= 1  # held already, so limits that were set since do not count
        else:
            _check_units(place, amount, stocks[place])
        asked[place] += amount
        changes[place] += amount
    for place, amount in asked.items():
        if changes[place] > 0 and not has_capacity(stocks[place], changes[place]):
            returned = f", and this write frees {amount - changes[place]}" if amount > changes[place] else ""
            raise CapacityExceeded(f"{_refusal(place, amount)}: {_use(stocks[place])}{returned}.")
    return {place: change for place, change in changes.items() if change}


def _check_units(place: Place, amount: int, stock: Stock) -> None:
    if not within_units(stock, amount):
        raise UnitConstraint(
            f"{_refusal(place, amount)}: an amount must be from {stock.min_unit} (min_unit) to "
            f"{stock.max_unit} (max_unit) and a multiple of {stock.step_size} (step_size); {_use(stock)}."
        )


def _refusal(place: Place, amount: int) -> str:
    provider, name = place
    return f"Unable to allocate {amount} {name} on resource provider {provider}"


def _use(stock: Stock) -> str:
    return f"{stock.used} is used of a capacity of {stock.capacity}"
