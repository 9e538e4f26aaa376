"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_PARENTS = {
    "monitor_id": "monitors",
    "batch_id": "batches",
    "job_id": "jobs",
    "alert_id": "alerts",
    "event_id": "events",
}


def _table(name: str, parents: list[str], unique: list[str], required: dict, optional: dict) -> None:
    op.create_table(
        f"fairness_{name}",
        sa.Column("id", sa.Integer, primary_key=True),
        *(
            sa.Column(
                key,
                sa.Integer,
                sa.ForeignKey(f"fairness_{_PARENTS[key]}.id", ondelete="CASCADE"),
                nullable=False,
                index=True,
            )
            for key in parents
        ),
        *(sa.Column(column, kind, nullable=False) for column, kind in required.items()),
        *(sa.Column(column, kind, index=column in ("finished", "sent")) for column, kind in optional.items()),
        *([sa.UniqueConstraint(*unique)] if unique else []),
    )


def upgrade() -> None:
    text, moment, whole, json = sa.Text, sa.DateTime, sa.Integer, sa.JSON
    # fmt: off
    _table("monitors", [], ["name"],
        {"name": text, "definition": json, "state": json, "scheduled_until": moment, "last_data": moment}, {})
    _table("jobs", ["monitor_id"], ["monitor_id", "due"],
        {"trigger": text, "asked": moment, "attempts": whole}, {"due": moment, "finished": moment, "error": text})
    _table("batches", ["monitor_id"], ["monitor_id", "key"],
        {"key": text, "label": text, "dated": sa.Date, "fingerprint": text, "facts": json}, {})
    _table("runs", ["batch_id", "job_id"], ["batch_id", "revision"],
        {"revision": whole, "recorded": moment, "superseded": sa.Boolean, "digest": text, "summary": json,
         "series": json, "result": sa.LargeBinary}, {})
    _table("alerts", ["monitor_id"], ["uid"],
        {"uid": text, "kind": text, "key": text, "title": text, "text": text, "members": json, "opened": moment},
        {"acknowledged": moment, "closed": moment})
    _table("events", ["alert_id"], [], {"kind": text, "title": text, "text": text, "time": moment}, {"author": text})
    _table("deliveries", ["event_id"], ["event_id", "target"],
        {"target": text, "attempts": whole, "next_try": moment}, {"sent": moment, "ticket": text, "error": text})
    # fmt: on
