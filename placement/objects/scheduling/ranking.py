"""Ranking: soft affinity rules first, then the weighers' score."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from operator import attrgetter

from msgspec.structs import replace

from placement.objects.scheduling.affinity import Affinity
from placement.objects.scheduling.weighers import Context, Weigher
from placement.objects.search.candidates import Candidate, Matcher, Reach
from placement.objects.search.patterns import MOST_WEIGHED, Pattern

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

    def weigh(self, reach: Reach, pattern: Pattern) -> Candidate:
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
        leading = reach.patterns.leading
        if len(leading) == 1:
            return [self.weigh(reach, leading[0])]
        if len(leading) <= MOST_WEIGHED:
            return self._weigh_leading(reach)
        # Too many to weigh them all. Begin with the providers that score best by themselves, and try both
        # putting groups together and, if they can share a provider, keeping them apart.
        ways = [False] if self.matcher.demand.request.isolate else [False, True]
        attempts = [
            self._weigh_leading(one) for one in self.matcher.reordered(reach, partial(self._score_alone, reach), ways)
        ]
        return max(attempts, key=lambda weighed: (weighed[0].standing, weighed[0].score))

    def _weigh_leading(self, reach: Reach) -> list[Candidate]:
        weighed = [self.weigh(reach, pattern) for pattern in reach.patterns.leading]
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
        for pattern in islice(reach.patterns, len(reach.patterns.leading), None):
            candidate = self.weigh(reach, pattern)
            if pattern.names_host or self.matcher.is_new(candidate):
                yield candidate

    def _score_alone(self, reach: Reach, place: int) -> float:
        for bundle, options in zip(self.matcher.demand.bundles, reach.patterns.puzzle.options, strict=True):
            if options >> place & 1 and bundle.group.resources:
                takes = tuple((place, name, amount) for name, amount in bundle.group.resources)
                return self.weigh(reach, Pattern(((place,),), takes)).score or 0.0
        return 0.0
