"""placement-manage db check."""

from typing import Any

from oslo_config import cfg

from placement.cmd.command import add_command, current_database
from placement.db.admin import integrity

_FAULTS_FOUND = 3  # 1 is any command's failure, and 2 a mistake in its arguments


def add_commands(parsers: Any) -> None:
    add_command(parsers, "check", check).add_argument(
        "--repair", action="store_true", help="Rebuild derived values. Writers wait while it does."
    )


def check(conf: cfg.ConfigOpts, arguments: Any) -> int:
    """Check that usages, capacities and trees agree with what they are derived from.

    The service can keep running. Exits 0 if no fault remains, 3 if one does and 1 if it could not check.
    """
    with current_database(conf) as database:
        for fault in integrity.repair(database) if arguments.repair else ():
            print(f"Repaired {fault.subject}: {fault.problem}.")
        faults = integrity.check(database)
    for fault in faults:
        print(f"Fault in {fault.subject}: {fault.problem}.")
    if not faults:
        print("The database is consistent.")
        return 0
    derived = sum(fault.remedy is not None for fault in faults)
    print(f"Faults: {len(faults)}. --repair mends {derived}, and {len(faults) - derived} need an edit or a backup.")
    return _FAULTS_FOUND
