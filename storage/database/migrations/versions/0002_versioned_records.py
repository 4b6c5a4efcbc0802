"""Records carry versions, and a tally has one entry for each column.

No table changes, and stored records are read as they are. The new number keeps an earlier release from opening a
database whose newer records it could not read.
"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
