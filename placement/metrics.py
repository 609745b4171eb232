"""Prometheus counters, pooled across worker processes through files. No label takes a caller's text."""

import fcntl
import logging
import os
import tempfile
import threading
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import prometheus_client
from prometheus_client import Metric, generate_latest, multiprocess, values
from prometheus_client.metrics import MetricWrapperBase
from prometheus_client.registry import Collector

from placement.objects.errors import BadSetup

LOG = logging.getLogger(__name__)
# Room for every series that the service can count.
FILE_BYTES = 256 * 1024
_UNCOUNTED = SimpleNamespace(inc=lambda _amount=1: None, observe=lambda _amount: None)


class _NeverFailing(MetricWrapperBase):
    """A process that has no files to count in, as when the disk is full, serves without counting."""

    def labels(self, *labels: Any, **named: Any) -> Any:
        return super().labels(*labels, **named) if _files is None or _files.are_open() else _UNCOUNTED


class Counter(_NeverFailing, prometheus_client.Counter):
    pass


class Histogram(_NeverFailing, prometheus_client.Histogram):
    pass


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
_files: "_OwnFiles | None" = None


def pool_in(directory: Path) -> None:
    """Make this process and its forks count in the directory, and report all of it. Call it before counting."""
    global _counts, _files
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=directory).close()  # raises if it is not writable
    files = _files = _OwnFiles(directory)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(directory)
    # The library looks at that variable when it is imported, which is before the configuration is read.
    values.ValueClass = values.MultiProcessValue(lambda: files.name)  # type: ignore[no-untyped-call]
    _counts = [multiprocess.MultiProcessCollector(None, str(directory))]  # type: ignore[no-untyped-call]


def withhold(reason: str) -> None:
    """Make scrapes fail, since one worker's counts would be mistaken for those of the whole service."""
    global _counts
    _counts = reason


def exposition(gauges: Iterable[Metric]) -> bytes:
    if isinstance(_counts, str):
        raise BadSetup(_counts)
    families = [*(family for source in _counts for family in source.collect()), *gauges]
    return generate_latest(SimpleNamespace(collect=lambda: families))


class _OwnFiles:
    """The files that a process counts in. They bear the lowest number that no living process holds.

    A new worker therefore goes on from the counts of one that died: totals never fall, and files never pile up.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._pid = self._number = self._held = -1
        self._lock = threading.Lock()
        self._has_warned = False

    @property
    def name(self) -> str:
        return f"worker{self._number}"

    def are_open(self) -> bool:
        if self._pid == os.getpid():  # uWSGI forks without calling Python's hooks
            return True
        with self._lock:
            try:
                if self._pid != os.getpid():
                    self._open()
            except OSError as error:
                if not self._has_warned:
                    LOG.warning("This worker counts nothing until it can write to %s: %s", self._directory, error)
                self._has_warned = True
                return False
        return True

    def _open(self) -> None:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never the parent's number: the library knows of a fork only by a change of it.
        for number in count(self._number + 1):
            with (self._directory / f"worker{number}.lock").open("a") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                for kind in ("counter", "histogram"):
                    _reserve(self._directory / f"{kind}_worker{number}.db")
                inherited, self._held, self._number = self._held, os.dup(lock.fileno()), number
                break
        if inherited >= 0:
            os.close(inherited)
        # The library opens the two files now, so that no later count can fail for want of them.
        MetricWrapperBase.labels(TREE_CACHE, "hit").inc(0)
        MetricWrapperBase.labels(LATENCY, "other", "other")
        self._pid = os.getpid()


def _reserve(path: Path) -> None:
    """The library would map a sparse file, and writing to one on a full disk kills the process with SIGBUS."""
    if not path.exists():
        draft = path.with_suffix(".new")
        try:
            draft.write_bytes(bytes(FILE_BYTES))
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
