"""Recognising partial choices that lead nowhere: by counting, or by their likeness to one that did."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import Any

from placement.objects.lazy import lazy
from placement.objects.search.counting import Want, by_class, cannot_fit, copies_on, merge
from placement.objects.search.demand import Bundle, usable
from placement.objects.search.packing import Packing
from placement.objects.search.puzzle import members, subtrees_of
from placement.objects.search.slots import Partial, Slots

# A test waits until the dead ends that it might have spared have cost about as much as it does.
_COST_OF_COUNTING = 10
_COST_OF_PACKING = 300


class DeadEnds:
    def __init__(self, slots: Slots) -> None:
        self._slots, self._puzzle = slots, slots.puzzle
        self._known: defaultdict[int, set[Hashable]] = defaultdict(set)  # by depth
        self.count = 0  # so far; one that a test showed counts for as many as the test costs
        self._count_at_solution = self._unpaid_steps = 0
        self._last: tuple[Partial, dict[int, Want], Hashable] | None = None

    def note_solution(self) -> None:
        """The work so far has paid off, so it is no reason for costlier tests."""
        self._count_at_solution, self._unpaid_steps = self.count, 0

    def were_met_at(self, depth: int) -> bool:
        return depth in self._known

    def are_costly_since(self, count: int) -> bool:
        return self.count - count >= _COST_OF_COUNTING

    def include(self, partial: Partial) -> bool:
        """True only if the next group and its rivals cannot all be given providers. No test is run twice."""
        tests = (self._is_known_or_too_big, self._cannot_be_packed)
        for test in tests[partial.tests_passed : 1 if self.count - self._count_at_solution < _COST_OF_PACKING else 2]:
            if test(partial):
                self.count += _COST_OF_COUNTING
                return True
            partial.tests_passed += 1
        return False

    def add(self, partial: Partial, started_at: int) -> int:
        """Remember it, if it was costly to find since `count` stood at `started_at`. Returns the steps to charge."""
        steps, self._unpaid_steps = self._unpaid_steps, 0
        if self.are_costly_since(started_at):
            wants, outline = self._look_at(partial)
            self._known[len(partial.path)].add(outline)
            steps += len(self._puzzle.parents) + len(merge(wants.values())) ** 2
        self.count += 1
        return steps + len(self._puzzle.parents)

    def _is_known_or_too_big(self, partial: Partial) -> bool:
        wants, outline = self._look_at(partial)
        return outline in self._known[len(partial.path)] or cannot_fit(
            self._slots.demand, wants, partial.rooms, self._subtrees
        )

    def _cannot_be_packed(self, partial: Partial) -> bool:
        wants = merge(self._look_at(partial)[0].values())
        for numbers in set(_joined(len(wants), _competing([(bundle, options) for bundle, _, options in wants]))):
            if len(numbers) > 1:  # counting is exact for one kind of group
                packing = Packing([wants[number] for number in sorted(numbers)], partial.rooms)
                is_impossible = packing.is_impossible()
                self._unpaid_steps += packing.steps
                if is_impossible:
                    return True
        return False

    def are_rivals(self, depth: int, other: int) -> bool:
        """Whether the choice for one slot can make a difference to the other, even by way of further groups."""
        return self._slots.row[other].number in self._rivals[self._slots.row[depth].number]

    @lazy
    def _rivals(self) -> list[frozenset[int]]:
        """By bundle. A GPU and a network port, say, have nothing to do with each other unless a list names both."""
        bundles = list(zip(self._slots.demand.bundles, self._puzzle.options, strict=True))
        ties = [constraint.bundles for constraint in self._slots.constraints if not constraint.only_excludes]
        return _joined(len(bundles), [*ties, *_competing(bundles)])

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
        with_room: dict[tuple[int, int], int] = {}  # by kind and options
        wants: dict[int, Want] = {}
        for slot in row[depth:]:
            floor = 0 if slot.follows is None else floors[slot.follows]
            floors.append(floor)
            if slot.number in wants:
                bundle, count, options = wants[slot.number]
                wants[slot.number] = bundle, count + 1, options
            elif slot.number in rivals:
                bundle = slot.bundle
                if (bundle.kind, slot.options) not in with_room:
                    fitting = (p for p in members(slot.options) if copies_on(p, bundle, 1, partial.rooms))
                    with_room[bundle.kind, slot.options] = sum(1 << provider for provider in fitting)
                options = with_room[bundle.kind, slot.options] >> floor << floor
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

    @lazy
    def _subtrees(self) -> list[int]:
        return subtrees_of(self._puzzle)

    @lazy
    def _leaves_first(self) -> list[int]:
        return sorted(range(len(self._subtrees)), key=lambda provider: self._subtrees[provider].bit_count())


def _competing(bundles: list[tuple[Bundle, int]]) -> Iterator[frozenset[int]]:
    """Of bundles with their options, the pairs that might both want the same thing of one provider."""
    classes = [{name for name, _ in bundle.group.resources} for bundle, _ in bundles]
    for (a, (first, its_options)), (b, (second, options)) in combinations(enumerate(bundles), 2):
        if its_options & options and (classes[a] & classes[b] or (first.isolated and second.isolated)):
            yield frozenset((a, b))


def _joined(count: int, ties: Iterable[frozenset[int]]) -> list[frozenset[int]]:
    """For each number below `count`, itself and all that it is tied to, even by way of others."""
    joined = [frozenset([number]) for number in range(count)]
    for tie in ties:
        if tie and not tie <= joined[min(tie)]:
            together = frozenset[int]().union(*(joined[number] for number in tie))
            for number in together:
                joined[number] = together
    return joined
