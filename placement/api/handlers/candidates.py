"""Searching for allocation candidates."""

import logging

from placement import metrics
from placement.api.encoding import encode_answer
from placement.api.errors import one_line
from placement.api.filters import LIMIT, REQUEST_PARAMETERS, parse_request
from placement.api.operation import Call, Reply
from placement.api.parameters import LABEL_SCHEMA, UUID_SCHEMA, Arguments, Parameter, as_label, as_positive
from placement.api.versions import Feature
from placement.db.search.anchors import Query
from placement.services import search as answering
from placement.services.scheduler import Scheduler

LOG = logging.getLogger(__name__)

PARAMETERS = (
    *REQUEST_PARAMETERS,
    LIMIT,
    Parameter("explain", "Explain the answer even if it is not empty.", Feature.EXPLANATIONS, {"type": "boolean"}),
    Parameter("order", "Rank by spread, pack, random or an installed weigher, before limit.", Feature.SCHEDULING),
    Parameter("replacing", "Count what this consumer holds as free.", Feature.SCHEDULING, UUID_SCHEMA),
    Parameter("workload", "Apply this workload's affinity rules.", Feature.WORKLOADS, LABEL_SCHEMA),
)


def parse_query(arguments: Arguments, scheduler: Scheduler) -> Query:
    workload = arguments.one("workload")
    return scheduler.query(
        parse_request(arguments),
        arguments.one("order"),
        None if workload is None else as_label("workload", workload),
        arguments.uuid("replacing"),
    )


def index(call: Call) -> Reply:
    """Find the ways in which the fleet can meet a request."""
    arguments, service = call.arguments(), call.service
    limits = [as_positive("limit", value) for value in arguments.tolerated_repeats("limit")]
    query = parse_query(arguments, service.scheduler)
    quota = service.scheduler.quota(limits[0] if limits else None)
    always_explain = bool(arguments.flag("explain"))
    answer = call.database.snapshot(answering.answer, service.cache, query, quota, service.random(), always_explain)
    if answer.explanation and not answer.found:
        LOG.info("No allocation candidates: %s", one_line(answer.explanation.message))
        metrics.EMPTY_SEARCHES.labels(answer.cause).inc()
    if answer.truncated:
        LOG.warning("The answer was cut at %d candidates by max_allocation_candidates.", len(answer.found))
    return Reply(encode_answer(answer.found, answer.stored, call.version, answer.explanation, answer.truncated))
