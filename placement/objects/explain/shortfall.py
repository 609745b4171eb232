"""Why only some of a batch would fit."""

from collections import Counter

import numpy as np

from placement.objects.explain.explanation import Explanation, Step, counted
from placement.objects.scheduling.neighbours import Neighbours
from placement.objects.scheduling.offers import Offers
from placement.objects.search.candidates import Offer
from placement.objects.tree import room_of


def with_shortfall(explanation: Explanation, before: Offers, after: Offers, fitted: int, wanted: int) -> Explanation:
    """With a last step that says what stops each tree from taking one more. `after` has the batch as pending use."""
    if not fitted:
        return explanation
    after.hosts.catch_up()
    positions = np.flatnonzero(before.possible())
    obstacles: Counter[str] = Counter()
    for first, (tree, pools) in zip(before.along(positions), after.hosts.anchors(positions), strict=True):
        if first.solutions.exist:
            obstacles[_obstacle(first, after.matcher.offer(tree, pools), before.neighbours)] += 1
    causes = ", ".join(counted(trees, obstacle) for obstacle, trees in obstacles.most_common())
    detail = f"only {fitted} of {wanted} consumers would fit: of the trees that can take one, {causes}"
    steps = [*explanation.steps, Step(f"consumers={wanted}", 0, detail)]
    return Explanation(explanation.trees, steps, f"{detail}. For the first consumer, {explanation.message}")


def _obstacle(before: Offer, after: Offer, neighbours: Neighbours) -> str:
    if after.solutions.exist:
        for rule in neighbours.hard_rules:
            if rule.binds_one_workload:
                return f"are closed to more by the {rule.policy} rule {rule.name}"
        return "have room that the selector did not use"
    useful = {provider.id for provider in before.providers}
    left = [provider for provider in after.tree.providers + after.pools.providers if provider.id in useful]
    totals = before.solutions.demand.request.totals
    if spent := [name for name, total in totals.items() if room_of(left, name) < total]:
        return f"run out of {' and '.join(spent)}"
    return "have room left only in pieces that the request does not fit"
