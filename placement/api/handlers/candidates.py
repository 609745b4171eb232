"""Searching for allocation candidates."""

import logging

from placement import metrics
from placement.api.encoding import encode_answer
from placement.api.errors import one_line
from placement.api.operation import Call, Reply
from placement.api.queries import parse_query
from placement.services import search

LOG = logging.getLogger(__name__)


def index(call: Call) -> Reply:
    """Find the ways in which the fleet can meet a request."""
    arguments, service = call.arguments(), call.service
    query, size = parse_query(arguments, service.scheduler), service.scheduler.answer_size(arguments.number("limit"))
    answer = search.answer(call.database, service.cache, query, size, service.random(), bool(arguments.flag("explain")))
    if answer.explanation and not answer.found:
        LOG.info("No allocation candidates: %s", one_line(answer.explanation.message))
        metrics.EMPTY_SEARCHES.labels(answer.cause).inc()
    if answer.truncated:
        LOG.warning("The answer was cut at %d candidates by max_allocation_candidates.", len(answer.found))
    return Reply(encode_answer(answer, call.version))
