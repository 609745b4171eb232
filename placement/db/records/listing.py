"""Listing providers, with the search's own predicates."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from placement.db.bulk import IDS
from placement.db.records.catalog import CLASSES, TRAITS
from placement.db.records.providers import RECORDS, is_name_taken
from placement.db.search.predicates import ANY_TREE, Condition, all_of, conditions, holders_of
from placement.db.tables import providers
from placement.objects.records import Listing
from placement.objects.records import Page as Page
from placement.objects.request import Group


def one_page(statement: sa.Select[Any], uuid: sa.ColumnElement[str], page: Page) -> sa.Select[Any]:
    """With one row too many, to tell whether more follow."""
    after = [uuid > page.marker] if page.marker else []
    return statement.where(*after).order_by(None).order_by(uuid).limit(page.limit and page.limit + 1)


def list_providers(connection: sa.Connection, listing: Listing, hosts: Sequence[int] = ()) -> Sequence[Any]:
    """Rows with the fields of ProviderRecord, oldest provider first unless they are paged.

    `hosts` are the ids of providers that count as meeting the listing's group, whether or not they do alone.
    """
    group, page = listing.group, listing.page
    CLASSES.require(connection, [name for name, _ in group.resources])
    TRAITS.require(connection, group.traits)
    names = {"name": listing.name and _as_stored(connection, listing.name), "uuid": listing.uuid}
    given = {key: value for key, value in names.items() if value is not None}
    statement = _meeting(replace(group, in_tree=group.in_tree and ANY_TREE), tuple(given), bool(hosts))
    if page.limit or page.marker:
        statement = one_page(statement, providers.c.uuid, page)
    return connection.execute(statement, {**given, ANY_TREE: group.in_tree, IDS.key: hosts}).all()


def _as_stored(connection: sa.Connection, name: str) -> str:
    """White space around a name is a slip, unless a provider really has it."""
    if name != name.strip() and is_name_taken(connection, name):
        return name
    return name.strip()


def meets(group: Group) -> Condition:
    """A condition on the providers table."""
    # SQLite starts from an IN, but tries an EXISTS on every provider.
    first = [providers.c.id.in_(holders_of(any_of)) for any_of in group.required[:1]]
    rest = conditions(replace(group, required=group.required[1:]), providers.c.id, providers.c.root_id)
    return all_of([*first, *rest])


@lru_cache(maxsize=256)
def _meeting(group: Group, columns: tuple[str, ...], or_in_ids: bool) -> sa.Select[Any]:
    named = [providers.c[column] == sa.bindparam(column) for column in columns]
    if or_in_ids:
        # Under an OR, PostgreSQL would go through a long IN subquery once for every provider.
        is_wanted: Condition = providers.c.id.in_(IDS) | all_of(conditions(group, providers.c.id, providers.c.root_id))
    else:
        is_wanted = meets(group)
    return RECORDS.where(*named, is_wanted).order_by(providers.c.id)
