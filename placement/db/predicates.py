"""SQL conditions on one provider. Searches, listings and explanations are all built from these."""

from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from placement.db.tables import inventories, provider_aggregates, provider_traits, providers
from placement.objects.inventory import fits
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group

Condition = sa.ColumnElement[bool]
Key = sa.ColumnElement[int]
# Amounts that a search counts as free: provider id, class, amount.
Freed = tuple[tuple[int, str, int], ...]

# Planners weigh every order of the joins that they can see, which takes longer than the search beyond a few.
_JOINS_PLANNED = 6


def all_of(conditions: Iterable[Condition]) -> Condition:
    """The first few are left for the planner to order, and the rest are tested row by row."""
    listed = list(conditions)
    planned, rest = listed[:_JOINS_PLANNED], listed[_JOINS_PLANNED:]
    return sa.and_(sa.true(), *planned, *([sa.case((sa.and_(*rest), 1), else_=0) == 1] if rest else []))


def any_row(rows: sa.FromClause, *conditions: Condition) -> Condition:
    """EXISTS over `rows`, where every other table is the enclosing query's."""
    return sa.exists().select_from(rows).where(*conditions).correlate_except(rows)


def one_of(column: sa.ColumnElement[str], names: frozenset[str]) -> Condition:
    return column.in_(sorted(names)) if len(names) > 1 else column == min(names)


def is_pool(provider: Key) -> Condition:
    held = provider_traits.alias()
    return any_row(held, held.c.provider_id == provider, held.c.trait == POOL_TRAIT)


def has_trait(provider: Key, root: Key, any_of: frozenset[str]) -> Condition:
    held = provider_traits.alias()
    return any_row(held, one_of(held.c.trait, any_of), held.c.root_id == root, held.c.provider_id == provider)


def is_member(provider: Key, root: Key, any_of: frozenset[str], spans_root: bool) -> Condition:
    member = provider_aggregates.alias()
    who = member.c.provider_id == provider
    if spans_root:
        who |= member.c.provider_id == member.c.root_id
    return any_row(member, one_of(member.c.aggregate, any_of), member.c.root_id == root, who)


def root_of(uuid: str) -> sa.ScalarSelect[int]:
    named = providers.alias()
    return sa.select(named.c.root_id).where(named.c.uuid == uuid).scalar_subquery()


def stock_of(inventory: sa.FromClause, freed: Freed) -> Any:
    """An inventory's columns, as the fit rule reads them."""
    if not freed:
        return inventory.c
    returned = [
        ((inventory.c.provider_id == provider) & (inventory.c.resource_class == name), amount)
        for provider, name, amount in freed
    ]
    columns = {column.name: column for column in inventory.c}
    return SimpleNamespace(**columns | {"used": inventory.c.used - sa.case(*returned, else_=0)})


def can_give(inventory: sa.FromClause, name: str, amount: int, freed: Freed) -> Condition:
    fitting = fits(stock_of(inventory, freed), sa.literal(amount))
    return sa.and_(inventory.c.resource_class == name, fitting)


def conditions(group: Group, provider: Key, root: Key, freed: Freed = ()) -> Iterator[Condition]:
    """That this one provider meets the group, the likeliest to be selective first."""
    if group.in_tree:
        yield root == root_of(group.in_tree)
    for any_of in group.required:
        yield has_trait(provider, root, any_of)
    for any_of in group.member_of:
        yield is_member(provider, root, any_of, group.spans_root)
    for name, amount in group.resources:
        held = inventories.alias()
        yield any_row(
            held, held.c.root_id == root, held.c.provider_id == provider, can_give(held, name, amount, freed)
        )
    if group.forbidden:
        yield ~has_trait(provider, root, group.forbidden)
    if group.not_member_of:
        yield ~is_member(provider, root, group.not_member_of, group.spans_root)
