"""placement-manage headroom and drain. Each imports what it needs, so other commands start quickly."""

from typing import TYPE_CHECKING, Any

from oslo_config import cfg

from placement.cmd.command import add_command
from placement.objects.errors import BadInput

if TYPE_CHECKING:
    from placement.objects.scheduling.layouts.moves import Plan
    from placement.services.headroom import Headroom

_DOES_NOT_FIT = 3  # 1 is a failure, and 2 a mistake in the arguments


def add_commands(parsers: Any) -> None:
    counting, draining = (add_command(parsers, run.__name__, run) for run in (headroom, drain))
    counting.add_argument("query", metavar="QUERY", help="Such as 'resources=VCPU:8,MEMORY_MB:16384&workload=web'.")
    draining.add_argument("hosts", metavar="HOST", nargs="*", help="A name or UUID.")
    for flag, metavar, text in (
        ("--member-of", "AGGREGATE", "Drain every host in the aggregate with this UUID. May be repeated."),
        ("--to", "QUERY", "Filters on the new hosts: member_of, root_required and in_tree. May be repeated."),
    ):
        draining.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    for parser in (counting, draining):
        parser.add_argument("--json", action="store_true", help="Print JSON, in the API's shapes.")


def headroom(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Count how many more such consumers would fit together, and say what runs out.

    QUERY is that of GET /headroom, or a search from a log, whose limit is ignored.
    """
    from placement.api.filters import LIMIT, parse_request
    from placement.api.questions import HEADROOM_PARAMETERS
    from placement.cmd import terminal
    from placement.db.search.fleet import FleetCache
    from placement.services import headroom as counting
    from placement.services.scheduler import Scheduler

    scheduler, cache = Scheduler(conf), FleetCache(conf.placement.cached_providers)
    with terminal.working(conf, "Counting") as database:
        given = terminal.query(database, arguments.query, (*HEADROOM_PARAMETERS, LIMIT))
        query = scheduler.query(parse_request(given), workload=given.one("workload"))
        answer = counting.headroom(database, cache, query)
    return terminal.show(answer, _draw_headroom, arguments.json)


def drain(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Find other hosts for the consumers of some, as POST /drain_plans does. It moves nothing.

    The exit status is 3 if some consumer has nowhere to go.
    """
    from placement.api import questions
    from placement.cmd import terminal
    from placement.db.search.fleet import FleetCache
    from placement.objects.names import canonical_uuid
    from placement.services import drain as draining
    from placement.services import providers
    from placement.services.scheduler import Scheduler

    if bool(arguments.hosts) == bool(arguments.member_of):
        raise BadInput("Name the hosts to drain, or give --member-of, but not both.")
    aggregates = []
    for text in arguments.member_of:
        if not (aggregate := canonical_uuid(text.strip())):
            raise BadInput(f"--member-of takes the UUID of an aggregate, not {text!r}.")
        aggregates.append(aggregate)
    scheduler, cache = Scheduler(conf), FleetCache(conf.placement.cached_providers)
    with terminal.working(conf, "Planning") as database:
        hosts = [providers.find(database, host).uuid for host in arguments.hosts]
        given = terminal.query(database, "&".join(arguments.to), questions.DESTINATION_PARAMETERS)
        to = questions.parse_destination(given)
        plan = draining.plan(database, cache, scheduler, draining.Drain(hosts, aggregates, to))
    answer = questions.describe_plan(plan)
    terminal.show(answer, lambda _: _draw_plan(plan), arguments.json)
    return 0 if answer.fits else _DOES_NOT_FIT


def _draw_headroom(answer: "Headroom") -> None:
    from placement.cmd import drawing

    count = str(answer.count) if answer.exact else f"at least {answer.count}"
    drawing.put(drawing.text(f"Room for {count} more. Hosts that can take one: {answer.hosts}.", "bold"), "")
    drawing.funnel(answer.explanation)


def _draw_plan(plan: "Plan") -> None:
    from placement.cmd import drawing

    rows = drawing.table(*map(drawing.name, ("Consumer", "From", "To", "Needs")))
    # Those with nowhere to go come last, where they are seen.
    for departure, candidate in sorted(plan.moves.items(), key=lambda move: move[1] is None):
        sources = ", ".join(dict.fromkeys(plan.host_names[provider.root_id] for provider in departure.leaves))
        target = drawing.text(candidate.host.root.name) if candidate else drawing.text("nowhere", "bold red")
        needs = ",".join(f"{name}:{amount}" for part in departure.needs.parts for name, amount in part.resources)
        rows.add_row(departure.consumer.uuid, drawing.text(sources), target, drawing.text(needs))
    total, stuck = len(plan.moves), sum(candidate is None for candidate in plan.moves.values())
    if not stuck:
        verdict = f"Every consumer has somewhere to go ({total} in all)." if total else "No consumer is on these hosts."
    elif plan.is_exact:
        verdict = f"No plan moves every consumer: this one leaves {stuck} of {total} with nowhere to go."
    else:
        verdict = f"The best plan found leaves {stuck} of {total} with nowhere to go. A better one may exist."
    if total:
        drawing.put(rows, "")
    drawing.put(drawing.text(f"{verdict} Nothing was moved.", "bold"))
