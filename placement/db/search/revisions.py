"""Every root's revisions at one moment. Only the sections of the fleet that have changed are read."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from more_itertools import sliced
from msgspec import Struct

from placement.db.bulk import KEYS, listed, numbers_in, rows_for
from placement.db.tables import SECTIONS, sections, trees
from placement.objects.arrays import Ints

_SECTIONS_AT_ONCE = 128  # so that a text stays short enough for MariaDB
_SECTIONS = sa.select(listed(*sections.c["id", "revision"]))
_TREES = sa.select(listed(*trees.c["root_id", "state_revision", "setup_revision"])).where(trees.c.section.in_(KEYS))


class Revisions(Struct, frozen=True, eq=False):
    """The arrays never change. One that a write left as it was is the same object in the next Revisions."""

    roots: Ints  # rising
    state: Ints
    setup: Ints
    of_sections: Ints
    section_sizes: Ints


_NONE = np.zeros(0, np.int64)
UNREAD = Revisions(_NONE, _NONE, _NONE, np.full(SECTIONS, -1), np.zeros(SECTIONS, np.int64))


def read_revisions(connection: sa.Connection, known: Revisions) -> Revisions:
    """`known` may be from any moment, even a later one."""
    numbers, values = numbers_in([connection.scalar(_SECTIONS)], width=2)
    of_sections = np.full(SECTIONS, -1)
    of_sections[numbers] = values
    changed = np.flatnonzero(of_sections != known.of_sections)
    if not len(changed):
        return known
    parts = sliced(changed.tolist(), _SECTIONS_AT_ONCE)
    roots, state, setup = numbers_in([rows_for(connection, _TREES, part)[0][0] for part in parts], width=3)
    positions = np.searchsorted(known.roots, roots)
    is_as_many = len(roots) == known.section_sizes[changed].sum()
    if is_as_many and (known.roots.take(positions, mode="clip") == roots).all():
        state, setup = _updated(known.state, positions, state), _updated(known.setup, positions, setup)
        return Revisions(known.roots, state, setup, of_sections, known.section_sizes)
    # Some root has come or gone.
    kept = ~np.isin(known.roots % SECTIONS, changed)
    merged = np.hstack([np.stack([known.roots, known.state, known.setup])[:, kept], [roots, state, setup]])
    roots, state, setup = np.ascontiguousarray(merged[:, np.argsort(merged[0])])
    return Revisions(roots, state, setup, of_sections, np.bincount(roots % SECTIONS, minlength=SECTIONS))


def _updated(old: Ints, positions: Any, values: Ints) -> Ints:
    if (old[positions] == values).all():
        return old
    new = old.copy()
    new[positions] = values
    return new
