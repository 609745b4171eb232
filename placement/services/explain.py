"""Explaining a search, by running it on ever more of its request."""

from itertools import islice

import numpy as np
from msgspec.structs import replace

from placement.db.search.filtering import Filtering
from placement.objects.arrays import Flags
from placement.objects.errors import SearchTooHard
from placement.objects.explain.explanation import (
    Explanation,
    NearMiss,
    combination_detail,
    count_stages,
    exclusion_detail,
    filter_detail,
    shortage_detail,
    summarise,
)
from placement.objects.explain.funnel import Stage, loosenings, stages_of
from placement.objects.lazy import lazy
from placement.objects.request import Group, Request
from placement.objects.scheduling.offers import Offers
from placement.objects.search.candidates import Matcher
from placement.objects.search.needs import needs_of
from placement.objects.tree import Anchor

_MOST_SUSPECTS = 8


def explain(offers: Offers, filtering: Filtering) -> tuple[Explanation, str | None]:
    return _Explainer(offers, filtering).run()


class _Explainer:
    def __init__(self, offers: Offers, filtering: Filtering) -> None:
        self._offers, self._filtering = offers, filtering
        self._request, self._trees = offers.matcher.demand.request, len(offers.hosts.roots)
        self._stages = stages_of(self._request, offers.neighbours.workload, offers.neighbours.hard_rules)

    def run(self) -> tuple[Explanation, str | None]:
        trees = self._trees
        counts = count_stages(trees, len(self._stages), self._count)
        if counts[-1] or not trees:
            return summarise(trees, self._stages, counts, None), None if trees else "no_providers"
        last_straw = counts.index(0)
        return summarise(trees, self._stages, counts, self._detail(last_straw)), self._stages[last_straw].kind

    def _count(self, number: int) -> int:
        stage = self._stages[number]
        if stage.alone is not None:
            return int(np.count_nonzero(self._passing(stage.request)))
        try:
            return self._count_fitting(stage)
        except SearchTooHard:
            if stage is self._stages[-1]:
                raise
            # Part of a request can be harder than the whole. This stage then counts as removing no tree.
            return self._count(number - 1)

    @lazy
    def _anchors(self) -> list[Anchor]:
        """Those that pass every filter."""
        return self._offers.hosts.anchors(np.flatnonzero(self._passing(self._request)))

    def _passing(self, request: Request) -> Flags:
        """The roots that meet each of the request's needs."""
        passing = np.ones(self._trees, bool)
        for need in reversed(needs_of(request)):
            passing &= self._filtering.meeting(need)
            if not passing.any():
                break
        return passing

    def _count_fitting(self, stage: Stage) -> int:
        whole = self._offers.matcher  # which has solved the last stage's puzzles already
        matcher = whole if stage is self._stages[-1] else Matcher(stage.request, whole.budget)
        barred = self._offers.neighbours.barred(np.flatnonzero(self._passing(self._request)), stage.rules).tolist()
        anchors = zip(self._anchors, barred, strict=True)
        return sum(matcher.offer(tree, pools, is_barred).solutions.exist for (tree, pools), is_barred in anchors)

    def _detail(self, number: int) -> str | None:
        stage = self._stages[number]
        if stage.alone is None:
            return combination_detail(stage, [self._offers.matcher.offer(*anchor) for anchor in self._anchors])
        if stage.kind != "resources":
            return filter_detail(stage, stage.alone, int(self._passing(stage.alone).sum()) if number else 0)
        group = stage.request.groups[-1]
        *earlier, (name, amount) = group.resources
        filters = (
            replace(group, resources=tuple(earlier)) if group.suffix else replace(group, resources=(), required=())
        )
        left = self._passing(self._stages[number - 1].request) if number else np.ones(self._trees, bool)

        def nearest_miss(filters: Group) -> NearMiss | None:
            """Among the inventories that pass these filters, within reach of the trees that are left."""
            best = self._filtering.near_misses(filters, name, amount).max(axis=1, where=left, initial=-np.inf)
            return NearMiss(*best.tolist()) if best[0] > -np.inf else None

        if facts := nearest_miss(filters):
            return shortage_detail(facts)
        if not self._filtering.is_stocked(name):
            return f"no provider has an inventory of {name}"
        suspects = islice(loosenings(filters), _MOST_SUSPECTS)
        return exclusion_detail(group, next((text for text, looser in suspects if nearest_miss(looser)), None))
