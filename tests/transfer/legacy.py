"""An upstream database written row by row, and both transfers run in the test's own process."""

import contextlib
from collections import defaultdict
from datetime import datetime

import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer import bulk, connections, upstream
from placement.db.admin.transfer.exporting import export_database
from placement.db.admin.transfer.importing import import_database
from placement.db.connection.database import Database
from placement.db.connection.engine import Settings
from placement.objects.claims import Owner
from placement.objects.names import STANDARD_CLASSES, STANDARD_TRAITS
from tests.support.client import SHARES, uuid_of

CREATED, UPDATED = datetime(2021, 2, 3, 4, 5, 6), datetime(2024, 5, 6, 7, 8, 9)
VCPU, MEMORY_MB, DISK_GB, CUSTOM_GOLD = 0, 1, 2, 10_000
NOBODY = Owner("no-project", "no-user")


class Legacy:
    """Starts with upstream's tables, and no rows in them."""

    def __init__(self, url):
        self.url = url
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        with engine.begin() as connection:
            upstream.metadata.create_all(connection)
            connection.execute(upstream.version.insert(), {"version_num": upstream.REVISION})
        self._engine = connections.upstream_engine(url, "rw")

    def add(self, table, *rows):
        times = {"created_at": CREATED, "updated_at": UPDATED}
        with (
            connections.all_or_nothing(self._engine) as connection,
            bulk.loading(connection, [table]),
        ):
            connection.execute(table.insert(), [times | row for row in rows])

    def provider(self, number, label, parent=None, root=None, **fields):
        row = {"id": number, "uuid": uuid_of(label), "name": label, "generation": 7}
        links = {"parent_provider_id": parent, "root_provider_id": root or parent or number}
        self.add(upstream.providers, row | links | fields)

    def inventory(self, provider, class_id, total, **fields):
        row = {"resource_provider_id": provider, "resource_class_id": class_id, "total": total}
        usual = {"reserved": 0, "min_unit": 1, "max_unit": 1024, "step_size": 1, "allocation_ratio": 1.0}
        self.add(upstream.inventories, row | usual | fields)

    def aggregate(self, number, uuid, *members):
        self.add(upstream.aggregates, {"id": number, "uuid": uuid})
        for member in members:
            self.add(upstream.provider_aggregates, {"resource_provider_id": member, "aggregate_id": number})

    def consumer(self, uuid, *holdings, **fields):
        self.add(upstream.consumers, {"uuid": uuid, "project_id": 1, "user_id": 1, "generation": 3} | fields)
        self.allocate(uuid, *holdings)

    def allocate(self, uuid, *holdings):
        """Each holding is (provider id, class id, amount)."""
        for provider, class_id, used in holdings:
            row = {"resource_provider_id": provider, "resource_class_id": class_id, "used": used}
            self.add(upstream.allocations, {"consumer_id": uuid, **row})

    def with_a_tidy_fleet(self):
        """A host (id 5), its device (id 2, so older than its parent) and a pool (id 9), with two consumers."""
        classes = [*enumerate(STANDARD_CLASSES), (CUSTOM_GOLD, "CUSTOM_GOLD")]
        self.add(upstream.resource_classes, *({"id": number, "name": name} for number, name in classes))
        traits = {name: number for number, name in enumerate([*STANDARD_TRAITS, "CUSTOM_FAST"], start=1)}
        self.add(upstream.traits, *({"id": number, "name": name} for name, number in traits.items()))
        self.add(upstream.projects, {"id": 1, "external_id": "project"})
        self.add(upstream.users, {"id": 1, "external_id": "o'user \\ 100%"})
        self.add(upstream.consumer_types, {"id": 1, "name": "INSTANCE"})
        self.provider(5, "host")
        self.provider(2, "device", parent=5, name='d\xe9vice\t"1"', generation=0, updated_at=None)
        self.provider(9, "pool")
        self.inventory(5, VCPU, 108, reserved=8, allocation_ratio=1.15)
        self.inventory(2, CUSTOM_GOLD, 8, min_unit=2, max_unit=4, step_size=2)
        self.inventory(9, DISK_GB, 1000)
        for provider, trait in ((2, "CUSTOM_FAST"), (9, SHARES)):
            self.add(upstream.provider_traits, {"resource_provider_id": provider, "trait_id": traits[trait]})
        self.aggregate(1, uuid_of("zone"), 5, 9)
        self.consumer(uuid_of("vm"), (5, VCPU, 2), (2, CUSTOM_GOLD, 4), (9, DISK_GB, 20), consumer_type_id=1)
        self.consumer(uuid_of("untyped"), (5, VCPU, 1))
        return self


class Heard:
    """A report that keeps what it hears: `notices` maps each kind to its subjects."""

    def __init__(self, on_advance=lambda: None):
        self.notices = defaultdict(list)
        self.expected_rows = self.copied_rows = 0
        self._on_advance = on_advance

    def start(self, rows):
        self.expected_rows = rows

    def advance(self, rows):
        self.copied_rows += rows
        self._on_advance()

    def note(self, notice, subject):
        self.notices[notice].append(subject)


def writing_once(write):
    """A report that makes this write when the transfer is under way."""
    writes = [write]
    return Heard(lambda: writes and writes.pop()())


def import_into(url, source_url, report=None, dry_run=False):
    report = report or Heard()
    with contextlib.closing(Database(Settings(url, sqlite_synchronous=False))) as database:
        report.counts = import_database(database, source_url, NOBODY, report, dry_run).rows
    return report


def export_from(url, target_url, report=None):
    report = report or Heard()
    with contextlib.closing(Database(Settings(url))) as database:
        report.counts = export_database(database, target_url, report).rows
    return report


def rows_of(url, table, *columns):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.connect() as connection:
        rows = connection.execute(sa.select(table.c[columns] if columns else table))
        return sorted(map(tuple, rows), key=repr)


def contents(url):
    """Every row of ours, but for the revisions of trees, which are random."""
    return {
        name: rows_of(url, table) for name, table in tables.metadata.tables.items() if name not in ("trees", "sections")
    }


def table_names(url):
    return sa.inspect(sa.create_engine(url, poolclass=sa.NullPool)).get_table_names()
