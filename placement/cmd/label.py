"""placement-manage label."""

from typing import Any

from oslo_config import cfg

from placement.cmd.command import add_command
from placement.objects.errors import BadInput


def add_commands(parsers: Any) -> None:
    parser = add_command(parsers, "label", label)
    several = {"action": "append", "type": str.strip, "metavar": "NAME_OR_ID"}
    parser.add_argument("--flavor", help="Only the servers of this flavor. May be repeated.", **several)
    parser.add_argument("--project", help="Only the servers of this project. May be repeated.", **several)
    parser.add_argument("--workload", type=str.strip, help="By default, the one that each server's flavor names now.")
    parser.add_argument("--replace", action="store_true", help="Also change servers that have another workload.")
    parser.add_argument("--dry-run", action="store_true", help="Report what would happen, and change nothing.")
    parser.add_argument("--json", action="store_true", help="Print JSON, with an entry for each server.")


def label(_conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Give nova's existing servers a workload, by their flavor or project.

    It works through the compute and placement APIs, as the admin that OS_CLOUD or the OS_* variables name. It moves
    nothing, and is safe to run again.
    """
    from placement.cmd import cloud, labelling, terminal  # here, so that other commands start quickly

    if arguments.workload == "":
        raise BadInput("--workload is empty.")
    if arguments.workload and not (arguments.flavor or arguments.project):
        raise BadInput("--workload needs --flavor or --project, to say which servers get it.")
    with cloud.one_line_errors():
        servers = labelling.choose_servers(arguments.flavor or [], arguments.project or [], arguments.workload)
        report = labelling.label_servers(servers, arguments.replace, arguments.dry_run)
    return terminal.show(report, labelling.draw, arguments.json)
