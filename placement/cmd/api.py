"""placement-api: the service under gunicorn."""

import argparse
import ipaddress
import os
from pathlib import Path
from typing import Any

from placement import conf as configuration
from placement.cmd import demo, server
from placement.cmd.command import run
from placement.objects.errors import BadSetup
from placement.services.demo import ensure_fleet
from placement.wsgi.startup import start

_OSLO_HELP = """Other arguments are oslo.config's, as in any OpenStack service: --config-file FILE, which can be
repeated and is /etc/placement/placement.conf by default, --config-dir DIR, --debug, --log-file FILE and --version."""


def _parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    """Parse this command's own arguments, and return the rest for oslo.config.

    They are not oslo.config options, because then a line in a file could turn on --local, which has no authentication.
    """
    parser = argparse.ArgumentParser(
        prog="placement-api", description="Serve the Butterfly Placement API.", epilog=_OSLO_HELP, allow_abbrev=False
    )
    add = parser.add_argument
    add("--bind", default="127.0.0.1:8778", metavar="HOST:PORT", help="By default, %(default)s.")
    add("--workers", type=int, default=min(os.cpu_count() or 1, 8), metavar="N", help="By default, %(default)s.")
    add("--local", action="store_true", help="Try it out: SQLite and no authentication, on loopback only.")
    add("--database", metavar="FILE", help="With --local, the SQLite file. By default, placement.db.")
    add("--demo", action="store_true", help="With --local, put a small fleet in an empty database.")
    arguments, others = parser.parse_known_args()
    if (arguments.demo or arguments.database) and not arguments.local:
        parser.error("--demo and --database need --local")
    if arguments.workers < 1:
        parser.error("--workers must be 1 or more")
    return arguments, others


def _check_address(address: str, loopback_only: bool) -> None:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise BadSetup(f"--bind must be HOST:PORT, not {address!r}.")
    try:
        is_loopback = host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        is_loopback = False
    if loopback_only and not is_loopback:
        raise BadSetup(f"--local has no authentication, so it serves only a loopback address, not {host}.")


def _serve() -> int:
    arguments, others = _parse_arguments()
    _check_address(arguments.bind, loopback_only=arguments.local)
    conf = configuration.load(others)
    if arguments.local:
        path = Path(arguments.database or "placement.db").absolute()
        conf.set_override("connection", f"sqlite:///{path}", "placement_database")
        conf.set_override("connection_parameters", "", "placement_database")
        conf.set_override("sync_on_startup", True, "placement_database")
        conf.set_override("auth_strategy", "noauth2", "api")
    elif not (conf.config_file or conf.config_dirs or conf.placement_database.connection):
        raise BadSetup("There is no configuration file. Give --config-file, or try the service with --local.")
    application = start(conf)
    if arguments.local:
        application.service.ensure_ready()
    has_demo = arguments.demo and ensure_fleet(application.service.database)
    application.close()
    settings: dict[str, Any] = {"bind": arguments.bind, "workers": arguments.workers}
    if has_demo:
        settings["when_ready"] = lambda _: print(demo.invitation(f"http://{arguments.bind}"), flush=True)
    server.serve(application, settings)
    return 0


def main() -> None:
    run(_serve)
