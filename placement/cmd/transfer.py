"""placement-manage db import and db export."""

import sys
from collections import Counter
from contextlib import closing
from typing import Any

from oslo_config import cfg

from placement.cmd.command import add_command
from placement.conf import unknown_owner
from placement.db.admin.transfer.notices import Notice
from placement.db.connection.database import Database

_URL_HELP = "its [placement_database] connection, such as mysql+pymysql://user:password@host/placement"


def add_commands(parsers: Any) -> None:
    importing, exporting = add_command(parsers, "import", run_import), add_command(parsers, "export", run_export)
    importing.add_argument("url", metavar="URL", help=f"the database to read: {_URL_HELP}")
    importing.add_argument("--dry-run", action="store_true", help="report what would happen, and write nothing")
    exporting.add_argument("url", metavar="URL", help=f"the database to fill: {_URL_HELP}")


def run_import(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Copy an OpenStack Placement database into this service's empty one.

    The source is only read. Everything is copied or nothing is, and whatever cannot be copied as it stands is
    listed by name.
    """
    from placement.db.admin.transfer.importing import import_database  # here, so that other commands start quickly

    with closing(Database.from_options(conf.placement_database)) as database, closing(_Terminal()) as report:
        counts = import_database(database, arguments.url, unknown_owner(conf), report, arguments.dry_run)
    report.sum_up(counts)
    print("Dry run: nothing was written." if arguments.dry_run else "Imported. Counts and usages match.")
    return 0


def run_export(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Copy this service's database into an empty OpenStack Placement one.

    Create its tables with upstream's own `db sync` first. Everything is copied or nothing is, and whatever
    upstream has no place for is listed by name.
    """
    from placement.db.admin.transfer.exporting import export_database

    with closing(Database.from_options(conf.placement_database)) as database, closing(_Terminal()) as report:
        counts = export_database(database, arguments.url, report)
    report.sum_up(counts)
    print("Exported. Counts and usages match.")
    return 0


class _Terminal:
    """Progress goes to standard error, and the record of what was done to standard output."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._notices: Counter[Notice] = Counter()

    def start(self, rows: int) -> None:
        from tqdm import tqdm

        seconds_between_updates = 0.1 if sys.stderr.isatty() else 5
        self._bar = tqdm(total=rows, unit=" rows", mininterval=seconds_between_updates, leave=False)

    def advance(self, rows: int) -> None:
        self._bar.update(rows)

    def note(self, notice: Notice, subject: str) -> None:
        self._notices[notice] += 1
        if sys.stdout.isatty():
            self._bar.clear()
        print(f"{notice.title}: {subject}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def sum_up(self, counts: dict[str, int]) -> None:
        for notice, times in self._notices.items():
            print(f"{times:,} x {notice.title}. {notice.value}")
        for table, rows in counts.items():
            print(f"{rows:>11,} {table.replace('_', ' ')}")
