"""Finding experts' names in text, for coding and for erasure."""

from app.judgement.names.matcher import SOMEONE, Mention, NameMatcher, terms_of
from app.judgement.names.name import Name

__all__ = ["SOMEONE", "Mention", "Name", "NameMatcher", "terms_of"]
