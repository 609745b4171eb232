"""Rules by which workloads attract or repel.

A consumer runs on a host if it holds resources in that tree, pools apart. Consumers are together if their hosts share
an area: an aggregate of the rule's scope, or else the host itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Policy = Literal["soft-anti-affinity", "soft-affinity", "anti-affinity", "affinity"]
# An aggregate's UUID, or the id of a host that stands alone.
Area = str | int
# For one scope, the aggregates of each host that is in any.
Aggregates = Mapping[int, Sequence[str]]


def areas_of(host: int, aggregates: Aggregates) -> Sequence[Area]:
    return aggregates.get(host) or (host,)


class Resident(NamedTuple):
    """A consumer on one of its hosts."""

    consumer: str
    server: str  # the consumer that it stands in for, or else itself
    label: str  # its workload, or its server group
    host: int
    is_leaving: bool = False  # its server has taken a new host. It still repels here, but no longer attracts

    @property
    def is_on_old_host(self) -> bool:
        """Whether its server is moving away from here, with or without a new host yet."""
        return self.is_leaving or self.consumer != self.server


class Rule(Struct, frozen=True):
    name: str
    workloads: tuple[str, str]
    policy: Policy
    weight: float = 1.0
    scope: str | None = None
    max_together: int = 1

    @property
    def is_hard(self) -> bool:
        return not self.policy.startswith("soft-")

    @property
    def repels(self) -> bool:
        return self.policy.endswith("anti-affinity")

    @property
    def binds_one_workload(self) -> bool:
        first, second = self.workloads
        return first == second

    @property
    def takes_a_cap(self) -> bool:
        return self.repels and self.binds_one_workload

    def partner_of(self, workload: str) -> str:
        first, second = self.workloads
        return second if workload == first else first

    def is_broken(self, partners: Any, partner_runs: bool) -> Any:
        """Whether one more consumer would break it beside this many partners: a number, or an array by host."""
        return partners >= self.max_together if self.repels else (partners == 0) & partner_runs

    def pull(self, partners: Any) -> Any:
        """How much a soft rule favours a host that has this many partners."""
        return partners * (-self.weight if self.repels else self.weight)

    def obstacle(self, workload: str, of_many: bool = False) -> str:
        """What is wrong with the hosts that the rule bars. It completes "the host ..." or "the hosts ..."."""
        count = f"{self.max_together} of " if self.max_together > 1 else ""
        run, lack = ("run", "do not run") if of_many and not self.scope else ("runs", "does not run")
        where = f"{'are' if of_many else 'is'} in a {self.scope} that " if self.scope else ""
        return f"{where}{run if self.repels else lack} {count}workload {self.partner_of(workload)}"

    def refusal(self, consumer: str, workload: str) -> str:
        return (
            f"Consumer {consumer} of workload {workload} would break the {self.policy} rule {self.name}: "
            f"its host {self.obstacle(workload)}."
        )


class ServerGroup(Rule, frozen=True):
    """The rule of one of nova's server groups. It is not stored: each member's claim brings it."""

    @classmethod
    def of(cls, uuid: str, policy: Policy, max_together: int = 1) -> "ServerGroup":
        return cls(uuid, (uuid, uuid), policy, max_together=max_together)

    def refusal(self, consumer: str, workload: str) -> str:
        why = f"its host has all the {self.max_together} that max_server_per_host allows"
        return (
            f"Consumer {consumer} would break the {self.policy} policy of server group {self.name}: "
            f"{why if self.repels else 'the other members are on another host'}."
        )
