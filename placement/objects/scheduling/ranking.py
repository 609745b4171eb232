"""Ranking: soft affinity rules first, then the weighers' score."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from operator import attrgetter

from msgspec.structs import replace

from placement.objects.scheduling.affinity import Affinity
from placement.objects.scheduling.weighers import Context, Weigher
from placement.objects.search.candidates import Candidate, Matcher, Reach
from placement.objects.search.solutions import Solution

MOST_WEIGHED = 100
_score, _standing = attrgetter("score"), attrgetter("standing")


def sort_by_rank(candidates: list[Candidate], best_first: bool = True) -> None:
    """Equals keep their order. Two sorts on plain keys are several times quicker than one on a pair."""
    candidates.sort(key=_score, reverse=best_first)
    if len(set(map(_standing, candidates))) > 1:
        candidates.sort(key=_standing, reverse=best_first)


class Ranker:
    def __init__(
        self, matcher: Matcher, weighers: Sequence[tuple[Weigher, float]], context: Context, affinity: Affinity
    ) -> None:
        self.matcher, self.weighers, self.context, self.affinity = matcher, weighers, context, affinity

    def weigh(self, reach: Reach, pattern: Solution) -> Candidate:
        candidate = Candidate(reach, pattern)
        score = 0.0
        for weigher, weight in self.weighers:
            score += weight * weigher(candidate, self.context)
        candidate.score = score
        if self.affinity.soft_rules and pattern.on_host:
            candidate.standing = self.affinity.standing(reach.tree.id)
        return candidate

    def best_of(self, reach: Reach) -> list[Candidate]:
        """An anchor's leading candidates, best first."""
        weighed = [self.weigh(reach, pattern) for pattern in _leading(reach)]
        sort_by_rank(weighed)
        return weighed

    def streams(self, reaches: Iterable[Reach]) -> Iterator[Iterator[Candidate]]:
        """Each anchor's candidates, best anchor first.

        One that is made of pools alone is ranked by itself, or every anchor that finds it would rank as high.
        """
        heads: list[Candidate] = []  # each gives a stream its rank
        leading: dict[Candidate, list[Candidate] | None] = {}  # by head, unless that is its anchor's only one
        for best in filter(None, map(self.best_of, reaches)):
            head = best[0]
            if head.reach.patterns.puzzle.pools:
                alone = [c for c in best if not c.pattern.names_host and self.matcher.is_new(c)]
                heads += alone
                leading |= dict.fromkeys(alone)
                own = [candidate for candidate in best if candidate.pattern.names_host]
                head = own[0] if own else replace(best[-1])
                leading[head] = own
            elif len(best) > 1:
                leading[head] = best
            heads.append(head)
        sort_by_rank(heads)
        for head in heads:
            first = leading.get(head, [head])
            yield iter([head]) if first is None else chain(first, self._beyond_leading(head.reach))

    def _beyond_leading(self, reach: Reach) -> Iterator[Candidate]:
        for pattern in islice(reach.patterns, len(_leading(reach)), None):
            candidate = self.weigh(reach, pattern)
            if pattern.names_host or self.matcher.is_new(candidate):
                yield candidate


def _leading(reach: Reach) -> list[Solution]:
    return list(takewhile(lambda one: not one.is_rearrangement, islice(reach.patterns, MOST_WEIGHED + 1)))
