"""Whether a write's consumers keep to the hard rules on the hosts where they arrive."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from placement.objects.errors import AffinityViolation
from placement.objects.scheduling.rules.affinity import Aggregates, Area, Resident, Rule, areas_of

# The servers of each label in each area.
_Census = defaultdict[Area, dict[str, set[str]]]


class Arrival(NamedTuple):
    """A consumer on a host where its server did not have this label before."""

    consumer: str
    server: str
    label: str
    host: int
    former_hosts: frozenset[int] = frozenset()  # where it did have it


class Founder(NamedTuple):
    """An arrival under affinity with no partner beside it. That is allowed only if no partner runs anywhere."""

    arrival: Arrival
    rule: Rule
    fellows: Collection[str] = ()  # servers of its own workload that arrive with it, and so do not count

    @property
    def partner(self) -> str:
        return self.rule.partner_of(self.arrival.label)


def check_arrivals(
    arrivals: Sequence[Arrival], rules: Iterable[Rule], residents: Iterable[Resident], aggregates: Aggregates
) -> list[Founder]:
    """Refuse any that breaks one of these rules, which have one scope. The caller must check the founders next.

    `residents` are those in the arrivals' areas as the write leaves them. For affinity, one partner in each is enough.
    A rule moves nothing, so it does not apply in an area where the server was already.
    """
    present: _Census = defaultdict(dict)
    settled: _Census = defaultdict(dict)  # without those that are leaving, which no longer attract
    for resident in residents:
        for area in areas_of(resident.host, aggregates):
            present[area].setdefault(resident.label, set()).add(resident.server)
            if not resident.is_leaving:
                settled[area].setdefault(resident.label, set()).add(resident.server)
    repelling, attracting = _by_label(rules)
    newcomers: defaultdict[str, list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        former = {area for host in arrival.former_hosts for area in areas_of(host, aggregates)}
        areas = areas_of(arrival.host, aggregates)
        new = [area for area in areas if area not in former]
        for area in new:
            _keep_apart(arrival, repelling[arrival.label], present[area])
        if len(new) == len(areas):
            newcomers[arrival.label].append(arrival)
    return [
        founder
        for label, arrived in newcomers.items()
        for rule in attracting[label]
        for founder in _keep_together(arrived, rule, settled, aggregates)
    ]


def check_founders(founders: Iterable[Founder], running: Mapping[str, Collection[str]]) -> None:
    """`running` has the servers of each partner, wherever they are."""
    for founder in founders:
        if any(server not in founder.fellows for server in running.get(founder.partner, ())):
            raise _violation(founder.arrival, founder.rule)


def _by_label(rules: Iterable[Rule]) -> tuple[defaultdict[str, dict[str, list[Rule]]], defaultdict[str, list[Rule]]]:
    """Those that repel, by label and then by partner, and those that attract."""
    repelling: defaultdict[str, dict[str, list[Rule]]] = defaultdict(dict)
    attracting = defaultdict(list)
    for rule in rules:
        for label in set(rule.workloads):
            if rule.repels:
                repelling[label].setdefault(rule.partner_of(label), []).append(rule)
            else:
                attracting[label].append(rule)
    return repelling, attracting


def _keep_apart(arrival: Arrival, rules: Mapping[str, list[Rule]], present: Mapping[str, set[str]]) -> None:
    # An intersection walks the smaller side, so neither many rules nor many neighbours make this quadratic.
    for partner in sorted(rules.keys() & present.keys()):
        others = len(present[partner]) - (arrival.server in present[partner])
        for rule in rules[partner]:
            if rule.is_broken(others, partner_runs=True):
                raise _violation(arrival, rule)


def _keep_together(arrived: list[Arrival], rule: Rule, settled: _Census, aggregates: Aggregates) -> Iterator[Founder]:
    """Other workloads of the write count at once. Members of one group join one another, so one can be first."""
    partner = rule.partner_of(arrived[0].label)
    fellows = {arrival.server for arrival in arrived} if rule.binds_one_workload else set()
    hosts_in: defaultdict[Area, set[int]] = defaultdict(set)
    for arrival in arrived:
        for area in areas_of(arrival.host, aggregates):
            hosts_in[area].add(arrival.host)
    with_partner = [area for area in hosts_in if not fellows.issuperset(settled[area].get(partner, ()))]
    if fellows and not with_partner:
        yield Founder(arrived[0], rule, fellows)
        with_partner += areas_of(arrived[0].host, aggregates)
    satisfied: set[int] = set()
    while with_partner:
        joining = hosts_in.pop(with_partner.pop(), set()) - satisfied
        satisfied |= joining
        if fellows:  # a member on a host in two areas is a partner in both, wherever it comes in the write
            with_partner += (area for host in joining for area in areas_of(host, aggregates))
    if lonely := next((one for one in arrived if rule.is_broken(int(one.host in satisfied), partner_runs=True)), None):
        if fellows:
            raise _violation(lonely, rule)
        yield Founder(lonely, rule)


def _violation(arrival: Arrival, rule: Rule) -> AffinityViolation:
    return AffinityViolation(rule.refusal(arrival.consumer, arrival.label))
