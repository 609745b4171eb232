"""One host's candidates, from the best down."""

import heapq
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate, chain, islice
from operator import attrgetter, or_
from typing import Any

from more_itertools import peekable
from msgspec.structs import replace

from placement.objects.scheduling.dense.order import MOST_CHOICES, Dense
from placement.objects.scheduling.scoring import Scorer
from placement.objects.search.candidates import Candidate, Matcher, Offer
from placement.objects.search.puzzle import members
from placement.objects.search.slots import Taken
from placement.objects.search.solutions import Solution, Solutions

# A plug-in weigher is asked about this many of a host's candidates before the best is chosen.
MOST_WEIGHED = 100
_STEPS_FOR_A_MISS = 100  # a choice of sources that has no candidate, or a candidate that is passed over
_PRIME = 1_000_037


def turn_of(offer: Offer, salt: int) -> int:
    """A number that differs from host to host with no pattern, however evenly their ids are spaced."""
    return (offer.tree.id + salt) * 2654435761 >> 12


class WithinHost:
    """With a `salt`, equal providers are taken in an order that differs from host to host; else the oldest first.

    Without `prefers`, all of a host's providers count as equal.
    """

    def __init__(self, matcher: Matcher, scorer: Scorer, salt: int | None, prefers: bool = True) -> None:
        self._matcher, self._scorer, self._salt = matcher, scorer, salt
        self._leaning = scorer.leaning if prefers else 0
        # Of several orders that are added together, the weightiest chooses within a host.
        self._dense = scorer.dense if prefers and scorer.density >= abs(scorer.leaning) else None
        self._resources = [bundle.group.resources for bundle in matcher.demand.bundles]
        self._bundles_by_class = [
            [number for number, resources in enumerate(self._resources) if name in dict(resources)]
            for name in scorer.classes
        ]
        self._known_sources: dict[Solutions, list[list[int]]] = {}

    def scores_alike(self, offer: Offer) -> bool:
        """Whether all its candidates have one score, and run on the host. Most hosts' do."""
        if self._scorer.weighers or not (pools := offer.solutions.puzzle.pools):
            return not self._scorer.weighers
        sources = self._sources(offer.solutions)
        return max(map(len, sources)) == 1 and any(masks and masks[0] & ~pools for masks in sources)

    def preferred(self, offer: Offer, solutions: Solutions) -> Solution | None:
        """Each group in turn takes the emptiest, the fullest or the densest provider that lets the rest fit."""
        if solutions.only:
            return solutions.only
        if self._dense:
            return solutions.preferred(partial(self._dense_preference, self._dense.order, offer, {}))
        if self._leaning:
            return solutions.preferred(partial(self._preference, self._leaning, offer))
        return next(iter(solutions) if self._salt is None else solutions.varied(turn_of(offer, self._salt)), None)

    def best_first(self, offer: Offer, needs_host: bool = False) -> Iterator[Candidate]:
        """Scored. `needs_host` leaves out those that take nothing from the host itself."""
        scored = map(self.scored, self._by_sources(offer, needs_host))
        if not self._scorer.weighers:
            return scored
        rest = peekable(scored)
        weighed = list(islice(rest, MOST_WEIGHED))
        if rest and (favourite := offer.solutions.preferred(partial(self._plug_ins_preference, offer))):
            weighed.append(self.scored(Candidate(offer, favourite)))
        return chain(sorted(weighed, key=attrgetter("score"), reverse=True), rest)

    def pools_alone(self, offer: Offer) -> Iterator[Candidate]:
        """As `best_first`, for those that do not name the host."""
        return self._among(offer, self._matcher.pools_alone(offer.solutions))

    def best_in_name_only(self, offer: Offer) -> Candidate | None:
        """The best that takes every resource from pools, but picks the host for a group that has no resources."""
        solutions, wasted = self._matcher.from_pools(offer.solutions), self._matcher.budget.allowance()
        if solutions is not self._matcher.pools_alone(offer.solutions):
            for candidate in self._among(offer, solutions):
                if candidate.solution.names_host:
                    return candidate
                wasted.spend(_STEPS_FOR_A_MISS)
        return None

    def scored(self, candidate: Candidate) -> Candidate:
        candidate.score = self._scorer.score(candidate)
        return candidate

    def _among(self, offer: Offer, solutions: Solutions) -> Iterator[Candidate]:
        for candidate in self.best_first(replace(offer, solutions=solutions)):
            yield replace(candidate, offer=offer)

    def _by_sources(self, offer: Offer, needs_host: bool) -> Iterator[Candidate]:
        """In falling order of their score by totals, which depends only on where each class comes from."""
        choices = self._choices_of_sources(offer) if offer.solutions.puzzle.pools else [(None, offer.solutions)]
        own, givers = ~offer.solutions.puzzle.pools, set(chain(*self._bundles_by_class))
        wasted = self._matcher.budget.allowance()
        for score, solutions in choices:
            if needs_host and not any(solutions.puzzle.options[bundle] & own for bundle in givers):
                continue
            first = self.preferred(offer, solutions)
            wasted.spend(0 if first else _STEPS_FOR_A_MISS)
            for solution in solutions.starting_with(first) if first else ():
                candidate = Candidate(offer, solution)
                if needs_host and not solution.on_host:
                    wasted.spend(_STEPS_FOR_A_MISS)
                # One that uses only the better of the sources allowed here has come already.
                elif score is None or self._scorer.by_totals(candidate) <= score:
                    wasted.renew()
                    yield candidate

    def _choices_of_sources(self, offer: Offer) -> Iterator[tuple[float | None, Solutions]]:
        """Each way to confine every class to some of its sources, best first, with the score that it allows."""
        classes = self._scorer.classes
        ladders = [self._ladder(number, offer) for number in range(len(classes))]
        if not all(ladders):
            return
        for score, rungs in _best_sums_first(ladders):
            yield score, self._matcher.confined(offer.solutions, dict(zip(classes, rungs, strict=True)))

    def _sources(self, solutions: Solutions) -> list[list[int]]:
        """For each class, a mask for each source that could give it: the host's own providers, and each pool."""
        if solutions not in self._known_sources:
            pools, sources = solutions.puzzle.pools, []
            for bundles in self._bundles_by_class:
                givers = reduce(or_, [solutions.puzzle.options[number] for number in bundles])
                sources.append(list(filter(None, [givers & ~pools, *(1 << pool for pool in members(givers & pools))])))
            self._known_sources[solutions] = sources
        return self._known_sources[solutions]

    def _ladder(self, number: int, offer: Offer) -> list[tuple[float, int]]:
        """A class's scores from the best down, each with the mask of the providers that may give it."""
        groups = sum(len(self._matcher.demand.bundles[bundle].suffixes) for bundle in self._bundles_by_class[number])
        by_score: dict[float, int] = {}
        for source in self._sources(offer.solutions)[number]:
            score = self._scorer.of_source(number, offer, source.bit_length() - 1)
            by_score[score] = by_score.get(score, 0) | source
        scores = sorted(by_score, reverse=True)
        masks = map(by_score.__getitem__, scores)
        # With several groups the worst source counts, so some of them may use a better one.
        return list(zip(scores, accumulate(masks, or_) if groups > 1 else masks, strict=True))

    def _preference(self, leaning: float, offer: Offer, bundle: int, provider: int, taken: Taken) -> tuple[float, int]:
        inventories, free = offer.providers[provider].inventories, 0.0
        for name, amount in self._resources[bundle]:
            stock = inventories[name]
            free += (stock.capacity - stock.used - taken.get((provider, name), 0) - amount) / stock.capacity
        # Cubing scrambles the order. Python's hash of a tuple would keep neighbouring providers together.
        return -leaning * free, 0 if self._salt is None else pow(turn_of(offer, self._salt) + provider, 3, _PRIME)

    def _dense_preference(
        self, dense: Dense, offer: Offer, known: dict[Any, dict[int, float]], bundle: int, provider: int, taken: Taken
    ) -> tuple[Any, ...]:
        """The host's own providers before pools, which others can use; then by the room left; then the fullest."""
        moment, giver = (bundle, *taken.items()), offer.providers[provider]
        if moment not in known and len(known) < MOST_CHOICES and offer.solutions.puzzle.options[bundle].bit_count() > 1:
            usage = {(offer.providers[place].id, name): amount for (place, name), amount in taken.items()}
            known[moment] = dense.worths_after(offer.tree, usage, self._resources[bundle])
        worth = known.get(moment, {}).get(giver.id, 0.0)
        return giver.is_pool, -worth, self._preference(-1, offer, bundle, provider, taken)

    def _plug_ins_preference(self, offer: Offer, bundle: int, provider: int, _taken: Taken) -> float:
        """What the plug-ins say of this one group on this provider."""
        takes = tuple((provider, name, amount) for name, amount in self._resources[bundle])
        return -self._scorer.by_weighers(Candidate(offer, Solution(((provider,),), takes))) if takes else 0.0


def _best_sums_first(ladders: Sequence[Sequence[tuple[float, int]]]) -> Iterator[tuple[float, list[int]]]:
    """Every way to take one rung of each ladder: the sum of their scores, and their masks."""

    def entry(steps: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
        total = 0.0
        for ladder, step in zip(ladders, steps, strict=True):
            total += ladder[step][0]
        return -total, steps

    top = (0,) * len(ladders)
    waiting, seen = [entry(top)], {top}
    while waiting:
        loss, steps = heapq.heappop(waiting)
        yield -loss, [ladder[step][1] for ladder, step in zip(ladders, steps, strict=True)]
        for number, step in enumerate(steps):
            lower = (*steps[:number], step + 1, *steps[number + 1 :])
            if step + 1 < len(ladders[number]) and lower not in seen:
                seen.add(lower)
                heapq.heappush(waiting, entry(lower))
