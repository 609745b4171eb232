"""placement-status: whether this release can run on the configured database and policy."""

from collections.abc import Callable
from functools import partial
from typing import Any

from oslo_config import cfg
from oslo_upgradecheck import common_checks, upgradecheck
from oslo_upgradecheck.upgradecheck import Code, Result

from placement.api.auth.enforcer import read_policy
from placement.api.auth.policy import list_rules
from placement.cmd.command import add_command, add_group, run, run_subcommand
from placement.db.admin import schema
from placement.db.connection.database import Database
from placement.objects.errors import BadSetup
from placement.services.scheduler import Scheduler

_CRASHED = 255


def upgrade_check(conf: cfg.ConfigOpts, _arguments: Any) -> int:
    """Check the schema, the policy file and the plug-ins.

    Exits 0 if all is well, 1 on a warning, 2 on a failure and 255 if the checks could not run.
    """
    database = Database.from_options(conf.placement_database)

    class Checks(upgradecheck.UpgradeCommands):
        _upgrade_checks = (
            ("Database schema", lambda _: _outcome(schema.require_current, database)),
            ("Policy file", lambda _: _outcome(partial(read_policy, conf), list_rules())),
            ("Policy file format", lambda self: common_checks.check_policy_json(self, conf)),
            ("Weighers and selectors", lambda _: _outcome(Scheduler, conf)),
        )

    upgradecheck.CONF = conf  # where it looks for --json
    return int(Checks().check())


def _outcome(attempt: Callable[[Any], object], subject: object) -> Result:
    try:
        attempt(subject)
    except (BadSetup, schema.SchemaBehind) as error:
        return Result(Code.FAILURE, str(error))
    return Result(Code.SUCCESS)


def _add_commands(parsers: Any) -> None:
    upgrade = add_group(parsers, "upgrade", "Checks to run around an upgrade.")
    add_command(upgrade, "check", upgrade_check).add_argument("--json", action="store_true", help="Print JSON.")


def main() -> None:
    run(lambda: run_subcommand("Report on a Butterfly Placement deployment.", _add_commands), _CRASHED)
