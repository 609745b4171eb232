"""The command's arguments."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from oslo_config import cfg

from placement.cmd.command import add_command
from placement.cmd.compare.access_log import reads_in
from placement.cmd.progress import progress
from placement.objects.errors import BadInput

_UNEXPLAINED = 3
_DEFAULT_MOST_CANDIDATES = 100_000
_MOST_PARALLEL = 8


def add_commands(parsers: Any) -> None:
    add = add_command(parsers, "compare", compare).add_argument
    add("old_url", metavar="OLD_URL", help="OpenStack Placement, such as http://old:8778 or https://cloud/placement.")
    add("new_url", metavar="NEW_URL", help="This service, on a copy of the same data.")
    add("--access-log", action="append", default=[], metavar="FILE", help="Also replay its GETs. May be repeated.")
    choices = range(1, _MOST_PARALLEL + 1)
    add(
        "--parallel", type=int, choices=choices, default=2, metavar="N", help="Requests at once, 1 to 8. By default, 2."
    )
    add("--json", action="store_true", help="Print JSON, with every difference.")


def compare(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Read everything from two running services, and report how their answers and times differ.

    It sends only GETs, as the admin that OS_CLOUD or the OS_* variables name. Exits 0 if every difference is a
    deliberate one, 3 if one is not and 1 if it could not compare.
    """
    from placement.cmd import cloud, terminal  # here, so that other commands start quickly
    from placement.cmd.compare.drawing import draw
    from placement.cmd.compare.survey import Side, Survey

    old_url, new_url = _address(arguments.old_url), _address(arguments.new_url)
    if old_url == new_url:
        raise BadInput("OLD_URL and NEW_URL are the same.")
    most_candidates = max(conf.placement.max_allocation_candidates or 0, 0) or _DEFAULT_MOST_CANDIDATES
    with cloud.one_line_errors(), progress("Comparing") as bar, ThreadPoolExecutor(arguments.parallel) as threads:
        survey = Survey(Side(old_url), Side(new_url), threads, bar, most_candidates)
        logged = dict.fromkeys(read for log in arguments.access_log for read in reads_in(log, old_url, survey.minor))
        survey.read_everything()
        survey.replay(list(logged))
    report = survey.report()
    terminal.show(report, draw, arguments.json)
    return _UNEXPLAINED if report.unexplained else 0


def _address(text: str) -> str:
    url = text.strip().rstrip("/")
    if not re.fullmatch(r"(?i)https?://[^@?#\s]+", url):  # the message must not quote it: it may hold a password
        raise BadInput("Give each service as http://HOST:PORT or https://HOST/PREFIX, with no user or query.")
    return url
