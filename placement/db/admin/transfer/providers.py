"""Reading upstream's providers, and mending broken trees, clashing UUIDs and missing names."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from placement.db.admin.transfer import upstream
from placement.db.admin.transfer.notices import Notice
from placement.db.admin.transfer.tidying import Tidier, derived_uuid, identity


class Provider(Struct, gc=False):
    """A row of our table."""

    id: int
    uuid: str
    name: str
    generation: int
    parent_id: int | None
    root_id: int
    created_at: datetime
    updated_at: datetime | None
    folded_name: str
    twin: int

    def __str__(self) -> str:
        return f"provider {self.name!r} ({self.uuid})"


def read_providers(source: sa.Connection, tidier: Tidier) -> dict[int, Provider]:
    """By upstream's id, with parents before their children. Our ids keep upstream's order."""
    rows = source.execute(sa.select(upstream.providers).order_by(upstream.providers.c.id)).all()
    uuids = _distinct_uuids(rows, tidier)
    names = _distinct_names(rows, uuids, tidier)
    numbered = {row.id: (number, row) for number, row in enumerate(rows, start=1)}
    oldest_of_name = {names[row.id].casefold(): row.id for row in reversed(rows)}
    providers: dict[int, Provider] = {}
    for old_id, parent_id in parents_first({row.id: row.parent_provider_id for row in rows}).items():
        number, row = numbered[old_id]
        parent = None if parent_id is None else providers[parent_id]
        provider = providers[old_id] = Provider(
            id=number,
            uuid=uuids[old_id],
            name=names[old_id],
            folded_name=(folded := names[old_id].casefold()),
            twin=0 if oldest_of_name[folded] == old_id else number,
            generation=row.generation or 0,
            parent_id=parent.id if parent else None,
            root_id=parent.root_id if parent else number,
            **tidier.times(row.created_at, row.updated_at),
        )
        faults = {
            "had no generation": row.generation is None,
            "had an impossible parent": row.parent_provider_id != parent_id,
            "had no root, or the wrong one": rows[provider.root_id - 1].id != row.root_provider_id,
        }
        if found := [fault for fault, applies in faults.items() if applies]:
            tidier.note(Notice.MENDED_PROVIDER, f"{provider} {'; '.join(found)}")
    return providers


def parents_first(parents: dict[int, int | None]) -> dict[int, int | None]:
    """Reorder {child: parent} so that parents come first. A parent that is missing, or closes a loop, becomes None."""
    ordered: dict[int, int | None] = {}
    for start in parents:
        climbed: dict[int, int | None] = {}
        current: int | None = start
        while current is not None and current not in ordered:
            parent = parents[current]
            if parent not in parents or parent in climbed or parent == current:
                parent = None
            climbed[current] = parent
            current = parent
        ordered.update(reversed(climbed.items()))
    return ordered


def _distinct_uuids(rows: Sequence[Any], tidier: Tidier) -> dict[int, str]:
    """If two providers have one UUID in different spellings, one gets a new UUID.

    The one that keeps it is the one spelled in lower case with dashes or, if neither is, the older.
    """
    taken = {row.uuid for row in rows}
    uuids = {}
    for row in rows:
        known_as = identity(row.uuid)
        if known_as != row.uuid and known_as in taken:
            known_as = derived_uuid(row.uuid)
            tidier.note(Notice.NEW_UUID, f"provider {row.name!r} {row.uuid!r} is {known_as}")
        elif known_as != row.uuid:
            tidier.uuid(f"provider {row.name!r}", row.uuid)
        taken.add(known_as)
        uuids[row.id] = known_as
    return uuids


def _distinct_names(rows: Sequence[Any], uuids: dict[int, str], tidier: Tidier) -> dict[int, str]:
    names = {}
    for row in rows:
        names[row.id] = row.name
        if row.name is None or "\0" in row.name:
            names[row.id] = f"unnamed-{uuids[row.id]}"
            tidier.note(Notice.MENDED_TEXT, f"provider name {row.name!r} is {names[row.id]!r}")
    return names
