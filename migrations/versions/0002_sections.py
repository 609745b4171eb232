"""Sections, by which a worker finds the trees that have changed, and a second revision for how each tree is set up.

The column `revision` gets a new name. A worker of an earlier release, which would not revise sections, then fails
to write instead of leaving other workers with stale trees.
"""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SECTIONS = 1021


def upgrade() -> None:
    connection = op.get_bind()
    present = {column["name"] for column in sa.inspect(connection).get_columns("trees")}
    if "revision" in present:
        op.alter_column(
            "trees", "revision", new_column_name="state_revision", existing_type=sa.BigInteger, existing_nullable=False
        )
    for name, kind in (("setup_revision", sa.BigInteger), ("section", sa.Integer)):
        if name not in present:
            op.add_column("trees", sa.Column(name, kind, nullable=False, server_default="0"))
    trees = sa.table("trees", *map(sa.column, ("root_id", "section", "state_revision", "setup_revision")))
    op.execute(trees.update().values(section=trees.c.root_id % _SECTIONS, setup_revision=trees.c.state_revision))
    if not sa.inspect(connection).has_index("trees", "ix_trees_section"):
        op.create_index("ix_trees_section", "trees", ["section"])
    sections = op.create_table(
        "sections",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        if_not_exists=True,
    )
    missing = set(range(_SECTIONS)).difference(connection.scalars(sa.select(sections.c.id)))
    if missing:
        op.bulk_insert(sections, [{"id": number, "revision": secrets.randbits(63)} for number in sorted(missing)])
