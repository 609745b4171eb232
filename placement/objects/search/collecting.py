"""How many candidates an answer holds, and how the hosts take turns to give them."""

from collections import deque
from collections.abc import Iterable, Iterator

from msgspec import Struct

from placement.objects.errors import SearchTooHard
from placement.objects.request import Request
from placement.objects.search.candidates import Candidate

_DEFAULT_CAP = 100_000
_DEFAULT_CAP_BYTES = 64_000_000


class AnswerSize(Struct, frozen=True):
    limit: int | None = None  # the caller's
    cap: int | None = None  # the operator's
    breadth_first: bool = True

    @property
    def most(self) -> int | None:
        """The lower of the two that are set."""
        return min(filter(None, (self.limit, self.cap)), default=None)


def collect(streams: Iterable[Iterator[Candidate]], request: Request, size: AnswerSize) -> tuple[list[Candidate], bool]:
    """Draw on each host's stream as little as will do. Also says whether the cap cut the answer."""
    collector = _Collector(size, size.cap or _default_cap(request))
    collector.draw_on(streams)
    # A host that is too hard a puzzle fails the search only if the other hosts cannot fill the answer.
    if collector.refusals and not collector.is_full:
        raise collector.refusals[0]
    return collector.found, collector.was_cut


class _Collector:
    def __init__(self, size: AnswerSize, cap: int) -> None:
        self._size, self._cap = size, cap
        self.found: list[Candidate] = []
        self.refusals: list[SearchTooHard] = []
        self.was_cut = False

    @property
    def is_full(self) -> bool:
        return self.was_cut or len(self.found) == self._size.limit

    def draw_on(self, streams: Iterable[Iterator[Candidate]]) -> None:
        """Each host gives its first candidate, which only the operator's own cap can cut."""
        found, size = self.found, self._size
        begun: deque[Iterator[Candidate]] = deque()
        for stream in streams:
            if first := self._next(stream):
                if len(found) == size.cap:
                    self.was_cut = True
                    return
                found.append(first)
                begun.append(stream)
                if not size.breadth_first:
                    self._take_turns(begun)
                if len(found) == size.limit:
                    return
        self._take_turns(begun)

    def _take_turns(self, begun: deque[Iterator[Candidate]]) -> None:
        while begun and not self.is_full:
            if candidate := self._next(stream := begun.popleft()):
                self.was_cut = len(self.found) >= self._cap
                if not self.was_cut:
                    self.found.append(candidate)
                    begun.append(stream)

    def _next(self, stream: Iterator[Candidate]) -> Candidate | None:
        try:
            return next(stream, None)
        except SearchTooHard as error:
            self.refusals.append(error)
            return None


def _default_cap(request: Request) -> int:
    """From the size of a candidate in which every group has a provider to itself."""
    size = sum(
        100 + len(group.suffix) + sum(len(name) + len(str(amount)) + 4 for name, amount in group.resources)
        for group in request.groups
    )
    return min(_DEFAULT_CAP, _DEFAULT_CAP_BYTES // size)
