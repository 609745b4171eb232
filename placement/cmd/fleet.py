"""placement-manage tree, capacity, hosts, explain and remove. Each imports what it needs, so that all start quickly."""

from typing import Any
from urllib.parse import urlencode

from oslo_config import cfg

from placement.cmd.command import add_command
from placement.db.connection.database import Database
from placement.objects.errors import BadInput, PlacementError
from placement.objects.request import Group

_CAPACITY_FILTERS = {
    "member_of": ("AGGREGATES", "Only providers that are, or whose root is, in: UUID, in:A,B or !UUID."),
    "required": ("TRAITS", "Only providers with these traits: A,B for all, !A for none, in:A,B for any."),
    "root_required": ("TRAITS", "Only hosts with these traits, such as '!COMPUTE_STATUS_DISABLED'."),
    "in_tree": ("NAME_OR_UUID", "Only the tree of this provider."),
}


def add_commands(parsers: Any) -> None:
    commands = [add_command(parsers, run.__name__, run) for run in (tree, capacity, hosts, explain, remove)]
    trees, totals, worst, funnel, removal = commands
    trees.add_argument("provider", metavar="NAME_OR_UUID", help="Any provider of the tree.")
    for parser in (totals, worst):
        for name, (metavar, text) in _CAPACITY_FILTERS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", action="append", metavar=metavar, help=text)
    worst.add_argument("--limit", type=int, default=10, metavar="N", help="Hosts in each list. By default, 10.")
    removal.add_argument("host", metavar="NAME_OR_UUID", help="The root of the tree.")
    removal.add_argument("--with-allocations", action="store_true", help="Also release the host's consumers.")
    removal.add_argument("--dry-run", action="store_true", help="Show what would go, and change nothing.")
    funnel.add_argument(
        "query", metavar="QUERY", help="Such as 'resources=VCPU:2,MEMORY_MB:4096', or the URL from a log."
    )
    funnel.add_argument(
        "--microversion", default="latest", metavar="X.Y", help="By default, latest. Nova searches at 1.36."
    )
    for parser in commands:
        parser.add_argument("--json", action="store_true", help="Print JSON.")


def tree(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Draw a host's providers with their use, traits and aggregates, and the pools that it can draw on."""
    from placement.api.descriptions import Host, expand
    from placement.cmd import drawing, terminal
    from placement.services import listing, providers

    with terminal.working(conf) as database:
        members, pools = listing.tree_and_pools(database, providers.find(database, arguments.provider))
    return terminal.show(Host(expand(*members), expand(*pools)), drawing.host, arguments.json)


def capacity(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Show the fleet's capacity and use by resource class, as GET /capacity does.

    With --member-of or --in-tree, also show the shared pools that those hosts can draw on.
    """
    from placement.cmd import drawing, terminal
    from placement.services.capacity import report

    with terminal.working(conf) as database:
        answer = report(database, *_filters(database, arguments))
    return terminal.show(answer, drawing.capacity, arguments.json)


def hosts(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """List the fullest hosts, the over-committed ones, and those with stranded capacity.

    Capacity is stranded where one class has run out while another has plenty free. The exit status is 0 whatever is
    found.
    """
    from placement.cmd import drawing, terminal
    from placement.services import trouble

    if arguments.limit < 1:
        raise BadInput(f"--limit must be at least 1, not {arguments.limit}.")
    with terminal.working(conf) as database:
        answer = trouble.find(database, *_filters(database, arguments), arguments.limit)
    return terminal.show(answer, drawing.trouble, arguments.json)


def explain(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Show how many trees each filter of a search leaves, and why none fits.

    QUERY is that of GET /allocation_candidates. The exit status is 0 whether or not anything fits.
    """
    from random import Random

    from placement.api.queries import SEARCH_PARAMETERS, parse_query
    from placement.api.versions import negotiate
    from placement.cmd import drawing, terminal
    from placement.db.search.fleet import FleetCache
    from placement.services import search
    from placement.services.scheduler import Scheduler

    scheduler, cache = Scheduler(conf), FleetCache(conf.placement.cached_providers)
    version = negotiate(f"placement {arguments.microversion.strip() or '?'}")
    with terminal.working(conf, "Searching") as database:
        query = parse_query(terminal.query(database, arguments.query, SEARCH_PARAMETERS, version), scheduler)
        answer = search.answer(database, cache, query, scheduler.answer_size(1), Random(), always_explain=True)
    assert answer.explanation
    return terminal.show(answer.explanation, drawing.funnel, arguments.json)


def remove(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Delete a dead host and all the providers under it, all or nothing.

    While consumers hold anything there, it lists them and exits 1, unless --with-allocations is given. One that also
    holds something on another host, as an evacuated server does, loses only what it holds on this one.
    """
    from placement.api.errors import one_line
    from placement.cmd import drawing, terminal
    from placement.services import providers
    from placement.services.remove import remove

    if not arguments.dry_run:
        terminal.open_audit_log(conf)
    with terminal.working(conf, "Removing the host") as database:
        host = providers.find(database, arguments.host)
        answer = remove(database, host.uuid, arguments.with_allocations, arguments.dry_run)
    terminal.show(answer, drawing.removal, arguments.json)
    if answer.consumers and not arguments.with_allocations:
        advice = "Move or delete them, or release them with --with-allocations."
        raise PlacementError(one_line(f"{host.name!r} has consumers: {len(answer.consumers)}. {advice}"))
    return 0


def _filters(database: Database, arguments: Any) -> tuple[Group, Group]:
    from placement.api.filters import CAPACITY_PARAMETERS, parse_capacity_filters
    from placement.cmd import terminal

    given = {name: getattr(arguments, name) or () for name in _CAPACITY_FILTERS}
    text = urlencode(given, doseq=True, errors="surrogateescape")
    return parse_capacity_filters(terminal.query(database, text, CAPACITY_PARAMETERS))
