"""The best rank that each host could have, and picking the highest of them without sorting the fleet."""

from collections.abc import Iterator

import numpy as np

from placement.objects.arrays import Flags, Floats, Ints
from placement.objects.search.candidates import NEUTRAL, Standing
from placement.objects.search.hosts import Where

OUT = -np.inf  # the score of a host that has no candidate


class Bounds:
    """A standing comes before a score, and the older host wins a tie."""

    def __init__(self, scores: Floats, standings: tuple[Flags, Floats] | None) -> None:
        """`standings` is None where there is no soft rule."""
        self.scores, self._standings = scores, standings

    def set_standings(self, where: Where | int, is_clean: Flags | bool, pull: Floats | float) -> None:
        if self._standings:
            self._standings[0][where], self._standings[1][where] = is_clean, pull

    def standings_at(self, positions: Ints) -> list[Standing]:
        if not self._standings:
            return [NEUTRAL] * len(positions)
        is_clean, pull = self._standings
        return list(zip(is_clean[positions].tolist(), pull[positions].tolist(), strict=True))

    def highest(self, most: int) -> Ints:
        """The positions of up to so many hosts, best first. They all have the best standing."""
        return self._highest_of(self.scores, most)

    def from_the_top(self, steps: Iterator[int]) -> Iterator[Ints]:
        """Every host that is not out, best first, in steps of these sizes."""
        left = self.scores
        while len(positions := self._highest_of(left, next(steps))):
            yield positions
            left = left.copy() if left is self.scores else left
            left[positions] = OUT

    def _highest_of(self, scores: Floats, most: int) -> Ints:
        if self._standings:
            is_clean, pull = self._standings
            is_best = scores > OUT
            if (is_best & is_clean).any():
                is_best &= is_clean
            is_best &= pull == pull[is_best].max(initial=OUT)
            scores = np.where(is_best, scores, OUT)
        most = min(most, len(scores))
        if most <= 1:
            positions: Ints = np.array([scores.argmax()] if most else [], np.int64)
        else:
            least = np.partition(scores, -most)[-most]
            above, level = np.flatnonzero(scores > least), np.flatnonzero(scores == least)
            positions = np.concatenate([above[np.argsort(-scores[above], kind="stable")], level[:most]])[:most]
        return positions.compress(scores[positions] > OUT)
