"""Explaining a search, by running it on ever more of its request."""

from functools import cached_property
from itertools import islice

import sqlalchemy as sa
from more_itertools import flatten
from msgspec.structs import replace

from placement.db import tables
from placement.db.bulk import values_in
from placement.db.search.anchors import Search
from placement.objects.errors import SearchTooHard
from placement.objects.explain.explanation import (
    Explanation,
    combination_detail,
    count_stages,
    exclusion_detail,
    filter_detail,
    shortage_detail,
    summarise,
)
from placement.objects.explain.funnel import Stage, loosenings, stages_of
from placement.objects.inventory import Stock
from placement.objects.request import Group, Request
from placement.objects.search.budget import Budget
from placement.objects.search.candidates import Matcher, Reach
from placement.objects.search.needs import Need, needs_of
from placement.objects.tree import Anchor

_MOST_SUSPECTS = 8


def explain(search: Search) -> tuple[Explanation, str | None]:
    """The explanation and, if no tree is left, the kind of filter that removed the last one."""
    return _Explainer(search).run()


class _Explainer:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._stages = stages_of(search.query.request, search.affinity)
        self._budget = Budget(search.query.max_steps)
        self._meeting: dict[Need, set[str]] = {}

    def run(self) -> tuple[Explanation, str | None]:
        trees = self._search.connection.execute(sa.select(sa.func.count()).select_from(tables.trees)).scalar_one()
        counts = count_stages(trees, len(self._stages), self._count)
        if counts[-1] or not trees:
            return summarise(trees, self._stages, counts, None), None if trees else "no_providers"
        last_straw = counts.index(0)
        return summarise(trees, self._stages, counts, self._detail(last_straw)), self._stages[last_straw].kind

    def _count(self, number: int) -> int:
        stage = self._stages[number]
        if stage.alone is not None:
            return len(self._passing(stage.request))
        try:
            return len(self._fitting(stage))
        except SearchTooHard:
            if stage is self._stages[-1]:
                raise
            # Part of a request can be harder than the whole. A later stage then answers for this one.
            return self._count(number - 1)

    @cached_property
    def _anchors(self) -> list[Anchor]:
        passing = self._passing(self._search.query.request)
        return [(tree, pools) for tree, pools in self._search.anchors() if str(tree.id) in passing] if passing else []

    def _passing(self, request: Request) -> set[str]:
        """The ids of the anchors that meet each of the request's needs."""
        passing = None
        for need in reversed(needs_of(request)):
            if need not in self._meeting:
                wings = self._search.connection.scalars(self._search.butterfly.all_meeting(need))
                self._meeting[need] = set(flatten(map(values_in, wings)))
            passing = self._meeting[need] if passing is None else passing & self._meeting[need]
            if not passing:
                break
        return passing or set()

    def _fitting(self, stage: Stage) -> list[Reach]:
        search = self._search
        is_whole = stage is self._stages[-1]  # the search has solved these puzzles already
        matcher = search.matcher if is_whole else Matcher(stage.request, self._budget)
        roots = [tree.id for tree, _ in self._anchors]
        rules = search.affinity.with_rules(stage.rules, on=roots)
        reaches = (matcher.reach(tree, pools, rules.bars(tree.id)) for tree, pools in self._anchors)
        return [reach for reach in reaches if reach.patterns.exist]

    def _detail(self, number: int) -> str | None:
        stage = self._stages[number]
        if stage.alone is None:
            matcher = self._search.matcher
            return combination_detail(stage, [matcher.reach(tree, pools) for tree, pools in self._anchors])
        if stage.kind != "resources":
            return filter_detail(stage, stage.alone, len(self._passing(stage.alone)) if number else 0)
        group = stage.request.groups[-1]
        *earlier, (name, _) = group.resources
        filters = (
            replace(group, resources=tuple(earlier)) if group.suffix else replace(group, resources=(), required=())
        )
        if stocks := self._stocks_left(number, filters, name):
            return shortage_detail(group, stocks)
        if not self._search.connection.scalar(
            sa.select(sa.exists().where(tables.inventories.c.resource_class == name))
        ):
            return f"no provider has an inventory of {name}"
        suspects = islice(loosenings(filters), _MOST_SUSPECTS)
        culprit = next((text for text, looser in suspects if self._stocks_left(number, looser, name)), None)
        return exclusion_detail(group, culprit)

    def _stocks_left(self, number: int, filters: Group, name: str) -> list[Stock]:
        """The kinds of inventory of this class that pass the filters, within reach of the trees before this stage."""
        left = self._passing(self._stages[number - 1].request) if number else None
        rows = self._search.connection.execute(self._search.butterfly.stock_within_reach(filters, name))
        return [
            Stock(int(free), 0, min_unit, max_unit, step_size)
            for free, min_unit, max_unit, step_size, anchors in rows
            if left is None or not left.isdisjoint(values_in(anchors))
        ]
