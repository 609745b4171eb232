"""placement-manage: the database, and the fleet in the terminal."""

import logging
from typing import Any

from placement.cmd import check, fleet, label, questions, schema, transfer
from placement.cmd.command import add_group, run, run_subcommand
from placement.cmd.compare import command as compare


def _add_commands(parsers: Any) -> None:
    database = add_group(parsers, "db", "Create, check, import and export the database.")
    schema.add_commands(database)
    check.add_commands(database)
    transfer.add_commands(database)
    fleet.add_commands(parsers)
    questions.add_commands(parsers)
    label.add_commands(parsers)
    compare.add_commands(parsers)


def main() -> None:
    logging.getLogger().addHandler(logging.NullHandler())  # a failure is reported once, by `run`
    run(lambda: run_subcommand("Manage a Butterfly Placement service.", _add_commands))
