"""Ranking: soft affinity rules first, then the weighers' score."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter

from placement.objects.affinity import Affinity
from placement.objects.candidates import Candidate, Matcher, Reach
from placement.objects.patterns import MOST_WEIGHED, Pattern
from placement.objects.weighers import Context, Weigher

rank_of = attrgetter("standing", "score")


class Ranker:
    def __init__(
        self,
        matcher: Matcher,
        weighers: Sequence[tuple[Weigher, float]],
        context: Context,
        affinity: Affinity,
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
        if len(leading) > MOST_WEIGHED:
            # Too many to weigh them all, so begin with the providers that score best by themselves.
            reach = self.matcher.reordered(reach, lambda place, of=reach: -self._score_alone(of, place))  # type: ignore[misc]
        return sorted(
            [self.weigh(reach, pattern) for pattern in reach.patterns.leading], key=rank_of, reverse=True
        )

    def streams(self, reaches: Iterable[Reach]) -> Iterator[Iterator[Candidate]]:
        """Each anchor's candidates, best anchor first."""
        anchors = [best for reach in reaches if (best := self.best_of(reach))]
        anchors.sort(key=lambda best: rank_of(best[0]), reverse=True)
        return map(self._stream, anchors)

    def _stream(self, best: list[Candidate]) -> Iterator[Candidate]:
        reach = best[0].reach
        rest = (self.weigh(reach, pattern) for pattern in islice(reach.patterns, len(best), None))
        for candidate in chain(best, rest):
            if candidate.pattern.names_host or self.matcher.is_new(candidate):
                yield candidate

    def _score_alone(self, reach: Reach, place: int) -> float:
        for bundle, options in zip(self.matcher.demand.bundles, reach.patterns.puzzle.options, strict=True):
            if options >> place & 1 and bundle.group.resources:
                takes = tuple((place, name, amount) for name, amount in bundle.group.resources)
                return self.weigh(reach, Pattern(((place,),), takes)).score or 0.0
        return 0.0
