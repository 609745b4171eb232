"""Scopes: named sets of aggregates, such as all the racks."""

from collections.abc import Collection

import sqlalchemy as sa
from more_itertools import map_reduce

from placement.db.bulk import KEYS, rows_for, run_each, run_for
from placement.db.tables import affinity_rules, new_revision, provider_aggregates, scope_aggregates, scopes
from placement.objects.errors import Conflict, NotFound

_NAME = sa.bindparam("wanted", type_=scopes.c.name.type)
_LISTED = sa.select(scopes.c.name, scope_aggregates.c.aggregate).outerjoin_from(scopes, scope_aggregates)
_REVISION = sa.select(scopes.c.revision).where(scopes.c.name == _NAME)
_TAKE = scopes.update().where(scopes.c.name == _NAME).values(revision=sa.bindparam("new"))
_DROP = scope_aggregates.delete().where(scope_aggregates.c.scope == _NAME, scope_aggregates.c.aggregate.in_(KEYS))
_USERS = sa.select(affinity_rules.c.name).where(affinity_rules.c.scope == _NAME).order_by(affinity_rules.c.name)
_USERS_NAMED = 5

# A host is in an aggregate if its root is.
IS_ON_ROOT = provider_aggregates.c.provider_id == provider_aggregates.c.root_id
_OF_ALL_HOSTS = (
    sa.select(*provider_aggregates.c["root_id", "aggregate"])
    .join(scope_aggregates, scope_aggregates.c.aggregate == provider_aggregates.c.aggregate)
    .where(scope_aggregates.c.scope == _NAME, IS_ON_ROOT)
)
_OF_HOSTS = _OF_ALL_HOSTS.where(provider_aggregates.c.root_id.in_(KEYS))


def read_all(connection: sa.Connection, name: str | None = None) -> dict[str, list[str]]:
    """The aggregates of every scope, or of the one named."""
    rows = connection.execute(_LISTED if name is None else _LISTED.where(scopes.c.name == name)).all()
    found = map_reduce(rows, lambda row: row.name, lambda row: row.aggregate)
    return {scope: sorted(filter(None, found[scope])) for scope in sorted(found)}


def read(connection: sa.Connection, name: str) -> list[str]:
    found = read_all(connection, name)
    if name not in found:
        raise NotFound(f"No such scope {name}.")
    return found[name]


def revision_of(connection: sa.Connection, name: str) -> object:
    return connection.scalar(_REVISION, {"wanted": name})


def take(connection: sa.Connection, name: str) -> bool:
    """Keep rivals from changing or deleting the scope. Returns whether it exists."""
    return bool(connection.execute(_TAKE, {"wanted": name, "new": new_revision()}).rowcount)


def put(connection: sa.Connection, name: str, aggregates: Collection[str]) -> list[str] | None:
    """Returns the aggregates that it had, or None if it is new."""
    old = read(connection, name) if take(connection, name) else None
    if old is None:
        connection.execute(scopes.insert(), {"name": name, "revision": new_revision()})
    were, are = set(old or ()), set(aggregates)
    run_for(connection, _DROP, were - are, wanted=name)
    run_each(connection, scope_aggregates.insert(), [{"scope": name, "aggregate": one} for one in sorted(are - were)])
    return old


def delete(connection: sa.Connection, name: str) -> list[str]:
    """Returns the aggregates that it had."""
    take(connection, name)
    old = read(connection, name)
    if users := connection.scalars(_USERS, {"wanted": name}).all():
        more = f" and {len(users) - _USERS_NAMED} more" if len(users) > _USERS_NAMED else ""
        named = ", ".join(users[:_USERS_NAMED])
        raise Conflict(f"Scope {name} is in use. First change or delete these affinity rules: {named}{more}.")
    run_for(connection, _DROP, old, wanted=name)
    connection.execute(scopes.delete().where(scopes.c.name == name))
    return old


def aggregates_of(connection: sa.Connection, name: str, hosts: Collection[int] | None) -> dict[int, list[str]]:
    """The scope's aggregates that each of these hosts is in. None stands for all hosts."""
    if hosts is None:
        rows = list(connection.execute(_OF_ALL_HOSTS, {"wanted": name}))
    else:
        rows = rows_for(connection, _OF_HOSTS, hosts, wanted=name)
    return dict(map_reduce(rows, lambda row: row[0], lambda row: row[1]))
