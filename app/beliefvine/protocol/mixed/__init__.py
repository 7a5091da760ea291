"""What an answer about an arc means where a copula other than the normal one bears on it."""

from beliefvine.protocol.mixed.arc import Corner, MixedArc, invert, mixed_arc
from beliefvine.protocol.mixed.families import Families, families_at, is_mixed

__all__ = ["Corner", "Families", "MixedArc", "families_at", "invert", "is_mixed", "mixed_arc"]
