"""The health check, and metrics for Prometheus."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from placement import metrics
from placement.api.operation import Call, Reply
from placement.objects.errors import BadSetup, Unavailable
from placement.objects.gauges import Gauges, Table
from placement.services import monitoring

METRICS_RULE = "placement:metrics"
METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_GAUGES = {
    "capacity": "Capacity, after reserves and allocation ratios.",
    "used": "Amount that consumers hold.",
    "free": "Amount that is left on hosts that are not disabled.",
    "largest_free": "Largest amount that one provider would grant, on a host that is not disabled.",
    "overcommitted_providers": "Providers that have more in use than their capacity.",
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
        gauges = monitoring.capacity(call.service.monitored, call.service.conf.metrics.scope)
    except (Unavailable, BadSetup):
        gauges = None
    return Reply(metrics.exposition(_families(gauges)))


def _families(gauges: Gauges | None) -> Iterator[Metric]:
    yield GaugeMetricFamily("placement_database_up", "Whether the health check passes.", gauges is not None)
    if gauges is not None:
        yield from _families_of(gauges.fleet)
        yield from _families_of(gauges.aggregates, "aggregate")
        yield from _families_of(gauges.pools, "pool")


def _families_of(table: Table, label: str | None = None) -> Iterator[Metric]:
    labels = [label, "resource_class"] if label else ["resource_class"]
    for field, text in _GAUGES.items():
        family = GaugeMetricFamily(f"placement_{label or 'resource'}_{field}", text, labels=labels)
        for (part, name), amounts in table.items():
            family.add_metric([part, name] if label else [name], getattr(amounts, field))
        yield family
