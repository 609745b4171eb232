"""The limit on the work that one search may do."""

import time

from placement.objects.errors import SearchTooHard

# Each new kind of host gives some steps back, and more if it has a candidate, so a large fleet is not a hard one.
STEPS_FOR_A_PUZZLE = 300
STEPS_FOR_A_SOLVED_PUZZLE = 10_000
MAX_SECONDS = 30


class Budget:
    """How much fruitless work is still allowed. A step is one look at one provider."""

    def __init__(self, steps: int) -> None:
        self._limit = self._left = steps
        self._deadline = time.monotonic() + MAX_SECONDS

    def earn(self, steps: int) -> None:
        self._left = min(self._left + steps, self._limit)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise _too_hard(f"{self._limit} steps ([placement] max_search_steps)")
        if time.monotonic() > self._deadline:
            raise _too_hard(f"{MAX_SECONDS} seconds")


def _too_hard(limit: str) -> SearchTooHard:
    return SearchTooHard(
        f"This search is too hard a packing problem: it passed the limit of {limit}. "
        "Ask for fewer or more alike groups, narrow them with traits or in_tree, or ask for fewer candidates."
    )
