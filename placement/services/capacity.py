"""The fleet's capacity, and its aggregates."""

from collections.abc import Sequence
from typing import Any

from placement.db.connection.database import Database
from placement.db.records import overview
from placement.objects.records import ClassCapacity
from placement.objects.request import Group


def by_class(database: Database, group: Group, root: Group) -> dict[str, ClassCapacity]:
    """Over the providers that meet `group` and whose root meets `root`."""
    return database.snapshot(overview.capacity, group, root)


def aggregates(database: Database) -> Sequence[Any]:
    return database.read(overview.aggregates)
