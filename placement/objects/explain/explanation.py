"""Why nothing fits: how many trees each stage of the funnel leaves, and how near the nearest miss was."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct

from placement.objects.errors import Conflict
from placement.objects.explain.funnel import Stage
from placement.objects.inventory import Stock, has_capacity
from placement.objects.request import Group, Request
from placement.objects.search.candidates import Offer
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
    def __init__(self, explanation: Explanation, fitted: int, is_exact: bool) -> None:
        super().__init__(f"No valid host: {explanation.message}.")
        self.explanation, self.fitted, self.is_exact = explanation, fitted, is_exact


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


class NearMiss(NamedTuple):
    """How near an inventory comes to giving an amount. For several, take the highest of each fact.

    The last three are -inf unless the inventory has that much free, and is held back by that unit limit.
    """

    largest_amount: float
    free: float
    negated_step_size: float
    negated_min_unit: float
    max_unit: float

    @classmethod
    def of(cls, stock: Stock, amount: int) -> "NearMiss":
        is_roomy = has_capacity(stock, amount)
        return cls(
            stock.largest_amount,
            stock.capacity - stock.used,
            -stock.step_size if is_roomy and stock.min_unit <= amount <= stock.max_unit else -inf,
            -stock.min_unit if is_roomy and amount < stock.min_unit else -inf,
            stock.max_unit if is_roomy else -inf,
        )


def shortage_detail(nearest: NearMiss) -> str:
    """Tell full from a unit limit, for the inventories that the earlier filters left."""
    most = f"the most that one provider can give is {nearest.largest_amount:.0f}"
    if nearest.negated_step_size > -inf:
        return f"there is room, but step_size is {-nearest.negated_step_size:.0f}: ask for a multiple of it"
    if nearest.negated_min_unit > -inf:
        return f"there is room, but min_unit is {-nearest.negated_min_unit:.0f}: ask for at least that"
    if nearest.max_unit > -inf:
        return f"there is room, but max_unit is {nearest.max_unit:.0f}: {most}"
    return most if nearest.free > 0 else f"it is all used or reserved: {most}"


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


def combination_detail(stage: Stage, offers: Sequence[Offer]) -> str:
    """Given the offers of the hosts that passed every filter."""
    if stage.kind == "summed_capacity":
        return _summed_detail(stage.request, offers)
    if stage.kind == "group_policy":
        groups = len(stage.request.suffixed)
        most = max(map(_providers_for_suffixed_groups, offers))
        scarce = f"{groups} providers are needed, and no tree has more than {most}; " if most < groups else ""
        return f"{scarce}group_policy=none lets groups share one"
    return _ADVICE[stage.kind]


def _summed_detail(request: Request, offers: Sequence[Offer]) -> str:
    for name, total in request.totals.items():
        most = max(room_of(offer.providers, name) for offer in offers)
        if most < total:
            free = max(free_of(offer.providers, name) for offer in offers)
            limit = "there is room, but max_unit limits the sum: " if free >= total else ""
            return f"{limit}the most {name} that one tree can give these groups is {most}"
    return "the free amounts are in pieces that the groups do not fit: ask for smaller or fewer groups"


def _providers_for_suffixed_groups(offer: Offer) -> int:
    usable = 0
    for bundle, options in zip(offer.solutions.demand.bundles, offer.solutions.puzzle.options, strict=True):
        if not bundle.is_unsuffixed:
            usable |= options
    return usable.bit_count()
