"""What the consumers of a project, or of one user in it, hold between them."""

from collections import Counter, defaultdict

from placement.db.connection.database import Database
from placement.db.records import holdings
from placement.objects.names import ALL_TYPES, UNKNOWN_TYPE


def in_all(database: Database, project: str, user: str | None) -> dict[str, int]:
    return {name: amount for _, name, amount in database.read(holdings.usages, project, user, False)}


def by_type(database: Database, project: str, user: str | None, wanted: str | None) -> dict[str, Counter[str]]:
    """For each consumer type, the amounts and a `consumer_count`. `wanted` is one type, or "all" to add them up."""
    usages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    # It is one statement, but a snapshot's planner settings speed its join up on PostgreSQL.
    for kind, name, amount in database.snapshot(holdings.usages, project, user, True):
        key = ALL_TYPES if wanted == ALL_TYPES else kind or UNKNOWN_TYPE
        if wanted in (None, key):
            usages[key][name or "consumer_count"] += amount
    return usages
