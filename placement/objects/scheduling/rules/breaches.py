"""How many hosts break a rule as things stand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from more_itertools import map_reduce

from placement.objects.scheduling.rules.affinity import Aggregates, Area, Resident, Rule, areas_of

_ByArea = Mapping[Area, list[Resident]]


class Breaches:
    def __init__(self, residents: Iterable[Resident], scopes: Mapping[str | None, Aggregates]) -> None:
        self._residents = map_reduce(residents, lambda resident: resident.label)
        self._scopes = scopes
        self._sorted: dict[tuple[str, str | None, bool], _ByArea] = {}  # many rules may share a workload

    def count(self, rule: Rule) -> int:
        first, second = (self._by_area(workload, rule) for workload in rule.workloads)
        if not first or not second:
            return 0
        shared = first.keys() & second.keys()
        if rule.repels:
            mixed = (first[area] + second[area] for area in shared)
            crowded = (there for there in mixed if len({resident.server for resident in there}) > rule.max_together)
            return len(_hosts(crowded))
        if rule.binds_one_workload:
            return len(_hosts(first.values())) - max(len(_hosts([there])) for there in first.values())
        # A host keeps the rule if any one of its areas has the partner.
        lonely = (_hosts(side.values()) - _hosts(side[area] for area in shared) for side in (first, second))
        return len(set().union(*lonely))

    def _by_area(self, workload: str, rule: Rule) -> _ByArea:
        key = (workload, rule.scope, rule.repels)
        if key not in self._sorted:
            found = self._sorted[key] = defaultdict(list)
            for resident in self._residents.get(workload, ()):
                if rule.repels or not resident.is_leaving:
                    for area in areas_of(resident.host, self._scopes.get(rule.scope, {})):
                        found[area].append(resident)
        return self._sorted[key]


def _hosts(groups: Iterable[list[Resident]]) -> set[int]:
    return {resident.host for group in groups for resident in group}
