"""Time this service beside OpenStack Placement, on the same fleets and the same database server.

The exit status is 1 if a case fails or misses its floor. Floors are set for the full sizes.
"""

import argparse
import re
import signal
import sys
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from benchmarks import beyond_suite, main_suite
from benchmarks.fleets import FLEETS
from benchmarks.measuring import Bench
from benchmarks.results import HEADING, Result, Run, machine
from benchmarks.storage import Databases, database_server
from tests.support.databases import ENGINES, execute

SUITES = {"main": main_suite.CASES, "beyond": beyond_suite.CASES}
_USUAL_ENGINES = ["postgresql", "mariadb"]


def _parser():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    several = {"action": "extend", "nargs": "+"}
    parser.add_argument("--suite", choices=SUITES, default="main")
    parser.add_argument("--engine", choices=ENGINES, help="default: postgresql and mariadb", **several)
    parser.add_argument("--fleet", choices=FLEETS, help="only the cases on these fleets", **several)
    parser.add_argument("--case", help="only these cases; * is a wildcard", **several)
    parser.add_argument("--list", action="store_true", help="list the cases, and run none")
    parser.add_argument("--rounds", type=int, help="timed rounds of every case; default: each case's own")
    parser.add_argument("--seed", type=int, default=1, help="of the fleets and the requests")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of hosts")
    parser.add_argument("--only-ours", action="store_true", help="leave upstream out, and so most ratios")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the databases here, and reuse them; under root, the user nobody must be able to reach it",
    )
    parser.add_argument("--build", action="store_true", help="with --keep, build the databases, and run no case")
    parser.add_argument("--json", type=Path, metavar="FILE", help="default: build/benchmarks-SUITE.json")
    return parser


def _chosen_cases(options):
    """Those asked for, and before them those that they are compared with."""
    suite = SUITES[options.suite]
    asked = [
        case
        for case in suite
        if case.fleet in (options.fleet or FLEETS)
        and any(fnmatch(case.name, pattern) for pattern in options.case or ["*"])
    ]
    names = {name for case in asked for name in (case.name, case.baseline)}
    names |= set() if options.only_ours else {name for case in asked for name in case.against}
    return [case for case in suite if case.name in names]


def _plan(options):
    """The cases by engine, then by fleet."""
    plan = {}
    engines = options.engine or _USUAL_ENGINES
    for case in _chosen_cases(options):
        if not case.engine:
            own_engines = engines
        else:
            own_engines = [case.engine] if case.engine in (options.engine or ENGINES) else []
        for engine in own_engines:
            plan.setdefault(engine, {}).setdefault(case.fleet, []).append(case)
    return plan


def _command(parser, options):
    """The options that shape the figures, without this machine's paths."""
    words = [parser.prog]
    for name, value in vars(options).items():
        if name not in ("keep", "json") and value != parser.get_default(name):
            values = value if isinstance(value, list) else [] if value is True else [value]
            words += [f"--{name.replace('_', '-')}", *map(str, values)]
    return " ".join(words)


def _server_version(server):
    if server.name == "sqlite":
        return execute("sqlite://", "SELECT sqlite_version()")[0][0]
    return re.search(r"[\d.]+", server.execute("SELECT version()")[0][0])[0]


def _build(plan, options):
    for engine, fleets in plan.items():
        with database_server(engine, options.keep, only_building=True) as server:
            for name in fleets:
                Databases(server, FLEETS[name].scaled(options.scale, options.seed))
                print(f"{engine} has the {name} fleet", flush=True)


def _measure(plan, options, run):
    for engine, cases_by_fleet in plan.items():
        with database_server(engine, options.keep) as server:
            run.servers[engine] = _server_version(server)
            bench = Bench(server, options.rounds, options.only_ours)
            for name, cases in cases_by_fleet.items():
                fleet = FLEETS[name].scaled(options.scale, options.seed)
                print(f"\n{engine}, {name} fleet of {fleet.size:,} hosts\n{HEADING}", flush=True)
                for outcome in bench.run_fleet(fleet, cases):
                    (run.results if isinstance(outcome, Result) else run.costs).append(outcome)
                    print(outcome, flush=True)


def main():
    parser = _parser()
    options = parser.parse_args()
    plan = _plan(options)
    if not plan:
        parser.error(f"no case of the {options.suite} suite matches; see --list")
    if options.build and not options.keep:
        parser.error("--build needs --keep")
    if options.list:
        for case in _chosen_cases(options):
            print(f"{case.name:<30}{case.fleet:<11}{case.title}")
        return 0
    for reason in filter(None, (ENGINES[engine].missing() for engine in plan)):
        parser.error(reason)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    if options.build:
        _build(plan, options)
        return 0
    run = Run(options.suite, _command(parser, options), machine())
    path = options.json or Path(f"build/benchmarks-{options.suite}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        _measure(plan, options, run)
    finally:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(run)))
    misses = [outcome for outcome in (*run.results, *run.costs) if outcome.is_miss]
    print(f"\nWrote {path}. Cases and limits that were missed: {len(misses)}")
    for outcome in misses:
        print(f"{outcome.engine:<11}{outcome}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
