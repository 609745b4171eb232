"""The one overlay of use that is not stored: what a batch has chosen, or what a replaced consumer gives back."""

from copy import copy

from placement.objects.search.candidates import Candidate
from placement.objects.tree import Tree, Usage


class Pending:
    """Searches that share one see each other's choices, once they catch up."""

    def __init__(self) -> None:
        self.trees: dict[int, Tree] = {}  # by root, those that differ, as they would be
        self.stored: dict[int, Tree] = {}  # the same ones, as they are
        # These two only grow, so each search need only remember how far it has read.
        self.changed_roots: list[int] = []
        self.arrivals: list[tuple[str, int]] = []  # a workload, and the root of the host that it is to run on

    def add(self, tree: Tree, usage: Usage) -> None:
        """Amounts on other trees' providers are passed over."""
        self.stored.setdefault(tree.id, tree)
        self.trees[tree.id] = self.trees.get(tree.id, tree).plus(usage)
        self.changed_roots.append(tree.id)

    def take(self, candidate: Candidate, workload: str | None) -> None:
        usage = candidate.usage
        for tree in {candidate.offer.tree_of(provider): None for provider, _, _ in candidate.takes}:
            self.add(tree, usage)
        if workload and candidate.solution.on_host:
            self.arrivals.append((workload, candidate.offer.tree.id))

    def fork(self) -> "Pending":
        """A copy to try something on."""
        other = Pending()
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        return other
