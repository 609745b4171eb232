"""Providers' names without their letter case, to find them by and to refuse new twins. Stored twins stay."""

import sqlalchemy as sa
from alembic import op

from placement.db.tables import ExactText

revision = "0004"
down_revision = "0003"

_INDEX = "ix_providers_folded_name_twin"


def upgrade() -> None:
    connection = op.get_bind()
    if sa.inspect(connection).has_index("providers", _INDEX):  # the last step, so an interrupted run did them all
        return
    present = {column["name"] for column in sa.inspect(connection).get_columns("providers")}
    for name, kind, default in (("folded_name", ExactText(600), ""), ("twin", sa.Integer(), "0")):
        if name not in present:
            op.add_column("providers", sa.Column(name, kind, nullable=False, server_default=default))
    providers = sa.table("providers", *map(sa.column, ("id", "name", "folded_name", "twin")))
    # One statement gets nearly every name right. The engines disagree beyond ASCII, so the rest are set one by one.
    op.execute(providers.update().values(folded_name=sa.func.lower(providers.c.name), twin=0))
    oldest: dict[str, int] = {}
    corrections = []
    for key, name, lowered, _ in connection.execute(sa.select(providers).order_by(providers.c.id)).all():
        folded = name.casefold()
        twin = 0 if oldest.setdefault(folded, key) == key else key
        if twin or folded != lowered:
            corrections.append({"key": key, "folded_name": folded, "twin": twin})
    if corrections:
        connection.execute(providers.update().where(providers.c.id == sa.bindparam("key")), corrections)
    op.create_index(_INDEX, "providers", ["folded_name", "twin"], unique=True)
