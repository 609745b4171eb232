"""placement-manage db sync, version, stamp and online_data_migrations."""

import sys
from typing import Any

import tenacity
from oslo_config import cfg

from placement.cmd.command import add_command, with_cause
from placement.db.admin import schema
from placement.db.connection.database import Database
from placement.objects.errors import PlacementError, Unavailable


def add_commands(parsers: Any) -> None:
    add_command(parsers, "sync", sync)
    add_command(parsers, "version", version)
    add_command(parsers, "stamp", stamp).add_argument("version", help="A schema version, head or base.")
    migrations = add_command(parsers, "online_data_migrations", online_data_migrations)
    migrations.add_argument("--max-count", metavar="N", help="The most rows to migrate in this run.")


def sync(conf: cfg.ConfigOpts, _arguments: Any) -> int:
    """Create the schema, or bring it up to date.

    It waits for a database that is away, as [placement_database] max_retries and retry_interval say.
    """
    options = conf.placement_database
    database = Database.from_options(options)
    may_be_starting = database.engine.dialect.name != "sqlite"
    waiting = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: may_be_starting and isinstance(error, Unavailable)),
        stop=tenacity.stop_never if options.max_retries < 0 else tenacity.stop_after_attempt(options.max_retries + 1),
        wait=tenacity.wait_fixed(options.retry_interval),
        before_sleep=_say_why,
        reraise=True,
    )
    waiting(schema.version, database)
    schema.upgrade(database)
    return 0


def _say_why(attempt: Any) -> None:
    print(f"Waiting {attempt.upcoming_sleep:g} s. {with_cause(attempt.outcome.exception())}", file=sys.stderr)


def version(conf: cfg.ConfigOpts, _arguments: Any) -> int:
    """Print the version of the database's schema."""
    print(schema.version(Database.from_options(conf.placement_database)))
    return 0


def stamp(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Record a schema version without migrating to it."""
    schema.stamp(Database.from_options(conf.placement_database), arguments.version)
    return 0


def online_data_migrations(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Finish any migration of data that `db sync` leaves for later.

    This schema has none. Exits 0 when all is done, 2 on an error and 127 on a bad count.
    """
    count = arguments.max_count
    if count is not None and not (count.strip().isdecimal() and int(count) > 0):
        print(f"error: --max-count must be a whole number from 1, not {count!r}.", file=sys.stderr)
        return 127
    try:
        schema.require_current(Database.from_options(conf.placement_database))
    except PlacementError as error:
        print(f"error: {with_cause(error)}", file=sys.stderr)
        return 2
    print("No data is waiting to be migrated.")
    return 0
