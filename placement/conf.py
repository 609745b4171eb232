"""Configuration options, and loading them."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from oslo_config import cfg, types
from oslo_log import handlers, log

from placement.conf_files import Configuration
from placement.objects.claims import Owner
from placement.objects.errors import BadSetup

_NO_OWNER = "00000000-0000-0000-0000-000000000000"

_OPTIONS: dict[str, list[cfg.Opt]] = {
    "api": [
        cfg.StrOpt(
            "auth_strategy",
            default="keystone",
            choices=["keystone", "noauth2"],
            ignore_case=True,
            deprecated_group="DEFAULT",
            help="How callers are identified. noauth2 believes any token, so it suits only tests.",
        )
    ],
    "placement_database": [
        cfg.StrOpt("connection", secret=True, help="SQLAlchemy URL of the database. Required."),
        cfg.StrOpt("connection_parameters", default="", help="Added to the URL's query, as a=1&b=2."),
        cfg.BoolOpt("sync_on_startup", default=False, help="Bring the schema up to date at start-up."),
        cfg.IntOpt("max_pool_size", default=5, min=0, help="Connections that each worker keeps open."),
        cfg.IntOpt("max_overflow", default=50, min=-1, help="Further connections that a worker may open."),
        cfg.IntOpt("pool_timeout", default=30, min=0, help="Seconds to wait for a free connection."),
        cfg.IntOpt("connection_recycle_time", default=3600, help="Seconds before a connection is renewed."),
        cfg.IntOpt(
            "max_retries",
            default=10,
            help="How often `placement-manage db sync` tries again to connect; -1 is for ever.",
        ),
        cfg.IntOpt("retry_interval", default=10, min=0, help="Seconds between those tries."),
        cfg.StrOpt("mysql_sql_mode", default="TRADITIONAL", help="SQL mode of MariaDB and MySQL sessions."),
        cfg.BoolOpt("sqlite_synchronous", default=True, help="Whether SQLite flushes each commit to disk."),
    ],
    "placement": [
        cfg.BoolOpt(
            "randomize_allocation_candidates",
            default=False,
            help="Answer searches that name no `order` from a random sample of all the hosts that fit. "
            "If you set [scheduler] candidate_order, half of the places still go by that.",
        ),
        cfg.IntOpt(
            "max_allocation_candidates",
            min=-1,
            help="The most candidates in one answer. Unset, -1 or 0 means 100,000, or fewer where they "
            "would pass about 64 MB, but never fewer than one for each host that fits.",
        ),
        cfg.StrOpt(
            "allocation_candidates_generation_strategy",
            default="breadth-first",
            choices=["breadth-first", "depth-first"],
            ignore_case=True,
            help="breadth-first gives one candidate from every host before a second from any. "
            "depth-first gives all of one host's before the next host's.",
        ),
        cfg.IntOpt(
            "max_search_steps",
            default=1_000_000,
            min=1,
            help="Work that a search may spend in vain on one host, before the search is refused as too hard.",
        ),
        cfg.IntOpt(
            "cached_providers",
            default=150_000,
            min=0,
            help="Bounds the providers that each worker keeps in memory, at 2.5 kB for each. "
            "One with many traits or inventories counts for more than one, and a small one for less.",
        ),
        cfg.StrOpt(
            "incomplete_consumer_project_id",
            default=_NO_OWNER,
            help="Project of consumers written before microversion 1.8, which cannot name one.",
        ),
        cfg.StrOpt(
            "incomplete_consumer_user_id",
            default=_NO_OWNER,
            help="User of consumers written before microversion 1.8, which cannot name one.",
        ),
    ],
    "scheduler": [
        cfg.StrOpt(
            "candidate_order",
            default="roomiest",
            help="When a search names no `order`, as nova's do, and more hosts fit than its limit, half of the "
            "places go to the best hosts by this order: roomiest, tightest, spread, pack, dense, random, "
            "an installed weigher, or none. If you set it, such answers are also sorted and scored by it.",
        ),
        cfg.Opt(
            "weigh",
            type=types.Dict(types.Float()),
            default={},
            help="How much each class counts under spread, pack, roomiest and tightest, as MEMORY_MB:3,VCPU:1, "
            "for requests that give no `weigh`. A class that is left out counts for nothing. Unset, all count alike.",
        ),
        cfg.StrOpt("order", default="spread", help="The `order` of a POST /placements that names none."),
        cfg.StrOpt(
            "selection",
            default="reweigh",
            help="The `selection` of a POST /placements that names none: "
            "reweigh, first_hosts or an installed selector.",
        ),
        cfg.IntOpt(
            "host_subset_size", default=1, min=1, help="The `host_subset_size` of a POST /placements that names none."
        ),
        cfg.Opt(
            "weighers",
            type=types.Dict(types.Float()),
            default={},
            help="Weighers that count in every ranking, as name:weight,name:weight. "
            "The weigher that `order` names has weight 1 unless it is listed here.",
        ),
    ],
    "metrics": [
        cfg.StrOpt(
            "directory",
            help="Where this service's workers pool their counters. "
            "Unset, it is a private folder under the system's temporary one.",
        ),
        cfg.StrOpt("scope", help="A scope, such as your zones or racks. Each of its aggregates gets capacity gauges."),
    ],
}


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return list(_OPTIONS.items())


def unknown_owner(conf: cfg.ConfigOpts) -> Owner:
    """For a consumer that names no project or user."""
    return Owner(conf.placement.incomplete_consumer_project_id, conf.placement.incomplete_consumer_user_id)


def load(
    arguments: Sequence[str] = (), cli_options: Sequence[cfg.Opt] = (), description: str | None = None
) -> cfg.ConfigOpts:
    """Read oslo.config's arguments, the files that they name, and OS_GROUP__OPTION variables."""
    conf = Configuration()
    log.register_options(conf)
    # Alembic would add two lines for each health check.
    conf.set_default("default_log_levels", [*log.get_default_log_levels(), "alembic=WARN"])
    conf.register_cli_opts(list(cli_options))
    for group, options in _OPTIONS.items():
        conf.register_opts(options, group)
    try:
        conf(
            [*_default_sources(arguments), *arguments],
            project="placement",
            version=version("butterfly-placement"),
            description=description,
            default_config_files=[],
            default_config_dirs=[],
        )
        # Values are parsed when first read. A bad one should stop start-up, not a request.
        for group, options in _OPTIONS.items():
            for option in options:
                conf[group][option.dest]
    except cfg.Error as error:
        raise BadSetup(f"The configuration cannot be read: {error}") from None
    return conf


def _default_sources(arguments: Sequence[str]) -> list[str]:
    """Arguments for $OS_PLACEMENT_CONFIG_DIR/placement.conf or oslo's usual places, unless others are named."""
    program, folder = Path(sys.argv[0]).stem, os.environ.get("OS_PLACEMENT_CONFIG_DIR")
    usual = {
        "--config-file": [str(Path(folder, "placement.conf"))]
        if folder
        else cfg.find_config_files("placement", program),
        "--config-dir": cfg.find_config_dirs("placement", program),
    }
    named = {argument.partition("=")[0] for argument in arguments}
    return [f"{flag}={path}" for flag, paths in usual.items() if flag not in named for path in paths]


def open_log(conf: cfg.ConfigOpts) -> None:
    if conf.use_journal and not handlers.journal:  # type: ignore[attr-defined]
        raise BadSetup("[DEFAULT] use_journal needs the systemd-python package. Install it, or turn the option off.")
    try:
        log.setup(conf, "placement")
    except (OSError, ValueError, log.LogConfigError) as error:
        raise BadSetup(f"The log cannot be set up as [DEFAULT] says: {error}") from None
