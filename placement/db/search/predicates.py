"""SQL conditions on one provider. Searches, listings and explanations are all built from these."""

from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from placement.db.tables import allocations, inventories, provider_aggregates, provider_traits, providers
from placement.objects.inventory import fits
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group

Condition = sa.ColumnElement[bool]
Key = sa.ColumnElement[int]

# As a group's in_tree, this leaves the UUID to the parameter of that name, so one statement serves every tree.
ANY_TREE = "in_tree"

# Planners weigh every order of the joins that they can see, which takes longer than the search beyond a few.
_JOINS_PLANNED = 6

# An alias takes longer to make than a small query takes to run. These subqueries never nest, so they share.
_trait, _member = provider_traits.alias("held_trait"), provider_aggregates.alias("membership")
_stock, _named = inventories.alias("held_stock"), providers.alias("named")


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
    return any_row(_trait, _trait.c.provider_id == provider, _trait.c.trait == POOL_TRAIT)


def has_trait(provider: Key, root: Key, any_of: frozenset[str]) -> Condition:
    return any_row(_trait, one_of(_trait.c.trait, any_of), _trait.c.root_id == root, _trait.c.provider_id == provider)


def holders_of(any_of: frozenset[str]) -> sa.Select[int]:
    return sa.select(_trait.c.provider_id).where(one_of(_trait.c.trait, any_of))


def is_member(provider: Key, root: Key, any_of: frozenset[str], spans_root: bool) -> Condition:
    who = _member.c.provider_id == provider
    if spans_root:
        who |= _member.c.provider_id == _member.c.root_id
    return any_row(_member, one_of(_member.c.aggregate, any_of), _member.c.root_id == root, who)


def root_of(uuid: str) -> sa.ScalarSelect[int]:
    return (
        sa.select(_named.c.root_id)
        .where(_named.c.uuid == (sa.bindparam(ANY_TREE) if uuid == ANY_TREE else uuid))
        .scalar_subquery()
    )


def stock_of(inventory: sa.FromClause, replacing: str | None) -> Any:
    """An inventory's columns, as the fit rule reads them. What the consumer `replacing` holds counts as free."""
    if not replacing:
        return inventory.c
    held = sa.select(allocations.c.amount).where(
        allocations.c.consumer_uuid == replacing,
        allocations.c.provider_id == inventory.c.provider_id,
        allocations.c.resource_class == inventory.c.resource_class,
    )
    freed = sa.func.coalesce(held.correlate_except(allocations).scalar_subquery(), 0)
    return SimpleNamespace(**{column.name: column for column in inventory.c} | {"used": inventory.c.used - freed})


def can_give(inventory: sa.FromClause, name: str, amount: int, replacing: str | None) -> Condition:
    fitting = fits(stock_of(inventory, replacing), sa.literal(amount))
    return sa.and_(inventory.c.resource_class == name, fitting)


def conditions(group: Group, provider: Key, root: Key, replacing: str | None = None) -> Iterator[Condition]:
    """That this one provider meets the group, the likeliest to be selective first."""
    if group.in_tree:
        yield root == root_of(group.in_tree)
    for any_of in group.required:
        yield has_trait(provider, root, any_of)
    for any_of in group.member_of:
        yield is_member(provider, root, any_of, group.spans_root)
    for name, amount in group.resources:
        yield any_row(
            _stock,
            _stock.c.root_id == root,
            _stock.c.provider_id == provider,
            can_give(_stock, name, amount, replacing),
        )
    if group.forbidden:
        yield ~has_trait(provider, root, group.forbidden)
    if group.not_member_of:
        yield ~is_member(provider, root, group.not_member_of, group.spans_root)
