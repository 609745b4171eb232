"""Recognising partial choices that lead nowhere: by counting, or by their likeness to one that did."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from itertools import combinations
from typing import Any

from placement.objects.search.counting import Want, by_class, cannot_fit, copies_on
from placement.objects.search.demand import usable
from placement.objects.search.puzzle import members, subtrees_of
from placement.objects.search.slots import Partial, Slots


class DeadEnds:
    def __init__(self, slots: Slots) -> None:
        self._slots, self._puzzle = slots, slots.puzzle
        self._known: defaultdict[int, set[Hashable]] = defaultdict(set)  # by depth
        self._last: tuple[Partial, dict[int, Want], Hashable] | None = None

    def were_met_at(self, depth: int) -> bool:
        return depth in self._known

    def include(self, partial: Partial) -> bool:
        """True only if the next group and its rivals cannot all be given providers."""
        wants, outline = self._look_at(partial)
        return outline in self._known[len(partial.path)] or cannot_fit(
            self._slots.demand, wants, partial.rooms, self._subtrees
        )

    def add(self, partial: Partial) -> int:
        """Returns the steps that it cost."""
        wants, outline = self._look_at(partial)
        self._known[len(partial.path)].add(outline)
        return len(self._puzzle.parents) + len({(bundle.kind, options) for bundle, _, options in wants.values()}) ** 2

    def are_rivals(self, depth: int, other: int) -> bool:
        """Whether the choice for one slot can make a difference to the other, even by way of further groups."""
        return self._slots.row[other].number in self._rivals[self._slots.row[depth].number]

    @cached_property
    def _rivals(self) -> list[set[int]]:
        """By bundle. A GPU and a network port, say, have nothing to do with each other unless a list names both."""
        bundles, options = self._slots.demand.bundles, self._puzzle.options
        classes = [{name for name, _ in bundle.group.resources} for bundle in bundles]
        ties = [constraint.bundles for constraint in self._slots.constraints if not constraint.only_excludes]
        ties += [
            frozenset((a, b))
            for a, b in combinations(range(len(bundles)), 2)
            if options[a] & options[b] and (classes[a] & classes[b] or (bundles[a].isolated and bundles[b].isolated))
        ]
        rivals = [{number} for number in range(len(bundles))]
        for tie in ties:
            if tie and not tie <= rivals[min(tie)]:
                joined = set[int]().union(*(rivals[number] for number in tie))
                for number in joined:
                    rivals[number] = joined
        return rivals

    def _look_at(self, partial: Partial) -> tuple[dict[int, Want], Hashable]:
        if self._last is None or self._last[0] is not partial:
            wants = self._wants(partial)
            self._last = partial, wants, self._outline(partial, wants)
        return self._last[1:]

    def _wants(self, partial: Partial) -> dict[int, Want]:
        """The next group and its rivals that have yet to choose, with the providers that are still open to them."""
        depth, row = len(partial.path), self._slots.row
        rivals = self._rivals[row[depth].number]
        permitted = {
            number: self._slots.constraints[number].permits(partial.chosen[number], later)
            for number, later in row[depth].unsettled.items()
            if partial.chosen[number]
        }
        floors = list(partial.path)
        with_room: dict[int, int] = {}  # by kind
        wants: dict[int, Want] = {}
        for slot in row[depth:]:
            floor = 0 if slot.follows is None else floors[slot.follows]
            floors.append(floor)
            if slot.number in wants:
                bundle, count, options = wants[slot.number]
                wants[slot.number] = bundle, count + 1, options
            elif slot.number in rivals:
                bundle = slot.bundle
                if bundle.kind not in with_room:
                    fitting = (p for p in members(slot.options) if copies_on(p, bundle, 1, partial.rooms))
                    with_room[bundle.kind] = sum(1 << provider for provider in fitting)
                options = with_room[bundle.kind] >> floor << floor
                for number, _ in slot.constraints:
                    options &= permitted.get(number, options)
                wants[slot.number] = bundle, 1, options
        return wants

    def _outline(self, partial: Partial, wants: dict[int, Want]) -> Hashable:
        """All that the wants depend on. It is the same whichever of two like providers, or subtrees, was used."""
        sets = [options for _, _, options in wants.values()] + list(self._puzzle.trait_holders)
        for number in self._slots.row[len(partial.path)].unsettled:
            constraint = self._slots.constraints[number]
            if not constraint.only_excludes and not constraint.bundles.isdisjoint(wants):
                sets.append(partial.chosen[number])
        distinct = list(dict.fromkeys(sets))
        memberships = [0] * len(self._puzzle.parents)
        for place, providers in enumerate(distinct):
            for provider in members(providers):
                memberships[provider] |= 1 << place
        rooms = [
            usable([room if providers >> p & 1 else 0 for p, room in enumerate(partial.rooms[name])], amounts)
            for name, (amounts, providers) in by_class(wants.values()).items()
        ]
        facts = list(zip(memberships, self._puzzle.trees, *rooms, strict=True))
        # Each provider is described by its own facts and its children's, in sorted order.
        children: defaultdict[int | None, list[Any]] = defaultdict(list)
        for provider in self._leaves_first:
            if memberships[provider] or provider in children:
                described = (*facts[provider], *sorted(children.pop(provider, ())))
                children[self._puzzle.parents[provider]].append(described)
        return tuple(map(distinct.index, sets)), *sorted(children[None])

    @cached_property
    def _subtrees(self) -> list[int]:
        return subtrees_of(self._puzzle)

    @cached_property
    def _leaves_first(self) -> list[int]:
        return sorted(range(len(self._subtrees)), key=lambda provider: self._subtrees[provider].bit_count())
