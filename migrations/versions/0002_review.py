"""Columns for review, experts' former names and jobs' open ranges, and receipts of requests."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("versions", sa.Column("source", sa.Text(), nullable=True))
    op.add_column("verdicts", sa.Column("lapsed_at", sa.DateTime(), nullable=True))
    op.add_column("comments", sa.Column("version", sa.Integer(), nullable=True))
    op.add_column("comments", sa.Column("edited_at", sa.DateTime(), nullable=True))
    op.add_column("experts", sa.Column("former_names", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("jobs", sa.Column("open_ranges", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "receipts",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_receipts")),
    )
    op.create_index(op.f("ix_receipts_at"), "receipts", ["at"])
