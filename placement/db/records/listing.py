"""Listing providers, with the search's own predicates."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from placement.db.bulk import IDS
from placement.db.records.catalog import CLASSES, TRAITS
from placement.db.records.providers import BY_NAME, BY_UUID, RECORDS, name_values
from placement.db.search.predicates import ANY_TREE, Condition, all_of, conditions, holders_of
from placement.db.tables import providers
from placement.objects.records import Listing, Page
from placement.objects.request import Group

_LARGEST_KEPT = 32  # filters and names. A larger listing's statement is built each time, as it takes much memory.


def one_page(statement: sa.Select[Any], uuid: sa.ColumnElement[str], page: Page) -> sa.Select[Any]:
    """The statement cut down to the page and one row more, which tells whether another page follows."""
    after = [uuid > page.marker] if page.marker else []
    return statement.where(*after).order_by(None).order_by(uuid).limit(page.limit and page.limit + 1)


def list_providers(connection: sa.Connection, listing: Listing, hosts: Sequence[int] = ()) -> Sequence[Any]:
    """Rows with the fields of ProviderRecord, oldest provider first unless they are paged.

    `hosts` are the ids of providers that count as meeting the listing's group, whether or not they do alone.
    """
    group, page = listing.group, listing.page
    CLASSES.require(connection, [name for name, _ in group.resources])
    TRAITS.require(connection, group.traits)
    values: dict[str, object] = {"provider": listing.uuid, ANY_TREE: group.in_tree, IDS.key: hosts}
    by_name, by_uuid = listing.name is not None, listing.uuid is not None
    if listing.name is not None:
        values |= name_values(connection, listing.name)
    is_small = group.filter_count + len(group.traits) + len(group.aggregates) <= _LARGEST_KEPT
    build = _meeting if is_small else _meeting.__wrapped__
    statement = build(replace(group, in_tree=group.in_tree and ANY_TREE), by_name, by_uuid, bool(hosts))
    if page.limit or page.marker:
        statement = one_page(statement, providers.c.uuid, page)
    return connection.execute(statement, values).all()


def meets(group: Group) -> Condition:
    """The condition that a row of the providers table meets the group."""
    # The first trait is tested with IN, so that SQLite starts from its holders. It would try EXISTS on every provider.
    first = [providers.c.id.in_(holders_of(any_of)) for any_of in group.required[:1]]
    rest = conditions(replace(group, required=group.required[1:]), providers.c.id, providers.c.root_id)
    return all_of([*first, *rest])


@lru_cache(maxsize=256)
def _meeting(group: Group, by_name: bool, by_uuid: bool, or_in_ids: bool) -> sa.Select[Any]:
    named = compress((BY_NAME, BY_UUID), (by_name, by_uuid))
    if or_in_ids:
        # Under an OR, PostgreSQL would go through a long IN subquery once for every provider.
        is_wanted: Condition = providers.c.id.in_(IDS) | all_of(conditions(group, providers.c.id, providers.c.root_id))
    else:
        is_wanted = meets(group)
    return RECORDS.where(*named, is_wanted).order_by(providers.c.id)
