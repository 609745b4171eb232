"""Why only some of a batch would fit."""

from collections import Counter
from collections.abc import Sequence

from placement.objects.explain.explanation import Explanation, Step, counted
from placement.objects.scheduling.affinity import Affinity
from placement.objects.scheduling.ranking import Ranker
from placement.objects.search.candidates import Candidate, Reach
from placement.objects.tree import Anchor, Pools, room_of


def with_shortfall(
    explanation: Explanation, anchors: Sequence[Anchor], ranker: Ranker, chosen: Sequence[Candidate], wanted: int
) -> Explanation:
    """With a last step that says what stops each tree from taking one more than `chosen`."""
    if not chosen:
        return explanation
    usage: Counter[tuple[int, str]] = Counter()
    for candidate in chosen:
        usage.update(candidate.usage)
    touched = {provider.root_id for candidate in chosen for provider, _, _ in candidate.takes}
    stored = {tree.id: tree for own, pools in anchors for tree in (own, *pools.trees.values())}
    filled = {root: stored[root].plus(usage) for root in touched}
    drained: dict[Pools, Pools] = {pools: pools.updated(filled) for pools in {pools for _, pools in anchors}}
    obstacles: Counter[str] = Counter()
    for tree, pools in anchors:
        is_barred = ranker.affinity.bars(tree.id)
        before = ranker.matcher.reach(tree, pools, is_barred)
        if before.patterns.exist:
            after = ranker.matcher.reach(filled.get(tree.id, tree), drained[pools], is_barred)
            obstacles[_obstacle(before, after, ranker.affinity)] += 1
    causes = ", ".join(counted(trees, obstacle) for obstacle, trees in obstacles.most_common())
    detail = f"only {len(chosen)} of {wanted} consumers would fit: of the trees that can take one, {causes}"
    steps = [*explanation.steps, Step(f"consumers={wanted}", 0, detail)]
    return Explanation(explanation.trees, steps, f"{detail}. For the first consumer, {explanation.message}")


def _obstacle(before: Reach, after: Reach, affinity: Affinity) -> str:
    if after.patterns.exist:
        for rule in affinity.hard_rules:
            if rule.binds_one_workload:
                return f"are closed to more by the {rule.policy} rule {rule.name}"
        return "have room that the selector did not use"
    useful = {provider.id for provider in before.providers}
    left = [provider for provider in after.tree.providers + after.pools.providers if provider.id in useful]
    totals = before.patterns.demand.request.totals
    if spent := [name for name, total in totals.items() if room_of(left, name) < total]:
        return f"run out of {' and '.join(spent)}"
    return "have room left only in pieces that the request does not fit"
