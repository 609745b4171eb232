"""Workloads that attract or repel. Consumers are together if they hold resources on one host, pools apart."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from placement.objects.errors import AffinityViolation

Policy = Literal["soft-anti-affinity", "soft-affinity", "anti-affinity", "affinity"]
# How many consumers of each workload one host has.
Residents = Mapping[str, int]


class Rule(Struct, frozen=True):
    name: str
    workloads: tuple[str, str]
    policy: Policy
    weight: float = 1.0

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

    def partner_of(self, workload: str) -> str:
        first, second = self.workloads
        return second if workload == first else first

    def is_broken(self, workload: str, present: Collection[str], running: Collection[str]) -> bool:
        """By a consumer that joins the workloads present on a host, given those that run anywhere."""
        partner = self.partner_of(workload)
        return partner in present if self.repels else partner in running and partner not in present

    def hosts_in_breach(self, hosts: Iterable[Residents]) -> int:
        first, second = self.workloads
        counts = [(host.get(first, 0), host.get(second, 0)) for host in hosts]
        with_first, with_second = sum(a > 0 for a, _ in counts), sum(b > 0 for _, b in counts)
        if first == second:
            return sum(a > 1 for a, _ in counts) if self.repels else max(with_first - 1, 0)
        with_both = sum(a > 0 and b > 0 for a, b in counts)
        if self.repels:
            return with_both
        return with_first + with_second - 2 * with_both if with_first and with_second else 0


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
        return any(rule.is_broken(self.workload, present, self.running) for rule in self.hard_rules)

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


class Move(Struct, frozen=True):
    """Where one write puts a consumer that has a workload."""

    consumer: str
    workload: str
    stays_on: frozenset[int]
    arrives_on: frozenset[int]


def check_moves(
    moves: Sequence[Move], rules: Sequence[Rule], residents: Mapping[int, Residents], running: Collection[str]
) -> None:
    """Refuse an arrival that breaks a hard rule. `residents` and `running` leave out the consumers that move."""
    present: defaultdict[int, set[str]] = defaultdict(set, {h: set(there) for h, there in residents.items()})
    arriving: defaultdict[int, set[str]] = defaultdict(set)
    running, staying = set(running), Counter(move.workload for move in moves if move.stays_on)
    for move in moves:
        for host in move.stays_on:
            present[host].add(move.workload)
        for host in move.arrives_on:
            arriving[host].add(move.workload)
    arriving_anywhere = {move.workload for move in moves if move.arrives_on}
    for move in moves:
        # Other workloads in the write count at once; its own kind count in turn, so that one can be first.
        # No consumer is its own partner, so the only one of a group may take a second host, as to evacuate.
        others_stay = staying - Counter([move.workload] if move.stays_on else [])
        elsewhere = {*running, *others_stay, *(arriving_anywhere - {move.workload})}
        for host in move.arrives_on:
            there = present[host] | (arriving[host] - {move.workload})
            for rule in rules:
                if move.workload in rule.workloads and rule.is_broken(move.workload, there, elsewhere):
                    raise _violation(move, rule)
            present[host].add(move.workload)
            running.add(move.workload)


def _violation(move: Move, rule: Rule) -> AffinityViolation:
    return AffinityViolation(
        f"Consumer {move.consumer} of workload {move.workload} would break the {rule.policy} rule "
        f"{rule.name}: its host {'runs' if rule.repels else 'does not run'} {rule.partner_of(move.workload)}."
    )
