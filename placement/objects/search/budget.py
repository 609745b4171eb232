"""The limit on the work that a search may waste on dead ends. A step is one look at one provider."""

import time

from placement.objects.errors import SearchTooHard

MAX_SECONDS = 30
# Work of a few milliseconds. A host that needs no more is never refused for the time that others took.
FEW_STEPS = 20_000


class Budget:
    """One search's limits. Every host gets an allowance of its own, so a large fleet is not a hard one."""

    def __init__(self, max_steps: int) -> None:
        self._max_steps = max_steps
        self._deadline = time.monotonic() + MAX_SECONDS

    def allowance(self) -> "Allowance":
        return Allowance(self._max_steps, self._deadline)

    def small_allowance(self) -> "Allowance":
        """For work that only improves the order of the candidates, and is dropped if it proves hard."""
        return Allowance(min(self._max_steps, FEW_STEPS), self._deadline)


class Allowance:
    """The steps that may be wasted on the way to a host's next candidate."""

    def __init__(self, steps: int, deadline: float) -> None:
        self._steps, self._deadline = steps, deadline
        self._spent = 0

    def renew(self) -> None:
        self._spent = 0

    def spend(self, steps: int) -> None:
        self._spent += steps
        if self._spent > self._steps:
            raise _too_hard(f"{self._steps} steps ([placement] max_search_steps)")
        if self._spent > FEW_STEPS and time.monotonic() > self._deadline:
            raise _too_hard(f"{MAX_SECONDS} seconds")


def _too_hard(limit: str) -> SearchTooHard:
    return SearchTooHard(
        f"This search is too hard a packing problem: it passed the limit of {limit}. "
        "Ask for fewer or more alike groups, narrow them with traits or in_tree, or ask for fewer candidates."
    )
