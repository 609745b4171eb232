"""Why nothing fits: how many trees each stage of the funnel leaves, and how near the nearest miss was."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from placement.objects.errors import Conflict
from placement.objects.explain.funnel import Stage
from placement.objects.inventory import Stock, has_capacity
from placement.objects.request import Group, Request
from placement.objects.search.candidates import Reach
from placement.objects.tree import free_of, room_of

_SINGULAR = {"are": "is", "have": "has", "do": "does", "cannot": "cannot"}
_ADVICE = {
    "required": "ask for a root's trait with root_required, and another provider's with same_subtree",
    "microversion": "that takes microversion 1.29 or later",
    "same_subtree": "the groups fit, but no provider of one is above or the same as those of the others; "
    "to ask for siblings, list a group for their parent too",
    "affinity": "there is room only where the rule forbids it: make room elsewhere, or make the rule soft",
}


class Step(Struct, omit_defaults=True):
    filter: str
    remaining: int
    detail: str | None = None


class Explanation(Struct):
    trees: int
    steps: list[Step]
    message: str


class NoValidHost(Conflict):
    def __init__(self, explanation: Explanation, fitted: int) -> None:
        super().__init__(f"No valid host: {explanation.message}.")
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
            reasons.append(counted(before - remaining, stage.failing) + note)
        before = remaining
    if not trees:
        reasons = ["there are no resource providers"]
    heading = f"{before} of {trees} trees fit"
    return Explanation(trees, steps, f"{heading}: {', '.join(reasons)}" if reasons else heading)


def counted(trees: int, phrase: str) -> str:
    """The phrase begins with a plural verb, which is made to agree."""
    verb, _, rest = phrase.partition(" ")
    return f"{trees} {_SINGULAR.get(verb, verb + 's') if trees == 1 else verb} {rest}"


def filter_detail(stage: Stage, alone: Request, passing_alone: int) -> str:
    if passing_alone:
        return f"{passing_alone} would pass this filter alone, so it conflicts with an earlier one"
    group = alone.groups[0] if alone.groups else alone.root
    if group.in_tree:
        return "no provider has that UUID"
    if stage.kind == "root_required":
        if group.forbidden:
            return "that rules out every root provider"
        return "no root provider has such a trait, and root_required does not look at children"
    if group.member_of:
        return "no provider is a member"
    return "no provider has such a trait" if group.required else "that rules out every provider"


def shortage_detail(group: Group, stocks: Sequence[Stock]) -> str:
    """Tell full from a unit limit, for the group's last class.

    `stocks` are the inventories of it that the earlier filters left.
    """
    _, amount = group.resources[-1]
    most = f"the most that one provider can give is {max(stock.largest_amount for stock in stocks)}"
    roomy = [stock for stock in stocks if has_capacity(stock, amount)]
    if not roomy:
        return most if any(has_capacity(stock, 1) for stock in stocks) else f"it is all used or reserved: {most}"
    if in_range := [stock for stock in roomy if stock.min_unit <= amount <= stock.max_unit]:
        step = min(stock.step_size for stock in in_range)
        return f"there is room, but step_size is {step}: ask for a multiple of it"
    if too_small := [stock for stock in roomy if amount < stock.min_unit]:
        least = min(stock.min_unit for stock in too_small)
        return f"there is room, but min_unit is {least}: ask for at least that"
    return f"there is room, but max_unit is {max(stock.max_unit for stock in roomy)}: {most}"


def exclusion_detail(group: Group, culprit: str | None) -> str:
    """For a class that exists, but not within reach. `culprit` is a filter without which it would be."""
    name, _ = group.resources[-1]
    reason = f"are ruled out by {culprit}" if culprit else "fail an earlier filter, or are not shared with these trees"
    detail = f"the providers that have {name} {reason}"
    if culprit and culprit.startswith("in_tree="):
        return f"{detail}; to take it from a pool, ask for it in a suffixed group"
    if group.member_of and not group.spans_root:
        return f"{detail}; before microversion 1.101, member_of{group.suffix} ignores the root's aggregates"
    if group.suffix and group.filter_count > 1:
        return f"{detail}; one provider must meet all of a suffixed group"
    return detail


def combination_detail(stage: Stage, reaches: Sequence[Reach]) -> str:
    """Given the anchors that passed every filter."""
    if stage.kind == "summed_capacity":
        return _summed_detail(stage.request, reaches)
    if stage.kind == "group_policy":
        groups = len(stage.request.suffixed)
        most = max(map(_providers_for_suffixed_groups, reaches))
        scarce = f"{groups} providers are needed, and no tree has more than {most}; " if most < groups else ""
        return f"{scarce}group_policy=none lets groups share one"
    return _ADVICE[stage.kind]


def _summed_detail(request: Request, reaches: Sequence[Reach]) -> str:
    for name, total in request.totals.items():
        most = max(room_of(reach.providers, name) for reach in reaches)
        if most < total:
            free = max(free_of(reach.providers, name) for reach in reaches)
            limit = "there is room, but max_unit limits the sum: " if free >= total else ""
            return f"{limit}the most {name} that one tree can give these groups is {most}"
    return "the free amounts are in pieces that the groups do not fit: ask for smaller or fewer groups"


def _providers_for_suffixed_groups(reach: Reach) -> int:
    usable = 0
    for bundle, options in zip(reach.patterns.demand.bundles, reach.patterns.puzzle.options, strict=True):
        if not bundle.is_unsuffixed:
            usable |= options
    return usable.bit_count()
