"""The questions of the protocol. Each judges the expert's latest answer to it."""

from beliefvine.protocol.questions.arcs import ArcQuestion
from beliefvine.protocol.questions.base import Kind, Question, Reply, State, question_id, stamp
from beliefvine.protocol.questions.extremes import ExtremesQuestion
from beliefvine.protocol.questions.marginals import QuantileQuestion, StateQuestion, statement

__all__ = [
    "ArcQuestion",
    "ExtremesQuestion",
    "Kind",
    "QuantileQuestion",
    "Question",
    "Reply",
    "State",
    "StateQuestion",
    "question_id",
    "stamp",
    "statement",
]
