"""A search's whole answer, from one snapshot."""

from random import Random

import sqlalchemy as sa
from msgspec import Struct

from placement.db.search.anchors import Query, Search
from placement.db.search.cache import FleetCache
from placement.objects.explain.explanation import Explanation
from placement.objects.search.candidates import Candidate
from placement.objects.search.collecting import Quota
from placement.objects.tree import Tree
from placement.services.explain import explain


class Answer(Struct):
    found: list[Candidate]
    truncated: bool
    stored: dict[int, Tree]  # the true state of any tree that `replacing` changed
    explanation: Explanation | None = None
    cause: str | None = None  # the kind of filter that removed the last tree


def answer(
    connection: sa.Connection, cache: FleetCache, query: Query, quota: Quota, random: Random, always_explain: bool
) -> Answer:
    search = Search(connection, cache, query, random)
    result = Answer(*search.candidates(quota), search.stored)
    if always_explain or not result.found:
        result.explanation, result.cause = explain(search)
    return result
