"""What `dense` knows of a fleet: the kinds of consumer that it runs, and how much it has of each class."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

from msgspec import Struct

from placement.objects.lazy import lazy
from placement.objects.request import Resources

# The amounts that a consumer holds on one provider, each with the number of providers on which it holds them.
Kind = tuple[tuple[Resources, int], ...]

# These bound the work of weighing a host, whatever consumers hold.
_MOST_KINDS = 32
_MOST_PARTS = _MOST_CLASSES_IN_A_PART = 8


class Supply(Struct, frozen=True):
    """Of one class, over all hosts. Pools are left out."""

    hosts: int  # those that have it
    capacity: float
    used: float


@dataclass(frozen=True)
class Mix:
    kinds: dict[Kind, int]  # the commonest, with their numbers in a sample of the consumers
    supplies: dict[str, Supply]
    hosts: int

    @lazy
    def rarities(self) -> dict[int, float]:
        """By the code of each class, the share of hosts that lack it."""
        return {code_of(name): 1 - supply.hosts / self.hosts for name, supply in self.supplies.items()}


@lru_cache(maxsize=4096)
def code_of(name: str) -> int:
    """A number for a class, to stand for it in arrays."""
    return int.from_bytes(blake2b(name.encode(), digest_size=7).digest())


def kind_of(parts: Iterable[Resources]) -> Kind:
    counts = Counter(tuple(sorted(part)[:_MOST_CLASSES_IN_A_PART]) for part in parts)
    return tuple(sorted(counts.items())[:_MOST_PARTS])


def commonest_kinds(consumers: Iterable[Mapping[int, Mapping[str, int]]]) -> dict[Kind, int]:
    """Each consumer is given as its amounts by provider and class. Of kinds as common, the first met is kept."""
    kinds = Counter(kind_of(tuple(amounts.items()) for amounts in held.values()) for held in consumers)
    return dict(kinds.most_common(_MOST_KINDS))
