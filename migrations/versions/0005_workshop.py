"""What a workshop stores."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("models", sa.Column("consent_text", sa.Text()))
    op.add_column("models", sa.Column("practice", sa.JSON()))
    op.add_column("experts", sa.Column("consents", sa.JSON()))
    op.add_column("experts", sa.Column("trials", sa.JSON()))
