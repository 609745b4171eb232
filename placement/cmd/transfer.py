"""placement-manage db import, export and fingerprint. Their imports are late, so that other commands start quickly."""

import time
from collections import Counter
from contextlib import closing
from typing import Any

from oslo_config import cfg

from placement.cmd.command import add_command, current_database
from placement.cmd.progress import Bar, progress
from placement.conf import unknown_owner
from placement.db.admin.transfer.notices import Notice, Outcome
from placement.db.connection.database import Database

_URL_HELP = "its [placement_database] connection, such as mysql+pymysql://user:password@host/placement"


def add_commands(parsers: Any) -> None:
    importing, exporting = add_command(parsers, "import", run_import), add_command(parsers, "export", run_export)
    importing.add_argument("url", metavar="URL", help=f"the database to read: {_URL_HELP}")
    importing.add_argument("--dry-run", action="store_true", help="report what would happen, and write nothing")
    exporting.add_argument("url", metavar="URL", help=f"the database to fill: {_URL_HELP}")
    add_command(parsers, "fingerprint", fingerprint).add_argument(
        "url", metavar="URL", nargs="?", help=f"an OpenStack Placement database to read instead: {_URL_HELP}"
    )


def run_import(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Copy an OpenStack Placement database into this service's empty one.

    The source is only read. Everything is copied or nothing is, and whatever cannot be copied as it stands is
    listed by name. If the source changes meanwhile, nothing is kept.
    """
    from placement.db.admin.transfer.importing import import_database

    with closing(Database.from_options(conf.placement_database)) as database, progress("Reading") as bar:
        report = _Terminal(bar)
        outcome = import_database(database, arguments.url, unknown_owner(conf), report, arguments.dry_run)
    report.sum_up(outcome)
    print("Dry run: nothing was written." if arguments.dry_run else "Imported. Counts and usages match.")
    return 0


def run_export(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Copy this service's database into an empty OpenStack Placement one.

    Create its tables with upstream's own `db sync` first. Everything is copied or nothing is, and whatever
    upstream has no place for is listed by name. If this service's database changes meanwhile, nothing is kept.
    """
    from placement.db.admin.transfer.exporting import export_database

    with closing(Database.from_options(conf.placement_database)) as database, progress("Reading") as bar:
        report = _Terminal(bar)
        outcome = export_database(database, arguments.url, report)
    report.sum_up(outcome)
    print("Exported. Counts and usages match.")
    return 0


def fingerprint(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Print a checksum of all that the database holds.

    If it is the one that `db import` or `db export` printed, nothing has been changed since.
    """
    from placement.db.admin.transfer.fingerprints import OURS, Fingerprint
    from placement.db.admin.transfer.importing import fingerprint_upstream

    if arguments.url:
        print(fingerprint_upstream(arguments.url))
    else:
        with current_database(conf) as database:
            print(Fingerprint.take_afresh(database.engine, OURS))
    return 0


class _Terminal:
    """Progress goes to standard error, and the record of what was done to standard output."""

    def __init__(self, bar: Bar) -> None:
        self._bar = bar
        self._notices: Counter[Notice] = Counter()
        self._began = time.monotonic()

    def start(self, rows: int) -> None:
        self._bar.restart("Rows", rows)

    def advance(self, rows: int) -> None:
        self._bar.advance(rows)

    def note(self, notice: Notice, subject: str) -> None:
        self._notices[notice] += 1
        print(f"{notice.title}: {subject}")

    def sum_up(self, outcome: Outcome) -> None:
        for notice, times in self._notices.items():
            print(f"{times:,} x {notice.title}. {notice.value}")
        for table, rows in outcome.rows.items():
            print(f"{rows:>11,} {table.replace('_', ' ')}")
        print(f"Fingerprint of the source: {outcome.source_fingerprint}")
        if outcome.copy_fingerprint:
            print(f"Fingerprint of the copy: {outcome.copy_fingerprint}")
        print(f"It took {time.monotonic() - self._began:,.1f} s.")
