"""Time nova's real select_destinations on this service and on OpenStack Placement, and judge the hosts that it picks.

The exit status is 1 if a case is under its floor for speed or for agreement. Floors are set for the full sizes.
"""

import argparse
import signal
import sys
from pathlib import Path

from benchmarks.nova.fleet import mixed_fleet
from benchmarks.nova.measuring import NOVAS_LIMIT, Case, measure
from benchmarks.report import csv_table
from benchmarks.results import figure, machine, times
from benchmarks.sides import OURS, UPSTREAM
from benchmarks.storage import database_server
from tests.support.databases import ENGINES

_HEADING = ["Hosts", "Boot", "Service", "Limit", "ms", "Ratio", "Floor", "Best host", "Worst rank"]


def _cases():
    """By the size of the fleet. Each is compared with the case of upstream's that boots as many servers."""
    return {
        1000: [
            Case(UPSTREAM, NOVAS_LIMIT, rounds=5),
            Case(OURS, NOVAS_LIMIT, rounds=5, least_agreement=1),
            Case(OURS, 100, rounds=30, floor=7, least_agreement=1),
            Case(OURS, 100, rounds=30, stacking_order="tightest", least_agreement=0.9),
            Case(OURS, 100, rounds=30, stacking_order="pack"),
            Case(UPSTREAM, NOVAS_LIMIT, rounds=3, servers=50),
            Case(OURS, 100, rounds=3, servers=50, floor=6, least_agreement=0.9),
        ],
        10_000: [
            Case(UPSTREAM, NOVAS_LIMIT, rounds=5),
            Case(OURS, NOVAS_LIMIT, rounds=5, least_agreement=1),
            Case(OURS, 100, rounds=10, floor=4, least_agreement=1),
            Case(OURS, 100, rounds=10, stacking_order="tightest", least_agreement=0.9),
            Case(OURS, 100, rounds=10, stacking_order="pack"),
        ],
    }


def _parser():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.nova", description=__doc__)
    parser.add_argument("--engine", choices=ENGINES, default="postgresql")
    parser.add_argument("--hosts", type=int, choices=list(_cases()), help="only the cases on this fleet")
    parser.add_argument("--rounds", type=int, help="of every case; default: each case's own")
    parser.add_argument("--seed", type=int, default=1, help="of the fleets")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of hosts")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the databases here, and reuse them")
    parser.add_argument("--table", type=Path, metavar="FILE", help="such as docs/benchmarks-nova.inc, for the manual")
    return parser


def _judge(hosts, case, cases):
    """The case's row of the table, and whether it is under a floor."""
    (upstream,) = (other for other in cases if other.side == UPSTREAM and other.servers == case.servers)
    ratio, picks = upstream.milliseconds / case.milliseconds, len(case.better_hosts)
    boot = f"{case.servers} servers" if case.servers > 1 else "1 server"
    boot = f"Stacked, {case.stacking_order}" if case.stacking_order else boot
    row = [f"{hosts:,}", boot, case.side.capitalize(), f"{case.limit:,}", figure(case.milliseconds)]
    row += ["" if case is upstream else times(ratio), times(case.floor)]
    row += [f"{case.agreed} of {picks}", f"{max(case.better_hosts) + 1:,}"]
    return row, ratio < (case.floor or 0) or case.agreed < case.least_agreement * picks


def _print(row, is_miss=False):
    print(
        *(f"{cell:>{18 if number == 1 else 10}}" for number, cell in enumerate(row)),
        *(["MISSED"] if is_miss else []),
        flush=True,
    )


def main():
    options = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    judged = []
    _print(_HEADING)
    with database_server(options.engine, options.keep) as server:
        for size, cases in _cases().items():
            if options.hosts not in (None, size):
                continue
            for case in cases:
                case.rounds = options.rounds or case.rounds
            fleet = mixed_fleet(round(size * options.scale), options.seed)
            measure(server, fleet, cases)
            for case in cases:
                judged.append(_judge(fleet.size, case, cases))
                _print(*judged[-1])
    if options.table:
        caption = f"Scheduling a boot, with {options.engine} on {machine()}"
        options.table.write_text(csv_table(caption, _HEADING, [row for row, _ in judged]))
    return int(any(is_miss for _, is_miss in judged))


if __name__ == "__main__":
    sys.exit(main())
