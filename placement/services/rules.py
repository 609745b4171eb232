"""Affinity rules and their scopes."""

from collections.abc import Collection

from placement.db.connection.database import Database
from placement.db.records import affinity, scopes
from placement.objects.scheduling.rules.affinity import Rule
from placement.services import audit


def read_rules(database: Database, name: str | None = None) -> list[tuple[Rule, int]]:
    """Every rule or the one named, each with how many hosts break it."""
    return database.snapshot(affinity.rules_with_breaches, name)


def put_rule(database: Database, wanted: Rule, keep_scope: bool) -> tuple[bool, Rule, int]:
    """Whether it is new, the rule as stored, and how many hosts break it."""
    old, new = database.write(affinity.put_rule, wanted, keep_scope)
    audit.record("affinity rule", new.name, old, new)
    # Counted afterwards, since claims wait while the rule is being written.
    [breaches] = database.snapshot(affinity.count_breaches, [new])
    return old is None, new, breaches


def delete_rule(database: Database, name: str) -> None:
    audit.record("affinity rule", name, database.write(affinity.delete_rule, name), None)


def read_scopes(database: Database) -> dict[str, list[str]]:
    return database.read(scopes.read_all)


def read_scope(database: Database, name: str) -> list[str]:
    return database.read(scopes.read, name)


def put_scope(database: Database, name: str, aggregates: Collection[str]) -> bool:
    """Whether it is new."""
    old = database.write(scopes.put, name, aggregates)
    audit.record("scope", name, old, sorted(aggregates))
    return old is None


def delete_scope(database: Database, name: str) -> None:
    audit.record("scope", name, database.write(scopes.delete, name), None)
