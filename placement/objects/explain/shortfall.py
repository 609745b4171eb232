"""Why no more consumers would fit."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from placement.objects.explain.explanation import Explanation, Step, counted
from placement.objects.scheduling.layouts.counting import Room
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.rules.neighbours import Neighbours
from placement.objects.search.candidates import Offer
from placement.objects.search.pending import Pending
from placement.objects.tree import Tree, room_of


def with_shortfall(explanation: Explanation, obstacles: Counter[str], wanted: int, outcome: str) -> Explanation:
    """With a last step that says what stops each tree from taking one more."""
    causes = ", ".join(counted(trees, obstacle) for obstacle, trees in obstacles.most_common())
    detail = f"{outcome}: of the trees that can take one, {causes}"
    steps = [*explanation.steps, Step(f"consumers={wanted}", 0, detail)]
    return Explanation(explanation.trees, steps, f"{detail}. For the first consumer, {explanation.message}")


def obstacles_after(offers: Offers, pending: Pending) -> Counter[str]:
    """For the trees that could take a consumer before this use."""
    positions = np.flatnonzero(offers.possible())
    filled = offers.fork(pending=pending).hosts.anchors(positions)
    return Counter(
        _obstacle(before, offers.matcher.offer(tree, pools), offers.neighbours)
        for before, (tree, pools) in zip(offers.along(positions), filled, strict=True)
        if before.solutions.exist
    )


def obstacles_in(room: Room) -> Counter[str]:
    usage: dict[Tree, Counter[tuple[int, str]]] = {}
    for share in room.layout.shares:
        for provider, name, amount in share.candidate.takes:
            tree = share.candidate.offer.tree_of(provider)
            (usage.get(tree) or usage.setdefault(tree, Counter()))[provider.id, name] += amount * share.count
    pending = Pending()
    for tree, amounts in usage.items():
        pending.add(tree, amounts)
    return Counter({_run_out(names): hosts for names, hosts in room.flat.items()}) + obstacles_after(
        room.others, pending
    )


def _obstacle(before: Offer, after: Offer, neighbours: Neighbours) -> str:
    if after.solutions.exist:
        for rule in sorted(neighbours.hard_rules, key=lambda rule: not rule.binds_one_workload):
            return f"are closed to more by the {rule.policy} rule {rule.name}"
        return "have room that was not used"
    useful = {provider.id for provider in before.providers}
    left = [provider for provider in after.tree.providers + after.pools.providers if provider.id in useful]
    totals = before.solutions.demand.request.totals
    if spent := [name for name, total in totals.items() if room_of(left, name) < total]:
        return _run_out(spent)
    return "have room left only in pieces that the request does not fit"


def _run_out(classes: Iterable[str]) -> str:
    return f"run out of {' and '.join(sorted(classes))}"
