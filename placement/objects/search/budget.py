"""The limits on the work that a search may waste on dead ends. A step is one look at one provider."""

from placement.objects.errors import SearchTooHard

# So that a search over many hard hosts still ends, their steps are also added up. Ordinary hosts never count.
ORDINARY_STEPS = 5_000
STEPS_ON_ALL_HARD_HOSTS = 10_000_000


class Budget:
    """One search's limits. Every host gets an allowance of its own, so a large fleet is not a hard one."""

    def __init__(self, max_steps: int) -> None:
        self._max_steps = max_steps
        self._hard_limit = max(STEPS_ON_ALL_HARD_HOSTS, max_steps)
        self._hard_steps = 0

    def allowance(self) -> "Allowance":
        return Allowance(self, self._max_steps)

    def small_allowance(self) -> "Allowance":
        """For work that only improves the order of the candidates, and is dropped if it proves hard."""
        return Allowance(self, min(self._max_steps, ORDINARY_STEPS))

    def spend_on_hard_host(self, steps: int) -> None:
        self._hard_steps += steps
        if self._hard_steps > self._hard_limit:
            raise _too_hard(f"{self._hard_limit} steps on all hard hosts together")


class Allowance:
    """The steps that may be wasted on the way to a host's next candidate."""

    def __init__(self, budget: Budget, steps: int) -> None:
        self._budget, self._steps = budget, steps
        self._spent = 0

    def renew(self) -> None:
        self._spent = 0

    def spend(self, steps: int) -> None:
        self._spent += steps
        if self._spent > self._steps:
            raise _too_hard(f"{self._steps} steps ([placement] max_search_steps)")
        if self._spent > ORDINARY_STEPS:
            self._budget.spend_on_hard_host(min(steps, self._spent - ORDINARY_STEPS))


def _too_hard(limit: str) -> SearchTooHard:
    return SearchTooHard(
        f"This search is too hard a packing problem: it passed the limit of {limit}. "
        "Ask for fewer or more alike groups, narrow them with traits or in_tree, or ask for fewer candidates."
    )
