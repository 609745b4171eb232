"""Explaining a search, by running it on ever more of its request."""

from functools import cached_property

import sqlalchemy as sa
from msgspec.structs import replace

from placement.db.butterfly import Butterfly, count_of
from placement.db.predicates import all_of, conditions, stock_of
from placement.db.search import Search
from placement.db.tables import inventories
from placement.objects.candidates import Matcher, Reach
from placement.objects.explanation import (
    Explanation,
    combination_detail,
    count_stages,
    filter_detail,
    shortage_detail,
    summarise,
)
from placement.objects.funnel import Stage, stages_of
from placement.objects.inventory import Stock
from placement.objects.request import Request
from placement.objects.solver import Budget
from placement.objects.tree import Anchor


def explain(search: Search) -> tuple[Explanation, str | None]:
    """The explanation and, if no tree is left, the kind of filter that removed the last one."""
    return _Explainer(search).run()


class _Explainer:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._stages = stages_of(search.query.request, search.affinity)
        self._budget = Budget(2 * search.query.max_steps)

    def run(self) -> tuple[Explanation, str | None]:
        trees = self._count_roots(Request())
        counts = count_stages(trees, len(self._stages), self._count)
        if counts[-1] or not trees:
            return summarise(trees, self._stages, counts, None), None if trees else "no_providers"
        last_straw = counts.index(0)
        return summarise(trees, self._stages, counts, self._detail(last_straw)), self._stages[last_straw].kind

    def _count(self, number: int) -> int:
        stage = self._stages[number]
        if stage.alone is None:
            return len(self._fitting(stage))
        is_last_filter = all(later.alone is None for later in self._stages[number + 1 :])
        return self._passing if is_last_filter else self._count_roots(stage.request)

    @cached_property
    def _passing(self) -> int:
        return self._count_roots(self._search.query.request)

    @cached_property
    def _anchors(self) -> list[Anchor]:
        return list(self._search.anchors())

    def _butterfly(self, request: Request) -> Butterfly:
        return replace(self._search.butterfly, request=request)

    def _count_roots(self, request: Request) -> int:
        return self._search.connection.execute(count_of(self._butterfly(request))).scalar_one()

    def _fitting(self, stage: Stage) -> list[Reach]:
        matcher = Matcher(stage.request, self._budget)
        roots = [tree.id for tree, _ in self._anchors]
        rules = self._search.affinity.with_rules(stage.rules, on=roots)
        reaches = (matcher.reach(tree, pools, rules.bars(tree.id)) for tree, pools in self._anchors)
        return [reach for reach in reaches if reach.patterns.exist]

    def _detail(self, number: int) -> str | None:
        stage = self._stages[number]
        if stage.alone is None:
            matcher = self._search.matcher
            return combination_detail(stage, [matcher.reach(tree, pools) for tree, pools in self._anchors])
        if stage.kind != "resources":
            return filter_detail(stage.kind, self._count_roots(stage.alone) if number else 0)
        name, amount = stage.request.groups[-1].resources[-1]
        stocks = self._roomiest(stage.request, self._stages[number - 1].request if number else Request())
        anywhere = sa.select(sa.exists().where(inventories.c.resource_class == name))
        return shortage_detail(name, amount, stocks, bool(stocks or self._search.connection.scalar(anywhere)))

    def _roomiest(self, request: Request, before: Request) -> list[Stock]:
        """For the request's last class: the freest inventory of each kind that the earlier filters left."""
        group, freed = request.groups[-1], self._search.butterfly.freed
        *earlier, (name, _) = group.resources
        filters = (
            replace(group, resources=tuple(earlier))
            if group.suffix
            else replace(group, resources=(), required=())
        )
        provider, root, stock = inventories.c.provider_id, inventories.c.root_id, stock_of(inventories, freed)
        units = (stock.min_unit, stock.max_unit, stock.step_size)
        statement = (
            sa.select(sa.func.max(stock.capacity - stock.used), *units)
            .where(inventories.c.resource_class == name, all_of(conditions(filters, provider, root, freed)))
            .where(self._butterfly(before).reaches(provider, root))
            .group_by(*units)
        )
        return [Stock(int(free), 0, *limits) for free, *limits in self._search.connection.execute(statement)]
