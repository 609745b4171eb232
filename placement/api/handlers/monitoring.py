"""The health check, and metrics for Prometheus."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from placement import metrics
from placement.api.operation import Call, Reply
from placement.db.records import overview
from placement.objects.errors import BadSetup, Unavailable
from placement.objects.names import CUSTOM_PREFIX
from placement.objects.request import Group

METRICS_RULE = "placement:metrics"
METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# A fleet may have a custom class for each node or reservation, and each label is a series to be stored.
_CUSTOM_CLASSES_NAMED = 50
_GAUGES = {
    "capacity": "Capacity of the fleet.",
    "used": "Amount that consumers hold.",
    "free": "Amount that is left.",
    "largest_free": "Largest amount that one provider would grant.",
}


class Health(Struct):
    status: Literal["ok"]


def health(call: Call) -> Reply:
    """Check that the database answers, accepts writes and has the current schema. If not, the status is 503."""
    call.service.check_health()
    return Reply(Health("ok"))


def scrape(call: Call) -> Reply:
    """Show the counters of all workers, and the fleet's capacity, in Prometheus's text format.

    While its policy rule is "@", this needs no token.
    """
    try:
        call.service.check_health()
        classes = call.service.monitored.snapshot(overview.capacity, Group(), Group())
    except (Unavailable, BadSetup):
        classes = None
    return Reply(metrics.exposition(_fleet_gauges(classes)))


def _fleet_gauges(classes: Mapping[str, overview.ClassCapacity] | None) -> Iterator[Metric]:
    yield GaugeMetricFamily("placement_database_up", "Whether the health check passes.", classes is not None)
    if classes is None:
        return
    custom = [name for name in classes if name.startswith(CUSTOM_PREFIX)]
    rare = set(sorted(custom, key=lambda name: (-classes[name].providers, name))[_CUSTOM_CLASSES_NAMED:])
    for field, text in _GAUGES.items():
        gauge = GaugeMetricFamily(f"placement_resource_{field}", text, labels=["resource_class"])
        for name, totals in classes.items():
            if name not in rare:
                gauge.add_metric([name], getattr(totals, field))
        if rare:
            amounts = [getattr(classes[name], field) for name in rare]
            gauge.add_metric(["other"], max(amounts) if field == "largest_free" else sum(amounts))
        yield gauge
