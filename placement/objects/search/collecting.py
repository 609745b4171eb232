"""How many candidates an answer holds, and in what order the anchors give them."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from placement.objects.request import Request
from placement.objects.search.candidates import Candidate

_DEFAULT_CAP = 100_000
_DEFAULT_CAP_BYTES = 64_000_000


class Quota(Struct, frozen=True):
    limit: int | None = None  # the caller's
    cap: int | None = None  # the operator's
    breadth_first: bool = True


def collect(streams: Iterable[Iterator[Candidate]], request: Request, quota: Quota) -> tuple[list[Candidate], bool]:
    """Draw on each anchor's stream as little as will do. Also says whether the cap cut the answer."""
    cap, limit = quota.cap or _default_cap(request), quota.limit
    found: list[Candidate] = []
    truncated = False
    firsts_are_spared = quota.cap is None  # the default cap never costs a host its first candidate
    while streams:
        unfinished = []
        for stream in streams:
            is_spared = firsts_are_spared
            for candidate in stream:
                if not is_spared and len(found) >= cap:
                    if not firsts_are_spared:
                        return found, True
                    truncated = True
                    break
                found.append(candidate)
                if len(found) == limit:
                    return found, truncated
                if quota.breadth_first:
                    unfinished.append(stream)
                    break
                is_spared = False
        streams, firsts_are_spared = unfinished, False
    return found, truncated


def _default_cap(request: Request) -> int:
    """From the size of a candidate in which every group has a provider to itself."""
    size = sum(
        100 + len(group.suffix) + sum(len(name) + len(str(amount)) + 4 for name, amount in group.resources)
        for group in request.groups
    )
    return min(_DEFAULT_CAP, _DEFAULT_CAP_BYTES // size)
