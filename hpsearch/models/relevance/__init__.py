"""Which inputs matter, asked of any fitted model through its predictions."""

from hpsearch.models.relevance.dropping import DropCheck, drop_check
from hpsearch.models.relevance.effects import main_effects
from hpsearch.models.relevance.importance import relevance

__all__ = ["DropCheck", "drop_check", "main_effects", "relevance"]
