"""Reading the fleet's capacity for a scrape."""

import logging

import sqlalchemy as sa

from placement.db.connection.database import Database
from placement.db.records import gauges
from placement.objects.gauges import Gauges

LOG = logging.getLogger(__name__)


def capacity(database: Database, scope: str | None) -> Gauges:
    def read(connection: sa.Connection) -> Gauges:
        aggregates = gauges.of_aggregates(connection, scope) if scope else {}
        return Gauges(gauges.of_fleet(connection), aggregates, gauges.of_pools(connection))

    found = database.snapshot(read)
    if scope and not found.aggregates:
        LOG.warning("[metrics] scope is %r, but no scope of that name has an aggregate with hosts in it.", scope)
    return found.bounded()
