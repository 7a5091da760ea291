"""What a workshop stores."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("models", sa.Column("consensus", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("models", sa.Column("consent_text", sa.Text()))
    op.add_column("models", sa.Column("practice", sa.Text()))
    op.add_column("experts", sa.Column("consents", sa.Text()))
    op.add_column("experts", sa.Column("trials", sa.Text()))
    op.add_column("experts", sa.Column("card_digest", sa.Text()))
    op.create_index("ix_experts_card_digest", "experts", ["card_digest"])
    op.create_table(
        "rooms",
        sa.Column(
            "model_id", sa.Uuid(), sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("stamp", sa.Uuid(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("question", sa.Text()),
        sa.Column("revealed_in", sa.Integer()),
        sa.Column("revealed_count", sa.Integer()),
        sa.Column("log_lengths", sa.JSON(), nullable=False),
        sa.Column("ever_revealed", sa.JSON(), nullable=False),
    )
    op.create_table(
        "attachments",
        sa.Column(
            "model_id", sa.Uuid(), sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
