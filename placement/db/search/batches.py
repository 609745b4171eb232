"""What counting and draining read, beside a search's own columns."""

from collections.abc import Iterable

import numpy as np
import sqlalchemy as sa

from placement.db.bulk import KEYS, listed, numbers_in, rows_for
from placement.db.search.columns import Stale
from placement.db.search.fleet import Fleet
from placement.db.tables import allocations, inventories, providers
from placement.objects.arrays import Flags

_HOLDERS = sa.select(allocations.c.consumer_uuid).where(allocations.c.provider_id.in_(KEYS)).distinct()


def holders_of(connection: sa.Connection, provider_ids: Iterable[int]) -> set[str]:
    return {consumer for (consumer,) in rows_for(connection, _HOLDERS, provider_ids)}


def flat_hosts(fleet: Fleet) -> Flags:
    """Trees of one provider, whose inventories give any amount up to their max_unit."""
    return fleet.column("flat", _read_flat, follows_use=False)


def _read_flat(stale: Stale) -> Flags:
    is_flat = np.ones(len(stale.roots), bool)
    has_units = (inventories.c.min_unit > 1) | (inventories.c.step_size > 1)
    for root, is_not_flat in [
        (providers.c.root_id, providers.c.parent_id.is_not(None)),
        (inventories.c.root_id, has_units),
    ]:
        others = sa.select(root).where(is_not_flat, stale.includes(root)).distinct().subquery()
        (roots,) = numbers_in([text for (text,) in stale.rows(sa.select(listed(others.c.root_id)))], width=1)
        is_flat[stale.places_of(roots)] = False
    return is_flat
