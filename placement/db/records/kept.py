"""The workloads of consumers that hold nothing, such as shelved servers."""

from collections.abc import Collection, Mapping
from datetime import timedelta

import sqlalchemy as sa
from msgspec.structs import asdict

from placement.db.bulk import KEYS, rows_for, run_each, run_for
from placement.db.connection.database import LostRace
from placement.db.tables import kept_workloads, now
from placement.objects.claims import Membership

KEPT_FOR = timedelta(days=90)
_EXTRA_EXPIRIES = 100

_uuid, _is_old = kept_workloads.c.consumer_uuid, kept_workloads.c.released_at < sa.bindparam("before")
_IS_AS_READ = (_uuid == sa.bindparam("consumer")) & kept_workloads.c.workload.is_not_distinct_from(
    sa.bindparam("read", type_=kept_workloads.c.workload.type)
)
_TAKE, _KEEP = kept_workloads.delete().where(_IS_AS_READ), kept_workloads.insert()
_OLD = sa.select(_uuid).where(_is_old).order_by(kept_workloads.c.released_at).limit(sa.bindparam("most"))
_EXPIRE = kept_workloads.delete().where(_uuid.in_(KEYS), _is_old)
BY_CONSUMER = sa.select(_uuid, *kept_workloads.c[Membership.__struct_fields__]).where(_uuid.in_(KEYS))


def read(connection: sa.Connection, uuids: Collection[str]) -> dict[str, Membership]:
    return {uuid: Membership(*fields) for uuid, *fields in rows_for(connection, BY_CONSUMER, uuids)}


def replace(connection: sa.Connection, old: Mapping[str, Membership], new: Mapping[str, Membership]) -> None:
    for uuid in sorted(old):
        # No tree guards a consumer that holds nothing, so a rival may have relabelled it since it was read.
        if not connection.execute(_TAKE, {"consumer": uuid, "read": old[uuid].workload}).rowcount:
            raise LostRace
    if new:
        when = now()
        run_each(connection, _KEEP, [{"consumer_uuid": u, "released_at": when, **asdict(new[u])} for u in sorted(new)])
        # Each write clears out more than it adds, so that no daemon is needed.
        before = when - KEPT_FOR
        expired = connection.scalars(_OLD, {"before": before, "most": len(new) + _EXTRA_EXPIRIES}).all()
        run_for(connection, _EXPIRE, expired, before=before)
