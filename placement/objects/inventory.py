"""An inventory, its capacity, and the one rule for whether an amount fits it."""

from decimal import Decimal
from typing import Any

from msgspec import Struct

MAX_AMOUNT = 2**31 - 1
# Far above anything that can be allocated, and safe to add to in a 64-bit column.
MAX_CAPACITY = 2**62


class InventorySpec(Struct, frozen=True, gc=False):
    """An inventory as its owner states it."""

    total: int
    reserved: int = 0
    min_unit: int = 1
    max_unit: int = MAX_AMOUNT
    step_size: int = 1
    allocation_ratio: float = 1.0

    @property
    def capacity(self) -> int:
        """Worked out in decimal, where 100 x 1.15 is 115 and not a shade under."""
        return min(int((self.total - self.reserved) * Decimal(repr(self.allocation_ratio))), MAX_CAPACITY)

    @property
    def units(self) -> tuple[int, int, int]:
        return self.min_unit, self.max_unit, self.step_size

    @property
    def smallest_amount(self) -> int:
        """min_unit, rounded up to a step."""
        return -(-self.min_unit // self.step_size) * self.step_size


class Stock(Struct, frozen=True, gc=False):
    """What searches and claims need to know of an inventory."""

    capacity: int
    used: int
    min_unit: int
    max_unit: int
    step_size: int

    @property
    def room(self) -> int:
        """The most that one consumer's amounts may add up to."""
        return min(self.capacity - self.used, self.max_unit)

    @property
    def largest_amount(self) -> int:
        """The largest amount that fits, or 0."""
        amount = self.room - self.room % self.step_size
        return amount if amount >= self.min_unit else 0


# These take a Stock or a table's columns, and give a bool or an SQL condition.


def has_capacity(stock: Any, amount: Any) -> Any:
    return stock.capacity - stock.used >= amount


def within_units(stock: Any, amount: Any) -> Any:
    # The test for a step of 1 is redundant, but it tells a query planner that most rows pass.
    on_step = (stock.step_size == 1) | (amount % stock.step_size == 0)
    return (stock.min_unit <= amount) & (stock.max_unit >= amount) & on_step


def fits(stock: Any, amount: Any) -> Any:
    return has_capacity(stock, amount) & within_units(stock, amount)
