"""How writers queue, and tell readers what they changed: each first revises the trees that it will touch."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import sqlalchemy as sa

from placement.db.bulk import KEYS, run_for
from placement.db.connection.database import LostRace
from placement.db.tables import SECTIONS, new_revision, sections, trees

_NEW = sa.bindparam("new", type_=sa.BigInteger)
_REVISE_SECTIONS = sections.update().where(sections.c.id.in_(KEYS)).values(revision=_NEW)
_queued = sections.alias("queued")
_IN_ORDER = sa.select(_queued.c.id).where(_queued.c.id.in_(KEYS)).order_by(_queued.c.id).with_for_update()
_REVISE_SECTIONS_IN_ORDER = sections.update().where(sections.c.id.in_(_IN_ORDER)).values(revision=_NEW)
_REVISE_STATE = trees.update().where(trees.c.root_id.in_(KEYS)).values(state_revision=_NEW)
_REVISE_SETUP = _REVISE_STATE.values(setup_revision=_NEW)


def lock_trees(connection: sa.Connection, roots: Iterable[int], only_use_changes: bool = False) -> frozenset[int]:
    """Take these trees for the rest of the transaction.

    It is an update because that also outdates cached trees, and because Galera's nodes see no other lock.
    `only_use_changes` promises to write nothing but allocations and consumers, so workers need reread less.
    """
    locked = frozenset(roots)
    revise_sections(connection, locked)
    statement = _REVISE_STATE if only_use_changes else _REVISE_SETUP
    if run_for(connection, statement, locked, new=new_revision()) != len(locked):
        raise LostRace
    return locked


def revise_sections(connection: sa.Connection, roots: Iterable[int]) -> None:
    """Writers queue here. All take their sections in the same order, so that none waits for another in a ring."""
    numbers = sorted({root % SECTIONS for root in roots})
    # PostgreSQL updates rows in the order in which they lie on disk, and the others in that of the key.
    needs_sorting = len(numbers) > 1 and connection.dialect.name == "postgresql"
    statement = _REVISE_SECTIONS_IN_ORDER if needs_sorting else _REVISE_SECTIONS
    if run_for(connection, statement, numbers, new=new_revision()) != len(numbers):
        raise LostRace


def new_tree(root: int) -> dict[str, Any]:
    """The row of a tree that has just come to be."""
    revision = new_revision()
    return {"root_id": root, "section": root % SECTIONS, "state_revision": revision, "setup_revision": revision}


def confirm_locked(roots: Iterable[int], locked: Collection[int]) -> None:
    """Roots are looked up before they are locked, and a rival may have moved a provider in between."""
    if any(root not in locked for root in roots):
        raise LostRace


def lock_trees_of(connection: sa.Connection, find_roots: Callable[[], Iterable[int]]) -> frozenset[int]:
    locked = lock_trees(connection, find_roots())
    confirm_locked(find_roots(), locked)
    return locked
