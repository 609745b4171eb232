"""Removing a dead host: its whole tree, in one transaction."""

from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import Connection

from placement.db.connection.database import Database
from placement.db.records import claims, overview, providers
from placement.db.records.listing import list_providers
from placement.db.records.locks import lock_trees_of
from placement.objects.claims import Claim
from placement.objects.errors import BadInput
from placement.objects.names import POOL_TRAIT
from placement.objects.records import PARTS, Listing, Parts, ProviderRecord
from placement.objects.request import Group
from placement.services import audit
from placement.services.providers import log_deletion

Amounts = dict[str, dict[str, int]]  # by provider UUID and class
_IS_POOL = Group(required=(frozenset([POOL_TRAIT]),))


class Member(Struct):
    uuid: str
    name: str


class Holder(Struct):
    uuid: str
    project_id: str
    releases: Amounts
    keeps: Amounts


class Removal(Struct):
    host: Member
    resource_providers: list[Member]
    consumers: list[Holder]
    removed: bool


def remove(database: Database, host: str, with_allocations: bool, dry_run: bool) -> Removal:
    """What goes with the root whose UUID is `host`. Nothing does if it has consumers, unless `with_allocations`."""

    def work(connection: Connection) -> tuple[Removal, Sequence[ProviderRecord], Parts]:
        if not dry_run:
            lock_trees_of(connection, lambda: providers.roots_sharing_consumers(connection, host))
        root = providers.get(connection, host)
        if root.parent_uuid:
            name = providers.get(connection, root.root_uuid).name
            raise BadInput(f"{root.name!r} is a part of the host {name!r}. To remove the whole host, give that name.")
        tree = [ProviderRecord(*row) for row in list_providers(connection, Listing(Group(in_tree=host)))]
        parts = overview.parts_of(connection, [member.id for member in tree], PARTS)
        holders, remaining = _releases(connection, root)
        goes = not dry_run and (with_allocations or not holders)
        if goes:
            claims.write(connection, remaining)
            providers.delete(connection, [member.id for member in tree])
        members = [Member(member.uuid, member.name) for member in tree]
        return Removal(Member(root.uuid, root.name), members, holders, goes), tree, parts

    removal, tree, parts = database.snapshot(work) if dry_run else database.write(work)
    if removal.removed:
        for holder in removal.consumers:
            audit.record("allocations of", holder.uuid, holder.releases | holder.keeps, holder.keeps or None)
        for member in tree:
            log_deletion(member, parts)
    return removal


def _releases(connection: Connection, root: ProviderRecord) -> tuple[list[Holder], list[Claim]]:
    """What each consumer of the tree gives up, and the claim that leaves it with the rest."""
    uuids = providers.consumers_in(connection, root.id)
    held = claims.read_holdings(connection, uuids)
    elsewhere = {uuid: address.id for uuid, address in held.addresses.items() if address.root_id != root.id}
    pools = overview.passing(connection, list(elsewhere.values()), _IS_POOL, Group())
    holders, remaining = [], []
    for consumer in (held.consumers[uuid] for uuid in uuids):
        kept = {key: amount for key, amount in consumer.amounts.items() if key[0] in elsewhere}
        # A server that nova evacuated holds both its hosts, and runs on the other. Any other is gone, disk and all.
        if all(elsewhere[provider] in pools for provider, _ in kept):
            kept = {}
        releases, keeps = Amounts(), Amounts()
        for (provider, name), amount in sorted(consumer.amounts.items()):
            (keeps if (provider, name) in kept else releases).setdefault(provider, {})[name] = amount
        holders.append(Holder(consumer.uuid, consumer.owner.project_id, releases, keeps))
        remaining.append(Claim(consumer.uuid, kept, consumer.owner))
    return holders, remaining
