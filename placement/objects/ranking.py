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
        return sorted([self.weigh(reach, pattern) for pattern in reach.patterns.leading], key=rank_of, reverse=True)

    def streams(self, reaches: Iterable[Reach]) -> Iterator[Iterator[Candidate]]:
        """Each anchor's candidates, best anchor first.

        One that is made of pools alone is ranked by itself, or every anchor that finds it would rank as high.
        """
        entries: list[tuple[Candidate, list[Candidate], Reach | None]] = []
        for best in filter(None, map(self.best_of, reaches)):
            own = best
            if best[0].reach.patterns.puzzle.pools:
                own = [candidate for candidate in best if candidate.pattern.names_host]
                entries += [(c, [c], None) for c in best if not c.pattern.names_host and self.matcher.is_new(c)]
            entries.append((own[0] if own else best[-1], own, best[0].reach))
        entries.sort(key=lambda entry: rank_of(entry[0]), reverse=True)
        return (chain(own, self._beyond_leading(reach) if reach else ()) for _, own, reach in entries)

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
