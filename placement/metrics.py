"""Prometheus counters, pooled across worker processes through files. No label takes a caller's text."""

import fcntl
import os
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from prometheus_client import Counter, Histogram, Metric, generate_latest, multiprocess, values
from prometheus_client.registry import Collector

from placement.objects.errors import BadSetup

REQUESTS = Counter("placement_requests", "Requests answered.", ["method", "route", "status"], registry=None)
LATENCY = Histogram(
    "placement_request_seconds",
    "Time taken to answer a request.",
    ["method", "route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=None,
)
EMPTY_SEARCHES = Counter(
    "placement_empty_searches",
    "Searches that found nothing, by the kind of filter that removed the last tree.",
    ["cause"],
    registry=None,
)
REFUSED_CLAIMS = Counter("placement_refused_claims", "Claims refused.", ["cause"], registry=None)
RETRIES = Counter("placement_retries", "Transactions run again.", ["cause"], registry=None)
TREE_CACHE = Counter("placement_tree_cache", "Trees looked up in the cache.", ["result"], registry=None)

_ALL = (REQUESTS, LATENCY, EMPTY_SEARCHES, REFUSED_CLAIMS, RETRIES, TREE_CACHE)

# Where a scrape finds the counts, or why it cannot.
_counts: Sequence[Collector] | str = _ALL


def pool_in(directory: Path) -> None:
    """Make this process and its forks count in the directory, and report all of it. Call it before counting."""
    global _counts
    # The library picks its storage on import, which is before the configuration is read.
    values.ValueClass = values.MultiProcessValue(_Seat(directory).number)  # type: ignore[no-untyped-call]
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(directory)
    # These open the two files now, so that no request can fail for want of them.
    TREE_CACHE.labels("hit")
    LATENCY.labels("other", "other")
    _counts = [multiprocess.MultiProcessCollector(None, str(directory))]  # type: ignore[no-untyped-call]


def withhold(reason: str) -> None:
    """One worker's counts would pass for the whole service's, so none are better."""
    global _counts
    _counts = reason


def exposition(gauges: Iterable[Metric]) -> bytes:
    if isinstance(_counts, str):
        raise BadSetup(_counts)
    families = [*(family for source in _counts for family in source.collect()), *gauges]
    return generate_latest(SimpleNamespace(collect=lambda: families))


class _Seat:
    """Names a process's files by the lowest number that no living process holds.

    A new worker so goes on from the counts of one that died: totals never fall, and files never pile up.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._pid = self._number = self._lock = -1

    def number(self) -> int:
        if self._pid != os.getpid():  # uWSGI forks without calling Python's hooks
            self._take()
        return self._number

    def _take(self) -> None:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never the parent's number: the library knows of a fork only by a change of it.
        for number in count(self._number + 1):
            lock = os.open(self._directory / f"seat_{number}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                os.close(lock)
        if self._lock >= 0:
            os.close(self._lock)
        self._pid, self._number, self._lock = os.getpid(), number, lock
