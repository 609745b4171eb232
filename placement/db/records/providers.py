"""Resource providers, and their place in a tree."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from msgspec import UNSET, UnsetType

from placement.db.bulk import KEYS, rows_for, run_for, some_of
from placement.db.records.locks import confirm_locked, lock_trees, new_tree, revise_sections
from placement.db.tables import (
    allocations,
    changed_at,
    inventories,
    now,
    provider_aggregates,
    provider_traits,
    providers,
    trees,
)
from placement.objects.errors import (
    BadInput,
    DuplicateProvider,
    ProviderHasChildren,
    ProviderInUse,
    StaleGeneration,
)
from placement.objects.records import ProviderRecord, provider_not_found

MAX_DEPTH = 64


_relative = providers.alias("relative")


def _uuid_of(key: sa.ColumnElement[int]) -> sa.ScalarSelect[str]:
    return sa.select(_relative.c.uuid).where(_relative.c.id == key).scalar_subquery()


# Most providers are roots. With subqueries in a CASE they skip looking up a parent and a root, as a join could not.
_IS_ROOT = providers.c.parent_id.is_(None)
RECORDS = sa.select(
    *providers.c["id", "uuid", "name", "generation", "root_id"],
    sa.case((~_IS_ROOT, _uuid_of(providers.c.parent_id))).label("parent_uuid"),
    sa.case((_IS_ROOT, providers.c.uuid), else_=_uuid_of(providers.c.root_id)).label("root_uuid"),
    changed_at(providers),
)
BY_UUID = providers.c.uuid == sa.bindparam("provider")
_twin = providers.alias("twin")
# The provider with exactly this name or, if there is none, any whose name differs from it only in letter case.
BY_NAME = (providers.c.folded_name == sa.bindparam("folded_name")) & (
    (providers.c.name == sa.bindparam("name")) | ~sa.exists().where(_twin.c.name == sa.bindparam("name"))
)
_NAMED = RECORDS.where(BY_NAME)
_ONE = RECORDS.where(BY_UUID)
_SEVERAL = RECORDS.where(providers.c.uuid.in_(KEYS))
_ROOTS = sa.select(providers.c.root_id).where(providers.c.uuid.in_(KEYS))
_CHANGE = providers.update().where(providers.c.id.in_(KEYS))
_DELETE = providers.delete().where(providers.c.id.in_(KEYS))
_DELETE_TREES = trees.delete().where(trees.c.root_id.in_(KEYS))
_DELETE_PARTS = [
    table.delete().where(table.c.provider_id.in_(KEYS)) for table in (inventories, provider_traits, provider_aggregates)
]
_ADVANCE = _CHANGE.values(generation=providers.c.generation + sa.bindparam("steps"))


def get(connection: sa.Connection, uuid: str) -> ProviderRecord:
    return ProviderRecord(*rows_of(connection, _ONE, uuid)[0])


def find(connection: sa.Connection, uuid: str | None, name: str) -> list[ProviderRecord]:
    """The provider with this UUID, or else those that BY_NAME gives."""
    rows = rows_for(connection, _SEVERAL, [uuid] if uuid else [])
    return [ProviderRecord(*row) for row in rows or connection.execute(_NAMED, name_values(connection, name))]


def name_values(connection: sa.Connection, name: str) -> dict[str, str]:
    """The values for BY_NAME. White space around a name is taken for a slip, unless a provider really has it."""
    as_given = {"name": name, "folded_name": name.casefold()}
    if name == name.strip() or connection.execute(_NAMED, as_given).first():
        return as_given
    return name_values(connection, name.strip())


def exist(connection: sa.Connection) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().select_from(providers))))


def rows_of(connection: sa.Connection, statement: sa.Executable, uuid: str) -> Sequence[Any]:
    """The rows of a statement that selects BY_UUID, and gives at least one if the provider exists."""
    rows = connection.execute(statement, {"provider": uuid}).all()
    if not rows:
        raise provider_not_found(uuid)
    return rows


def lock_all(connection: sa.Connection, uuids: Sequence[str]) -> dict[str, ProviderRecord]:
    """Lock these providers' trees, and read those of them that exist."""
    locked = lock_trees(connection, roots_of(connection, uuids))
    return read_locked(connection, uuids, locked)


def roots_of(connection: sa.Connection, uuids: Sequence[str]) -> list[int]:
    return [root for (root,) in rows_for(connection, _ROOTS, uuids)]


def consumers_in(connection: sa.Connection, root_id: int) -> Sequence[str]:
    """The consumers that hold anything in a tree."""
    return connection.scalars(_holders(root_id).distinct().order_by(allocations.c.consumer_uuid)).all()


def roots_sharing_consumers(connection: sa.Connection, uuid: str) -> set[int]:
    """The root of this provider, and those of all trees in which a consumer of its tree holds anything."""
    root_id, held = get(connection, uuid).root_id, allocations.alias("held")
    roots = sa.select(_relative.c.root_id).join_from(held, _relative, _relative.c.id == held.c.provider_id)
    return {root_id, *connection.scalars(roots.where(held.c.consumer_uuid.in_(_holders(root_id))).distinct())}


def _holders(root_id: int) -> sa.Select[str]:
    on_provider = providers.c.id == allocations.c.provider_id
    return sa.select(allocations.c.consumer_uuid).join(providers, on_provider).where(providers.c.root_id == root_id)


def read_locked(connection: sa.Connection, uuids: Sequence[str], locked: frozenset[int]) -> dict[str, ProviderRecord]:
    found = {row.uuid: ProviderRecord(*row) for row in rows_for(connection, _SEVERAL, uuids)}
    confirm_locked((provider.root_id for provider in found.values()), locked)
    return found


def lock(connection: sa.Connection, uuid: str, generation: int | None = None) -> ProviderRecord:
    provider = lock_all(connection, [uuid]).get(uuid)
    if provider is None:
        raise provider_not_found(uuid)
    check_generation(provider, generation)
    return provider


def check_generation(provider: ProviderRecord, generation: int | None) -> None:
    if generation is not None and generation != provider.generation:
        raise StaleGeneration(
            f"There is a resource provider generation conflict for {provider.uuid}: it is "
            f"{provider.generation}, not {generation}. Please update the generation and try again."
        )


def advance_generations(connection: sa.Connection, ids: Sequence[int], steps: int = 1) -> None:
    run_for(connection, _ADVANCE, ids, steps=steps, updated_at=now())


def create(connection: sa.Connection, uuid: str, name: str, parent_uuid: str | None) -> ProviderRecord:
    if parent_uuid == uuid:
        raise BadInput(f"parent_provider_uuid: provider {uuid} cannot be its own parent.")
    parent = _parent_among(lock_all(connection, [parent_uuid]), parent_uuid) if parent_uuid else None
    # In one statement, or a rival creating this same provider could be mistaken for another one with its name.
    rivals = _rivals(connection, (providers.c.uuid == uuid) | (providers.c.folded_name == name.casefold()))
    if uuid in rivals:
        raise DuplicateProvider(
            f"Conflicting resource provider uuid: {uuid} already exists. Its name is {rivals[uuid]!r}."
        )
    _refuse_name(name, rivals)
    if parent:
        _check_depth(_depth_of(connection, parent) + 1)
    values = {"uuid": uuid, "name": name, "folded_name": name.casefold(), "generation": 0, "created_at": now()}
    place = {"parent_id": parent.id, "root_id": parent.root_id} if parent else {"root_id": 0}
    new_id = connection.execute(providers.insert(), values | place).inserted_primary_key[0]  # type: ignore[index]
    if not parent:
        run_for(connection, _CHANGE, [new_id], root_id=new_id)
        _add_tree(connection, new_id)
    return get(connection, uuid)


def update(
    connection: sa.Connection, uuid: str, name: str, parent_uuid: str | UnsetType | None, may_reparent: bool
) -> tuple[ProviderRecord, ProviderRecord]:
    """Returns the provider as it was, and as it is now."""
    found = lock_all(connection, [uuid, parent_uuid] if parent_uuid else [uuid])
    if (provider := found.get(uuid)) is None:
        raise provider_not_found(uuid)
    if parent_uuid is not UNSET and parent_uuid != provider.parent_uuid:
        parent = _parent_among(found, parent_uuid) if parent_uuid else None
        if provider.parent_uuid and not may_reparent:
            raise BadInput("Before microversion 1.37, re-parenting a provider is not currently allowed.")
        _move(connection, provider, parent)
    if name != provider.name:
        _rename(connection, provider, name)
    return provider, get(connection, uuid)


def require_unused(connection: sa.Connection, provider: ProviderRecord) -> None:
    if children := some_of(connection, providers.c.name, providers.c.parent_id == provider.id):
        raise ProviderHasChildren(
            f"Unable to delete parent resource provider {provider.uuid}: it has child providers: {children}."
        )
    if holders := some_of(connection, allocations.c.consumer_uuid, allocations.c.provider_id == provider.id):
        raise ProviderInUse(
            f"Unable to delete resource provider {provider.uuid}: it has allocations, held by {holders}."
        )


def delete(connection: sa.Connection, ids: Sequence[int]) -> None:
    """Their trees must be locked, and they must have no allocations, and no children but each other."""
    for statement in _DELETE_PARTS:
        run_for(connection, statement, ids)
    run_for(connection, _DELETE_TREES, ids)
    if len(ids) > 1:  # MariaDB checks each row as it goes, and would refuse a parent that comes before its child
        run_for(connection, _CHANGE, ids, parent_id=None)
    run_for(connection, _DELETE, ids)


def _rename(connection: sa.Connection, provider: ProviderRecord, name: str) -> None:
    folded = name.casefold()
    if folded == provider.name.casefold():  # no new twin is made, so only the exact name must be free
        taken, key = providers.c.name == name, dict[str, object]()
    else:
        taken, key = providers.c.folded_name == folded, {"folded_name": folded, "twin": 0}
    _refuse_name(name, _rivals(connection, taken & (providers.c.id != provider.id)))
    run_for(connection, _CHANGE, [provider.id], name=name, updated_at=now(), **key)


def _rivals(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> dict[str, str]:
    """Names by UUID."""
    return dict(connection.execute(sa.select(providers.c.uuid, providers.c.name).where(condition)).all())


def _refuse_name(name: str, rivals: dict[str, str]) -> None:
    if rivals:
        uuid = min(rivals, key=lambda uuid: rivals[uuid] != name)
        spelling = "" if rivals[uuid] == name else f", as {rivals[uuid]!r}, which differs only in letter case"
        raise DuplicateProvider(
            f"Conflicting resource provider name: {name} already exists. It belongs to {uuid}{spelling}."
        )


def _move(connection: sa.Connection, provider: ProviderRecord, parent: ProviderRecord | None) -> None:
    parents = _parents_in(connection, provider.root_id)
    lineages = (_lineage(parents, member) for member in parents)
    # For the provider and each one below it, how deep that is, counting the provider as 1.
    subtree = {lineage[0]: lineage.index(provider.id) + 1 for lineage in lineages if provider.id in lineage}
    if parent:
        if parent.id in subtree:
            raise BadInput(f"parent_provider_uuid: putting {provider.uuid} under {parent.uuid} would make a loop.")
        _check_depth(_depth_of(connection, parent) + max(subtree.values()))
    root_id = parent.root_id if parent else provider.id
    run_for(connection, _CHANGE, subtree, root_id=root_id, updated_at=now())
    run_for(connection, _CHANGE, [provider.id], parent_id=parent and parent.id)
    if parent:
        run_for(connection, _DELETE_TREES, [provider.id])
    else:
        _add_tree(connection, provider.id)


def _add_tree(connection: sa.Connection, root_id: int) -> None:
    revise_sections(connection, [root_id])
    connection.execute(trees.insert(), new_tree(root_id))


def _parent_among(found: dict[str, ProviderRecord], uuid: str) -> ProviderRecord:
    if uuid not in found:
        raise BadInput(f"parent_provider_uuid: the parent provider {uuid} does not exist.")
    return found[uuid]


def _parents_in(connection: sa.Connection, root_id: int) -> dict[int, int | None]:
    links = sa.select(providers.c.id, providers.c.parent_id).where(providers.c.root_id == root_id)
    return dict(connection.execute(links).all())


def _lineage(parents: dict[int, int | None], member: int) -> list[int]:
    """From the member up to its root."""
    lineage = [member]
    while (parent := parents[lineage[-1]]) is not None:
        lineage.append(parent)
    return lineage


def _depth_of(connection: sa.Connection, provider: ProviderRecord) -> int:
    return len(_lineage(_parents_in(connection, provider.root_id), provider.id))


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadInput(f"parent_provider_uuid: the tree would be {depth} deep, and the limit is {MAX_DEPTH}.")
