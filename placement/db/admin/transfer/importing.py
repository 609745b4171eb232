"""Copying an upstream database into our empty one."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing

import sqlalchemy as sa
from more_itertools import consume

from placement.db import tables
from placement.db.admin import schema
from placement.db.admin.transfer import bulk, checks, connections, fingerprints, upstream
from placement.db.admin.transfer.bulk import Batch
from placement.db.admin.transfer.consumers import Consumers
from placement.db.admin.transfer.fingerprints import Fingerprint
from placement.db.admin.transfer.fleet import Fleet
from placement.db.admin.transfer.notices import Notice, Outcome, Report
from placement.db.admin.transfer.tidying import Tidier
from placement.db.connection.database import Database
from placement.db.connection.engine import is_missing_file
from placement.db.records import catalog
from placement.db.records.locks import revise_sections
from placement.objects.claims import Owner
from placement.objects.errors import BadSetup

_SCHEMA_ADVICE = "Check the URL. If the release is older than Xena, upgrade it and run its `db sync` first."
# Every other record needs one of these.
_RECORDS = (tables.providers, tables.affinity_rules, tables.scopes, tables.kept_workloads)


def import_database(
    database: Database, url: str, default_owner: Owner, report: Report, dry_run: bool = False
) -> Outcome:
    """A dry run reads and reports the same, and writes nothing."""
    source_engine = connections.upstream_engine(url, "ro")
    with ExitStack() as reading_source:
        source = reading_source.enter_context(connections.snapshot(source_engine))
        upstream.require_schema(source, _SCHEMA_ADVICE)
        _look_at_target(database.engine)
        reading = _Reading(source, default_owner, report)
        batches = reading_source.enter_context(closing(reading.batches()))
        if dry_run:
            consume(batches)
            reading_source.close()
            if changes := reading.fingerprint.changes_in(source_engine):
                report.note(Notice.SOURCE_CHANGED, changes)
            return reading.outcome(None)
        schema.upgrade_tables(database)
        with connections.all_or_nothing(database.engine) as target:
            _store(target, batches, reading)
            copy = Fingerprint.take(target, fingerprints.OURS)
            reading_source.close()
            checks.require_unchanged(source_engine, reading.fingerprint)
    schema.analyze(database)
    return reading.outcome(str(copy))


def fingerprint_upstream(url: str) -> Fingerprint:
    with connections.snapshot(connections.upstream_engine(url, "ro")) as connection:
        upstream.require_schema(connection, _SCHEMA_ADVICE)
        return Fingerprint.take(connection, fingerprints.UPSTREAMS)


class _Reading:
    """One pass over the source, and what the target should hold after it."""

    def __init__(self, source: sa.Connection, default_owner: Owner, report: Report) -> None:
        self._report = report
        self.fingerprint = Fingerprint.take(source, fingerprints.UPSTREAMS)
        self._counts = {ours: self.fingerprint.rows(theirs) for ours, theirs in checks.COUNTERPARTS.items()}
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

    def outcome(self, copy_fingerprint: str | None) -> Outcome:
        rows = {table.name: rows for table, rows in self.expected_counts().items()}
        return Outcome(rows, str(self.fingerprint), copy_fingerprint)


def _store(target: sa.Connection, batches: Iterator[Batch], reading: _Reading) -> None:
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
    # A worker that is already running has cached an empty fleet. New revisions make it read again.
    revise_sections(target, range(tables.SECTIONS))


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
        records=[table for table in _RECORDS if table.name in present],
        names=[table for table in (tables.resource_classes, tables.traits) if table.name in present],
    )
