"""What the commands share: reading their arguments, opening the database, and failing with one clear line."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NoReturn

from oslo_config import cfg

from placement import conf as configuration
from placement.db.admin import schema
from placement.db.connection.database import Database
from placement.objects.errors import PlacementError, Unavailable


def run(main: Callable[[], int], failure: int = 1) -> NoReturn:
    try:
        sys.exit(main())
    except PlacementError as error:
        print(f"error: {with_cause(error)}", file=sys.stderr)
        sys.exit(failure)
    except KeyboardInterrupt:
        sys.exit(130)


def with_cause(error: Exception) -> str:
    """One line, with the database driver's reason, which callers of the API are not shown."""
    cause = getattr(error.__cause__, "orig", None) if isinstance(error, Unavailable) else None
    return " ".join(f"{error} {cause or ''}".split())


def run_subcommand(description: str, add_commands: Callable[[Any], None]) -> int:
    """Each parser sets `run` to a function of the configuration and the parsed arguments."""
    commands = cfg.SubCommandOpt("command", title="commands", handler=add_commands)
    conf = configuration.load(sys.argv[1:], [commands], description)
    status: int = conf.command.run(conf, conf.command)
    return status


@contextmanager
def current_database(conf: cfg.ConfigOpts) -> Iterator[Database]:
    """The configured database, whose schema must be up to date."""
    with closing(Database.from_options(conf.placement_database)) as database:
        schema.require_current(database)
        yield database


def add_command(parsers: Any, name: str, function: Callable[[cfg.ConfigOpts, Any], int]) -> Any:
    """A subcommand whose help is the function's docstring."""
    text = function.__doc__ or ""
    parser = parsers.add_parser(name, help=text.partition("\n")[0], description=text)
    parser.set_defaults(run=function)
    return parser


def add_group(parsers: Any, name: str, description: str) -> Any:
    parser = parsers.add_parser(name, help=description, description=description)
    return parser.add_subparsers(title="commands", dest="action", required=True)
