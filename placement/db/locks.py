"""How writers queue: each first replaces the revision of every tree that it will touch, in id order."""

from collections.abc import Callable, Collection, Iterable

import sqlalchemy as sa

from placement.db.bulk import KEYS, rows_for, run_for
from placement.db.database import LostRace
from placement.db.tables import new_revision, trees

_QUEUE_IN_ORDER = (
    sa.select(trees.c.root_id).where(trees.c.root_id.in_(KEYS)).order_by(trees.c.root_id).with_for_update()
)
_REVISE = trees.update().where(trees.c.root_id.in_(KEYS)).values(revision=sa.bindparam("new"))


def lock_trees(connection: sa.Connection, roots: Iterable[int]) -> frozenset[int]:
    """Take these trees for the rest of the transaction.

    It is an update because that also outdates cached trees, and because Galera's nodes see no other lock.
    """
    locked = frozenset(roots)
    if len(locked) > 1:  # an UPDATE takes its rows in any order
        rows_for(connection, _QUEUE_IN_ORDER, sorted(locked))
    if run_for(connection, _REVISE, locked, new=new_revision()) != len(locked):
        raise LostRace
    return locked


def confirm_locked(roots: Iterable[int], locked: Collection[int]) -> None:
    """Roots are looked up before they are locked, and a rival may have moved a provider in between."""
    if any(root not in locked for root in roots):
        raise LostRace


def lock_trees_of(connection: sa.Connection, find_roots: Callable[[], Iterable[int]]) -> frozenset[int]:
    locked = lock_trees(connection, find_roots())
    confirm_locked(find_roots(), locked)
    return locked
