"""The stored affinity rules."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from placement.db.bulk import KEYS, rows_for, run_each
from placement.db.records import scopes
from placement.db.records.residents import WORKLOADS
from placement.db.tables import affinity_rules, new_revision, now
from placement.objects.errors import BadInput, NotFound
from placement.objects.scheduling.rules.affinity import Aggregates, Rule
from placement.objects.scheduling.rules.breaches import Breaches

_RULES = sa.select(
    *affinity_rules.c["name", "first_workload", "second_workload", "policy", "weight", "scope", "max_together"]
).order_by(affinity_rules.c.name)
_IS_NAMED = affinity_rules.c.name == sa.bindparam("wanted", type_=affinity_rules.c.name.type)
_RULE, _UPDATE = _RULES.where(_IS_NAMED), affinity_rules.update().where(_IS_NAMED)
_INSERT, _DELETE = affinity_rules.insert(), affinity_rules.delete().where(_IS_NAMED)
_RULES_BINDING = _RULES.where(affinity_rules.c.first_workload.in_(KEYS) | affinity_rules.c.second_workload.in_(KEYS))


def rules_binding(connection: sa.Connection, workloads: Collection[str]) -> list[Rule]:
    return sorted({_rule(row) for row in rows_for(connection, _RULES_BINDING, workloads)}, key=lambda rule: rule.name)


def rules_with_breaches(connection: sa.Connection, name: str | None = None) -> list[tuple[Rule, int]]:
    """Every rule or the one named, each with how many hosts break it."""
    rules = [_rule(row) for row in connection.execute(_RULES)] if name is None else [_read(connection, name)]
    return list(zip(rules, count_breaches(connection, rules), strict=True))


def count_breaches(connection: sa.Connection, rules: Sequence[Rule]) -> list[int]:
    residents = WORKLOADS.anywhere(connection, {workload for rule in rules for workload in rule.workloads})
    hosts = {resident.host for resident in residents}
    used = {rule.scope for rule in rules if rule.scope}
    aggregates: dict[str | None, Aggregates] = {name: scopes.aggregates_of(connection, name, hosts) for name in used}
    return list(map(Breaches(residents, aggregates).count, rules))


def take_rules(connection: sa.Connection, names: Iterable[str]) -> None:
    """Queue behind other writers that take them. One at a time and in order, so that none waits in a ring."""
    run_each(connection, _UPDATE, [{"wanted": name, "revision": new_revision()} for name in sorted(names)])


def put_rule(connection: sa.Connection, rule: Rule, keep_scope: bool) -> tuple[Rule | None, Rule]:
    """The rule as it was and as it is. `keep_scope` is for callers that know of neither scopes nor caps."""
    if rule.scope and not scopes.take(connection, rule.scope):
        raise BadInput(f"scope: there is no scope {rule.scope}. Create it with PUT /scopes/{rule.scope}.")
    exists = connection.execute(_UPDATE, {"wanted": rule.name, "revision": new_revision()}).rowcount
    old = _read(connection, rule.name) if exists else None
    if old and keep_scope:
        rule = replace(rule, scope=old.scope, max_together=old.max_together if rule.takes_a_cap else 1)
    first, second = rule.workloads
    values: dict[str, Any] = {"first_workload": first, "second_workload": second}
    values |= {field: getattr(rule, field) for field in ("policy", "weight", "scope", "max_together")}
    if old:
        connection.execute(_UPDATE, {**values, "wanted": rule.name, "updated_at": now()})
    else:
        connection.execute(_INSERT, {**values, "name": rule.name, "revision": new_revision(), "created_at": now()})
    return old, rule


def delete_rule(connection: sa.Connection, name: str) -> Rule:
    take_rules(connection, [name])
    old = _read(connection, name)
    connection.execute(_DELETE, {"wanted": name})
    return old


def _read(connection: sa.Connection, name: str) -> Rule:
    if row := connection.execute(_RULE, {"wanted": name}).first():
        return _rule(row)
    raise NotFound(f"No such affinity rule {name}.")


def _rule(row: Any) -> Rule:
    name, first, second, *rest = row
    return Rule(name, (first, second), *rest)
