"""Hard rules between the consumers of one batch, as rows of its packing."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct

from placement.objects.scheduling.layouts.packing import Program
from placement.objects.scheduling.rules.affinity import Area, Rule
from placement.objects.scheduling.rules.neighbours import Neighbours
from placement.objects.tree import Tree

# For each rule that ties a workload, the areas that a host is in.
Site = tuple[tuple[Rule, tuple[Area, ...]], ...]


class Arrivals(Struct, eq=False):
    """Consumers of one workload on hosts that the rules cannot tell apart."""

    workload: str | None
    site: Site
    most: int
    columns: list[dict[int, int]]


class _Side(Struct):
    """The arrivals of one workload, with the areas that one rule puts them in."""

    areas: dict[Arrivals, tuple[Area, ...]] = {}
    within: dict[Area, list[Arrivals]] = {}


class Ties:
    """The hard rules whose workloads are both in the batch. Any other rule only bars hosts."""

    def __init__(self, neighbours: Iterable[Neighbours]) -> None:
        """`neighbours` has one for each group."""
        self._neighbours = {one.workload: one for one in neighbours}
        self._rules = {
            workload: [rule for rule in one.hard_rules if all(name in self._neighbours for name in rule.workloads)]
            for workload, one in self._neighbours.items()
        }
        self.capped = {name for name, rules in self._rules.items() if any(rule.takes_a_cap for rule in rules)}
        self.attracted = {name for name, rules in self._rules.items() if not all(rule.repels for rule in rules)}

    def site(self, workload: str | None, host: Tree, caps: dict[Hashable, int]) -> Site:
        """A cap on this host alone goes in `caps`, so that like hosts are still one kind."""
        site = []
        for rule in self._rules[workload]:
            areas: tuple[Area, ...] = tuple(self._neighbours[workload].areas_of(rule, host))
            if areas or not rule.takes_a_cap:
                site.append((rule, areas or (host.id,)))
            else:
                room = self._room(rule, host.id)
                caps[workload] = min(room, caps.get(workload, room))
        return tuple(site)

    def unnamed(self, workload: str | None, site: Site) -> Hashable:
        """The site, with a host that stands alone known only by whether it has a partner."""
        partners_in = self._neighbours[workload].partners_in
        return tuple(areas if isinstance(areas[0], str) else partners_in(rule, areas[0]) > 0 for rule, areas in site)

    def bind(self, program: Program, everyone: Iterable[Arrivals]) -> bool:
        """Add the rules to the columns. Says whether they still admit every layout that the rules do."""
        bound: defaultdict[tuple[Rule, str], _Side] = defaultdict(_Side)
        for arrivals in everyone:
            for rule, areas in arrivals.site:
                side = bound[rule, arrivals.workload or ""]
                side.areas[arrivals] = areas
                for area in areas:
                    side.within.setdefault(area, []).append(arrivals)
        for (rule, workload), side in bound.items():
            partners = bound.get((rule, rule.partner_of(workload)), _Side())
            if rule.takes_a_cap:
                for area, here in side.within.items():
                    _enter(here, program.row((rule, area), self._room(rule, area)))
            elif not rule.repels:
                _attract(program, rule, self._neighbours[workload], side, partners)
            elif workload == rule.workloads[0]:
                for area in filter(partners.within.__contains__, side.within):
                    program.helper(_opens(program, side.within[area]) | _closes(program, partners.within[area]))
        # These rows keep a group to one area, although a member on a host in two would let it use both.
        groups = (side for (rule, _), side in bound.items() if rule.binds_one_workload and not rule.repels)
        return all(len(areas) == 1 for side in groups for areas in side.areas.values())

    def _room(self, rule: Rule, area: Area) -> int:
        return max(rule.max_together - self._neighbours[rule.workloads[0]].partners_in(rule, area), 0)


def _attract(program: Program, rule: Rule, neighbours: Neighbours, side: _Side, partners: _Side) -> None:
    """Consumers may come where no partner is only if one comes too, or if none runs anywhere."""
    lonely = [one for one, areas in side.areas.items() if not any(neighbours.partners_in(rule, a) for a in areas)]
    needs = {one: _opens(program, [one]) for one in lonely}
    partner_runs = neighbours.runs(rule.partner_of(neighbours.workload or ""))
    if rule.binds_one_workload:
        for here in () if partner_runs else side.within.values():
            program.helper({program.row(rule, 1): 1} | _joined(needs[one] for one in here))
        return
    for one, need in needs.items():
        [(row, amount)] = need.items()
        _enter([partner for area in side.areas[one] for partner in partners.within.get(area, ())], row, amount)
    if not partner_runs:
        program.helper(_closes(program, list(partners.areas)) | _joined(needs.values()))


def _enter(some: Iterable[Arrivals], row: int, amount: int = 1) -> None:
    for arrivals in some:
        for column in arrivals.columns:
            column[row] = amount


def _opens(program: Program, some: Sequence[Arrivals]) -> dict[int, int]:
    """Part of a switch column: these may come only if the switch is on."""
    row = program.row(object())
    _enter(some, row)
    return {row: -sum(arrivals.most for arrivals in some)}


def _closes(program: Program, some: Sequence[Arrivals]) -> dict[int, int]:
    """Part of a switch column: these may come only if the switch is off."""
    most = max(sum(arrivals.most for arrivals in some), 1)
    row = program.row(object(), most)
    _enter(some, row)
    return {row: most}


def _joined(entries: Iterable[dict[int, int]]) -> dict[int, int]:
    return {row: amount for entry in entries for row, amount in entry.items()}
