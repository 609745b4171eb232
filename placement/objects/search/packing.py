"""An exact test of whether groups fit on their providers, for the tight cases that counting cannot settle.

It goes provider by provider, and keeps every tally of groups that those so far could hold between them. Requests have
few kinds of group, so there are far fewer tallies than choices. Ties between groups, such as same_subtree, are ignored.
"""

from math import prod

from placement.objects.search.counting import Rooms, Want, copies_on
from placement.objects.search.puzzle import members

_MOST_TALLIES = 2**20
_MOST_STEPS = 50_000
_TALLIES_IN_A_STEP = 2**15


class Packing:
    """A tally is numbered as if each want were one digit of a number. A set of tallies is a bit mask."""

    def __init__(self, wants: list[Want], rooms: Rooms) -> None:
        self.steps = 0
        self._wants, self._rooms = wants, {name: list(room) for name, room in rooms.items()}
        self._tallies = prod(count + 1 for _, count, _ in wants)

    def is_impossible(self) -> bool:
        """False also if it would take too long to tell."""
        if self._tallies > _MOST_TALLIES:
            return False
        digits, place_value, anywhere = [], 1, 0
        for want in self._wants:
            _, count, options = want
            digits.append((want, place_value, self._with_room_for_one_more(place_value, count)))
            place_value *= count + 1
            anywhere |= options
        held = 1  # only the tally of nothing
        for provider in members(anywhere):
            held = self._add(held, provider, [digit for digit in digits if digit[0][2] >> provider & 1])
            if held.bit_length() == self._tallies or self.steps > _MOST_STEPS:
                return False
        return True

    def _with_room_for_one_more(self, place_value: int, count: int) -> int:
        """The tallies in which this digit is below its count."""
        tallies, period = (1 << place_value * count) - 1, place_value * (count + 1)
        while period < self._tallies:
            tallies |= tallies << period
            period *= 2
        return tallies

    def _add(self, held: int, provider: int, digits: list[tuple[Want, int, int]]) -> int:
        """The tallies, and all that they become when this provider takes some groups of these wants too."""
        self.steps += 1 + self._tallies // _TALLIES_IN_A_STEP
        if self.steps > _MOST_STEPS:
            return held
        result = held
        for place, ((bundle, _, _), place_value, can_grow) in enumerate(digits):
            if held & can_grow and copies_on(provider, bundle, 1, self._rooms):
                # Never an earlier want again, so that each combination is tried once.
                further = [d for d in digits[place:] if not d[0][0].isolated] if bundle.isolated else digits[place:]
                for name, amount in bundle.group.resources:
                    self._rooms[name][provider] -= amount
                result |= self._add((held & can_grow) << place_value, provider, further)
                for name, amount in bundle.group.resources:
                    self._rooms[name][provider] += amount
        return result
