"""Rules by which workloads attract or repel.

A consumer runs on a host if it holds resources in that tree, pools apart. Consumers are together if their hosts share
an area: an aggregate of the rule's scope, or else the host itself.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Policy = Literal["soft-anti-affinity", "soft-affinity", "anti-affinity", "affinity"]
# An aggregate's UUID, or the id of a host that stands alone.
Area = str | int
# For one scope, the aggregates of each host that is in any.
Aggregates = Mapping[int, Sequence[str]]
# How many consumers of each workload one host has.
Residents = Mapping[str, int]


def areas_of(host: int, aggregates: Aggregates) -> Sequence[Area]:
    return aggregates.get(host) or (host,)


class Resident(NamedTuple):
    """A consumer on one of its hosts."""

    consumer: str
    server: str  # the consumer that it stands in for, or else itself
    label: str  # its workload, or its server group
    host: int
    is_leaving: bool = False  # its server has taken a new host. It still repels here, but no longer attracts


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
        """By one more consumer, beside this many partners: a number, or an array with one for each host."""
        return partners >= self.max_together if self.repels else (partners == 0) & partner_runs

    def pull(self, partners: Any) -> Any:
        """How much a soft rule favours a host that has this many partners."""
        return partners * (-self.weight if self.repels else self.weight)

    def obstacle(self, workload: str) -> str:
        """What is wrong with a host that the rule bars, as in "its host ..."."""
        count = f"{self.max_together} of " if self.max_together > 1 else ""
        partner = f"{count}workload {self.partner_of(workload)}"
        where = f"is in a {self.scope} that " if self.scope else ""
        return f"{where}{'runs' if self.repels else 'does not run'} {partner}"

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


class Affinity:
    """What the rules ask of one more consumer of a workload, host by host."""

    def __init__(self, workload: str | None = None, rules: Sequence[Rule] = (), running: Collection[str] = ()) -> None:
        self.workload = workload
        self.rules = rules
        self.hard_rules = [rule for rule in rules if rule.is_hard]
        self.soft_rules = [rule for rule in rules if not rule.is_hard]
        self.running = running
        self.residents: dict[int, Residents] = {}
        self.already_on: Collection[int] = ()  # a rule moves nothing, so it bars no host that the consumer is on

    def with_rules(self, rules: Sequence[Rule], on: Iterable[int]) -> "Affinity":
        """A copy for these hosts, whose arrivals leave this one as it is."""
        other = Affinity(self.workload, rules, self.running)
        other.already_on = self.already_on
        if rules:
            other.residents = {host: self.residents.get(host, {}) for host in on}
        return other

    def bars(self, host: int) -> bool:
        if not self.hard_rules or self.workload is None or host in self.already_on:
            return False
        present = self.residents.get(host, {})
        partners = ((rule, rule.partner_of(self.workload)) for rule in self.hard_rules)
        return any(rule.is_broken(present.get(other, 0), other in self.running) for rule, other in partners)

    def standing(self, host: int) -> tuple[bool, float]:
        """Whether the host is free of soft conflicts, and its weighted attraction less its conflicts."""
        is_clean, pull = True, 0.0
        if self.workload is not None and (present := self.residents.get(host)):
            for rule in self.soft_rules:
                if partners := present.get(rule.partner_of(self.workload)):
                    is_clean = is_clean and not rule.repels
                    pull += rule.weight * (-partners if rule.repels else partners)
        return is_clean, pull

    def arrive(self, host: int) -> None:
        if self.workload is not None:
            present = self.residents.get(host, {})
            self.residents[host] = {**present, self.workload: present.get(self.workload, 0) + 1}

    @property
    def must_found_group(self) -> bool:
        """Whether the first consumer's host will be the only one for all the rest."""
        together = any(rule.binds_one_workload and not rule.repels for rule in self.hard_rules)
        return together and self.workload not in self.running
