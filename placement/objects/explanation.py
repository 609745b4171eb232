"""Why nothing fits: how many trees each stage of the funnel leaves, and how near the nearest miss was."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from placement.objects.candidates import Reach
from placement.objects.errors import Conflict
from placement.objects.funnel import Stage
from placement.objects.inventory import Stock, has_capacity
from placement.objects.tree import Provider


class Step(Struct, omit_defaults=True):
    filter: str
    remaining: int
    detail: str | None = None


class Explanation(Struct):
    trees: int
    steps: list[Step]
    message: str


class NoValidHost(Conflict):
    def __init__(self, explanation: Explanation, fitted: int, wanted: int) -> None:
        super().__init__(f"No valid host: {fitted} of {wanted} consumers would fit. {explanation.message}")
        self.explanation, self.fitted = explanation, fitted


def count_stages(trees: int, stages: int, count: Callable[[int], int]) -> list[int]:
    """The trees left by each stage. Counts only fall, so none is taken between two that are equal."""
    counts = [trees, *[0] * stages]

    def fill(low: int, high: int) -> None:
        if counts[low] == counts[high]:
            counts[low:high] = [counts[low]] * (high - low)
        elif high - low > 1:
            middle = (low + high + 1) // 2
            counts[middle] = count(middle - 1)
            fill(low, middle)
            fill(middle, high)

    counts[-1] = count(stages - 1)
    fill(0, stages)
    return counts[1:]


def summarise(trees: int, stages: Sequence[Stage], counts: Sequence[int], detail: str | None) -> Explanation:
    """`detail` is for the stage that removes the last tree."""
    steps, reasons, before = [], [], trees
    for stage, remaining in zip(stages, counts, strict=True):
        is_last_straw = before > 0 and remaining == 0
        steps.append(Step(stage.filter, remaining, detail if is_last_straw else None))
        if remaining < before:
            note = f" ({detail})" if is_last_straw and detail else ""
            reasons.append(f"{before - remaining} {stage.failing}{note}")
        before = remaining
    if not trees:
        reasons = ["there are no resource providers"]
    return Explanation(
        trees, steps, f"{before} of {trees} trees fit" + (reasons and f": {', '.join(reasons)}" or "")
    )


def filter_detail(kind: str, passing_alone: int) -> str | None:
    if passing_alone:
        return f"{passing_alone} would pass this filter, but not those before it"
    return "no provider has that UUID" if kind == "in_tree" else "no tree in the fleet passes this filter"


def shortage_detail(name: str, amount: int, stocks: Sequence[Stock], exists_elsewhere: bool) -> str:
    """Tell absent from full from a unit limit, given the inventories that the earlier filters left."""
    if not stocks:
        which = "that passes the earlier filters " if exists_elsewhere else ""
        return f"no provider {which}has an inventory of {name}"
    most = f"the most that one provider can give is {max(stock.largest_amount for stock in stocks)}"
    roomy = [stock for stock in stocks if has_capacity(stock, amount)]
    if not roomy:
        return most
    if in_range := [stock for stock in roomy if stock.min_unit <= amount <= stock.max_unit]:
        return f"there is room, but step_size is {min(stock.step_size for stock in in_range)}"
    if too_small := [stock for stock in roomy if amount < stock.min_unit]:
        return f"there is room, but min_unit is {min(stock.min_unit for stock in too_small)}"
    return f"there is room, but max_unit is {max(stock.max_unit for stock in roomy)}, and {most}"


def combination_detail(stage: Stage, reaches: Sequence[Reach]) -> str | None:
    """Given the anchors that passed the stage before."""
    if stage.kind == "summed_capacity":
        for name, total in stage.request.totals.items():
            most = max(_room(reach.providers, name) for reach in reaches)
            if most < total:
                return f"the most {name} that one tree can give is {most}"
        return (
            "there is enough in all, but it is split between providers in pieces that the groups do not fit"
        )
    if stage.kind == "group_policy":
        groups = sum(bool(group.suffix) for group in stage.request.groups)
        most = max(map(_providers_for_suffixed_groups, reaches))
        scarce = f"{groups} groups have at most {most} suitable in one tree; " if most < groups else ""
        return f"{scarce}they would fit with group_policy=none"
    if stage.kind == "same_subtree":
        return "the groups fit, but none of their providers is above or the same as all the others"
    return None


def _room(providers: Sequence[Provider], name: str) -> int:
    return sum(max(p.inventories[name].room, 0) for p in providers if name in p.inventories)


def _providers_for_suffixed_groups(reach: Reach) -> int:
    usable = 0
    for bundle, options in zip(reach.patterns.demand.bundles, reach.patterns.puzzle.options, strict=True):
        usable |= options if bundle.suffixes != ("",) else 0
    return usable.bit_count()


def too_few(explanation: Explanation, fitted: int, wanted: int) -> Explanation:
    """With a last step for a batch of which only some would fit."""
    if not fitted:
        return explanation
    detail = f"only {fitted} of {wanted} consumers fit together"
    steps = [*explanation.steps, Step(f"consumers={wanted}", 0, detail)]
    return Explanation(explanation.trees, steps, f"{explanation.message}; but {detail}")
