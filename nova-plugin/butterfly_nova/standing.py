"""How a host stands under the soft rules, as the service writes it in the keys of a candidate's `mappings`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

_OTHERS = re.compile(r"_butterfly_standing_(clean|conflict)_([-0-9pe]+)")
_PEERS = re.compile(r"_butterfly_peers_([0-9a-z]+)_([0-9a-z]+)_([0-9]+)_([0-9]+)_([-0-9pe]+)")
_THIS_HOST = "h"


@dataclass(frozen=True)
class Area:
    """A host, rack or zone in which a rule of the workload with itself counts servers."""

    rule: str
    name: str


@dataclass(frozen=True)
class Peers:
    """The servers of the workload in one area, when the search was made. A negative weight repels."""

    area: Area
    count: int
    max_together: int
    weight: float


@dataclass(frozen=True)
class Standing:
    """`conflict` and `pull` come from other workloads, so the servers of this request do not change them."""

    conflict: bool
    pull: float
    peers: list[Peers]

    def score(self, arrivals: Counter[Area]) -> tuple[bool, float]:
        """Whether the host is free of conflicts, and its net weight. Higher is better."""
        conflict, pull = self.conflict, self.pull
        # A host can be in several areas of one rule. The fullest counts.
        fullest: dict[str, tuple[int, int, float]] = {}
        for peers in self.peers:
            found = peers.count + arrivals[peers.area], peers.max_together, peers.weight
            fullest[peers.area.rule] = max(found, fullest.get(peers.area.rule, found))
        for count, max_together, weight in fullest.values():
            pull += weight * count
            conflict |= weight < 0 and count >= max_together
        return not conflict, pull


def read_standing(host: str, keys: Iterable[str]) -> Standing:
    """Without our keys, as from OpenStack Placement, every host stands alike."""
    conflict, pull, peers = False, 0.0, []
    for key in keys:
        if found := _OTHERS.fullmatch(key):
            conflict, pull = found[1] == "conflict", _number(found[2])
        elif found := _PEERS.fullmatch(key):
            rule, area, count, max_together, weight = found.groups()
            name = host if area == _THIS_HOST else area
            peers.append(Peers(Area(rule, name), int(count), int(max_together), _number(weight)))
    return Standing(conflict, pull, peers)


def _number(text: str) -> float:
    # A key may not hold a full stop.
    return float(text.replace("p", "."))
