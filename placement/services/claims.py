"""Writing and reading what consumers hold, and their workloads."""

from collections.abc import Mapping, Sequence
from typing import Any

from placement.db.connection.database import Database
from placement.db.records import claims, consumers, holdings
from placement.objects.claims import Claim, Membership
from placement.objects.consumers import ConsumerFilter
from placement.objects.records import Page, Specs
from placement.services import inventories


def write(database: Database, wanted: Sequence[Claim]) -> None:
    database.write(claims.write, wanted)


def release(database: Database, consumer: str) -> None:
    database.write(claims.release, consumer)


def reshape(database: Database, shapes: Mapping[str, tuple[int, Specs]], wanted: Sequence[Claim]) -> None:
    for provider, old in database.write(claims.reshape, shapes, wanted):
        inventories.log_change(provider, old, shapes[provider.uuid][1])


def set_workload(database: Database, consumer: str, workload: str | None) -> None:
    database.write(consumers.set_workload, consumer, workload)


def membership_of(database: Database, consumer: str) -> Membership:
    return database.read(consumers.membership_of, consumer)


def held_by(database: Database, consumer: str) -> Sequence[Any]:
    return database.read(holdings.of_consumer, consumer)


def held_on(database: Database, provider: str, with_consumers: bool) -> tuple[int, Sequence[Any]]:
    return database.read(holdings.on_provider, provider, with_consumers)


def list_consumers(database: Database, wanted: ConsumerFilter, page: Page) -> Sequence[Any]:
    return database.read(consumers.list_consumers, wanted, page)
