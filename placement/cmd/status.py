"""placement-status: whether this release can run on the configured database and policy."""

from typing import Any

from oslo_config import cfg
from oslo_upgradecheck import common_checks
from oslo_upgradecheck.upgradecheck import Code, Result, UpgradeCommands

from placement.api.policy import Policy
from placement.api.scheduler import Scheduler
from placement.cmd.command import add_command, add_group, run, run_subcommand
from placement.db import schema
from placement.db.database import Database
from placement.objects.errors import BadSetup

_CRASHED = 255


def upgrade_check(conf: cfg.ConfigOpts, _arguments: Any) -> int:
    """Check the schema, the policy file and the plug-ins.

    Exits 0 if all is well, 1 on a warning, 2 on a failure and 255 if the checks could not run.
    """
    database = Database.from_options(conf.placement_database)

    def check(attempt: Any, *arguments: Any) -> Any:
        def result(_commands: UpgradeCommands) -> Result:
            try:
                attempt(*arguments)
            except (BadSetup, schema.SchemaBehind) as error:
                return Result(Code.FAILURE, str(error))
            return Result(Code.SUCCESS)

        return result

    schema_result = check(schema.require_current, database)(None)

    class Checks(UpgradeCommands):
        _upgrade_checks = (
            ("Database schema", lambda _: schema_result),
            ("Policy file", check(Policy, conf)),
            ("Policy file format", lambda self: common_checks.check_policy_json(self, conf)),
            ("Weighers and selectors", check(Scheduler, conf)),
        )

    commands = Checks()
    return int(commands.check())


def _add_commands(parsers: Any) -> None:
    parser = add_command(
        add_group(parsers, "upgrade", "Checks to run around an upgrade."), "check", upgrade_check
    )
    parser.add_argument("--json", action="store_true", help="Print the results as JSON.")


def main() -> None:
    run(lambda: run_subcommand("Report on a Butterfly Placement deployment.", _add_commands), _CRASHED)
