import pytest
import sqlalchemy as sa

from placement.db import tables
from placement.db.pipeline import in_one_round_trip

AWKWARD = ["100% %s %(name)s", "'); DELETE FROM traits; --", "back\\slash \U0001f98b"]


def add_traits(connection, names):
    with in_one_round_trip(connection):
        for name in names:
            connection.execute(tables.traits.insert(), {"name": name, "created_at": tables.now()})


def stored(database, names):
    named = sa.select(tables.traits.c.name).where(tables.traits.c.name.in_(names))
    return set(database.read(lambda connection: connection.scalars(named).all()))


def test_text_stays_text_in_statements_that_are_sent_together(client):
    database = client.app.service.database
    database.write(add_traits, AWKWARD)

    assert stored(database, [*AWKWARD, "HW_NUMA_ROOT"]) == {*AWKWARD, "HW_NUMA_ROOT"}


def test_a_later_statement_that_fails_undoes_the_earlier_ones(client):
    database = client.app.service.database
    with pytest.raises(sa.exc.IntegrityError):
        database.write(add_traits, ["CUSTOM_FIRST", "HW_NUMA_ROOT", "CUSTOM_LAST"])

    assert stored(database, ["CUSTOM_FIRST", "CUSTOM_LAST"]) == set()
