"""Copying an upstream database into our empty one."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing

import sqlalchemy as sa

from placement.db import tables
from placement.db.admin import schema
from placement.db.admin.transfer import bulk, checks, connections, upstream
from placement.db.admin.transfer.bulk import Batch
from placement.db.admin.transfer.consumers import Consumers
from placement.db.admin.transfer.fleet import Fleet
from placement.db.admin.transfer.notices import Notice, Report
from placement.db.admin.transfer.tidying import Tidier
from placement.db.connection.database import Database
from placement.db.connection.engine import is_missing_file
from placement.db.records import catalog
from placement.db.records.locks import revise_sections
from placement.objects.claims import Owner
from placement.objects.errors import BadSetup

_SCHEMA_ADVICE = "Check the URL. If the release is older than Xena, upgrade it and run its `db sync` first."


def import_database(
    database: Database, url: str, default_owner: Owner, report: Report, dry_run: bool = False
) -> dict[str, int]:
    """Return how many rows each table took. A dry run reads and reports the same, and writes nothing."""
    with connections.snapshot(connections.upstream_engine(url, "ro")) as source:
        upstream.require_schema(source, _SCHEMA_ADVICE)
        _look_at_target(database.engine)
        reading = _Reading(source, default_owner, report)
        with closing(reading.batches()) as batches:
            if dry_run:
                for _ in batches:
                    pass
            else:
                schema.upgrade_tables(database)
                _store(database.engine, batches, reading)
    if not dry_run:
        schema.analyze(database)
    return {table.name: rows for table, rows in reading.expected_counts().items()}


class _Reading:
    """One pass over the source, and what the target should hold after it."""

    def __init__(self, source: sa.Connection, default_owner: Owner, report: Report) -> None:
        self._report = report
        self._counts = {ours: bulk.count(source, theirs) for ours, theirs in checks.COUNTERPARTS.items()}
        report.start(sum(self._counts.values()))
        for revision in set(source.scalars(sa.select(upstream.version))) - {upstream.REVISION}:
            report.note(Notice.OTHER_REVISION, repr(revision))
        self._tidier = Tidier(report)
        self._fleet = Fleet(source, self._tidier)
        self._consumers = Consumers(source, self._tidier, self._fleet, default_owner)

    def batches(self) -> Generator[Batch, None, None]:
        for part in (self._fleet, self._consumers):
            for table, rows in part.batches():
                yield table, rows
                self._report.advance(len(rows) if table in self._counts else 0)

    def expected_counts(self) -> Mapping[sa.Table, int]:
        return {table: rows + self._tidier.surplus[table] for table, rows in self._counts.items()}

    def expected_usages(self) -> checks.Usages:
        return {
            (self._fleet.providers[provider_id].uuid, self._fleet.class_names[class_id]): used
            for (provider_id, class_id), used in self._fleet.usages.items()
        }


def _store(engine: sa.Engine, batches: Iterator[Batch], reading: _Reading) -> None:
    with connections.all_or_nothing(engine) as target:
        with bulk.loading(target, tables.metadata.sorted_tables):
            _require_empty(target)
            # The source has the standard names too, with the times at which it first had them.
            target.execute(tables.resource_classes.delete())
            target.execute(tables.traits.delete())
            bulk.insert_while_reading(target, batches)
        checks.require_counts(target, reading.expected_counts())
        expected = reading.expected_usages()
        checks.require_usages(expected, checks.allocated(target))
        checks.require_usages(expected, checks.recorded_as_used(target))
        catalog.add_standard_names(target)
        revise_sections(target, range(tables.SECTIONS))  # a running worker has found them all empty


def _look_at_target(engine: sa.Engine) -> None:
    if is_missing_file(engine):
        return
    with connections.snapshot(engine) as target:
        _require_empty(target)
        schema.require_upgradable(target)


def _require_empty(target: sa.Connection) -> None:
    present = sa.inspect(target).get_table_names()
    if upstream.providers.name in present:
        raise BadSetup(
            f"[placement_database] connection names {connections.describe(target.engine.url)}, which is "
            "OpenStack Placement's own database. Create a new, empty one and name that."
        )
    checks.require_empty(
        target,
        records=[table for table in (tables.providers, tables.affinity_rules) if table.name in present],
        names=[table for table in (tables.resource_classes, tables.traits) if table.name in present],
    )
