"""Prometheus counters, pooled across worker processes through files. No label takes a caller's text."""

import os
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, multiprocess, values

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


def pool_in(directory: Path) -> CollectorRegistry:
    """Keep this process's counts in the directory, and return a registry that reads every process's."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadSetup(f"The metrics directory cannot be made: {error}. Set [metrics] directory.") from None
    if directory.lstat().st_uid != os.getuid():
        raise BadSetup(f"The metrics directory {directory} belongs to another user. Set [metrics] directory.")
    # The library picks its storage on import, which is before the configuration is read.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(directory)
    values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
    for metric in (REQUESTS, LATENCY, EMPTY_SEARCHES, REFUSED_CLAIMS, RETRIES, TREE_CACHE):
        metric.clear()
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry, str(directory))  # type: ignore[no-untyped-call]
    return registry
