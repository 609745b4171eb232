"""placement-manage tree, capacity and explain. Each imports what it needs, so other commands start quickly."""

import json
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

import msgspec
from oslo_config import cfg

from placement.cmd.command import add_command, current_database
from placement.db.connection.database import Database
from placement.objects.errors import BadInput

_CAPACITY_FILTERS = {
    "member_of": ("AGGREGATES", "Only providers that are, or whose root is, in: UUID, in:A,B or !UUID."),
    "required": ("TRAITS", "Only providers with these traits: A,B for all, !A for none, in:A,B for any."),
    "root_required": ("TRAITS", "Only hosts with these traits, such as '!COMPUTE_STATUS_DISABLED'."),
    "in_tree": ("UUID", "Only the tree of this provider."),
}


def add_commands(parsers: Any) -> None:
    trees, totals, funnel = (add_command(parsers, run.__name__, run) for run in (tree, capacity, explain))
    trees.add_argument("provider", metavar="NAME_OR_UUID", help="Any provider of the tree.")
    for name, (metavar, text) in _CAPACITY_FILTERS.items():
        totals.add_argument(f"--{name.replace('_', '-')}", action="append", metavar=metavar, help=text)
    funnel.add_argument(
        "query", metavar="QUERY", help="Such as 'resources=VCPU:2,MEMORY_MB:4096', or the URL from a log."
    )
    funnel.add_argument(
        "--microversion", default="latest", metavar="X.Y", help="By default, latest. Nova searches at 1.36."
    )
    for parser in (trees, totals, funnel):
        parser.add_argument("--json", action="store_true", help="Print JSON, in the API's shapes.")


def tree(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Draw a host's providers with their use, traits and aggregates, and the pools that it can draw on."""
    from placement.api.handlers.providers import read_host
    from placement.cmd import drawing

    with _database(conf) as database:
        return _show(read_host(database, arguments.provider), drawing.host, arguments.json)


def capacity(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Show the fleet's capacity and use by resource class, as GET /capacity does."""
    from placement.api.handlers.overview import CAPACITY_PARAMETERS, read_capacity
    from placement.api.parameters import Arguments
    from placement.api.versions import LATEST
    from placement.cmd import drawing

    given = {name: getattr(arguments, name) or () for name in _CAPACITY_FILTERS}
    query = urlencode(given, doseq=True, errors="surrogateescape")
    with _database(conf) as database:
        answer = read_capacity(database, Arguments(query, CAPACITY_PARAMETERS, LATEST))
        return _show(answer, drawing.capacity, arguments.json)


def explain(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Show how many trees each filter of a search leaves, and why none fits.

    QUERY is that of GET /allocation_candidates. The exit status is 0 whether or not anything fits.
    """
    from random import Random

    from placement.api.handlers.candidates import PARAMETERS, parse_query
    from placement.api.parameters import Arguments
    from placement.api.versions import negotiate
    from placement.cmd import drawing
    from placement.db.search.cache import FleetCache
    from placement.services import search as answering
    from placement.services.scheduler import Scheduler

    scheduler, cache = Scheduler(conf), FleetCache(conf.placement.cached_providers)
    text = arguments.query.strip().rpartition("?")[2]
    with _database(conf) as database:
        version = negotiate(f"placement {arguments.microversion.strip() or '?'}")
        query = parse_query(Arguments(text, PARAMETERS, version), scheduler)
        answer = database.snapshot(answering.answer, cache, query, scheduler.quota(1), Random(), True)
        return _show(answer.explanation, drawing.funnel, arguments.json)


@contextmanager
def _database(conf: cfg.ConfigOpts) -> Iterator[Database]:
    from placement.api.errors import one_line

    with current_database(conf) as database:
        try:
            yield database
        except BadInput as error:
            raise BadInput(one_line(str(error))) from None


def _show(answer: Any, draw: Callable[[Any], None], as_json: bool) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # stop quietly when `head` has seen enough
    if as_json:
        print(json.dumps(json.loads(msgspec.json.encode(answer)), indent=2))
    else:
        draw(answer)
    return 0
