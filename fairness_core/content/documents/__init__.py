"""Policy documents: read, masked and cut into clauses on this machine. Nothing here sends anything."""

from fairness_core.content.documents.laws import with_provisions
from fairness_core.content.documents.policy import read_document

__all__ = ["read_document", "with_provisions"]
