"""The whole query string of a search: its request, and how to choose among the candidates."""

from placement.api.filters import LIMIT, REQUEST_PARAMETERS, parse_request
from placement.api.parameters import LABEL_SCHEMA, UUID_SCHEMA, Arguments, Parameter, invalid
from placement.api.versions import Feature
from placement.services.scheduler import Scheduler
from placement.services.search import Query

ORDERS = "spread, pack, roomiest, tightest, dense, random or an installed weigher"
WEIGH = "How much each class counts under spread, pack, roomiest and tightest. One left out counts for nothing."

SEARCH_PARAMETERS = (
    *REQUEST_PARAMETERS,
    LIMIT,
    Parameter("explain", "Explain the answer even if it is not empty.", Feature.EXPLANATIONS, {"type": "boolean"}),
    Parameter("order", f"Rank before limit, by {ORDERS}.", Feature.SCHEDULING),
    Parameter("weigh", f"{WEIGH} Write it as MEMORY_MB:3,VCPU:1.", Feature.WEIGHED_CLASSES),
    Parameter("replacing", "Count what this consumer holds as free.", Feature.SCHEDULING, UUID_SCHEMA),
    Parameter("workload", "Apply this workload's affinity rules.", Feature.WORKLOADS, LABEL_SCHEMA),
)


def parse_query(arguments: Arguments, scheduler: Scheduler) -> Query:
    order, workload, replacing, weigh = map(arguments.one, ("order", "workload", "replacing", "weigh"))
    return scheduler.query(
        parse_request(arguments), order, workload, replacing, None if weigh is None else _weigh(weigh)
    )


def _weigh(text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for item in text.split(","):
        name, _, weight = map(str.strip, item.partition(":"))
        if name in weights:
            raise invalid(f"{name} is repeated in weigh.")
        try:
            weights[name] = float(weight)
        except ValueError:
            raise invalid(f"weigh must be like MEMORY_MB:3,VCPU:1. Got: {item!r}.") from None
    return weights
