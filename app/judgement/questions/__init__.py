"""The questions of the protocol. Each judges the expert's latest answer to it."""

from app.judgement.questions.arcs import ArcQuestion
from app.judgement.questions.base import Kind, Question, State, question_id
from app.judgement.questions.marginals import QuantileQuestion, StateQuestion
from app.judgement.questions.reply import Reply, stamp

__all__ = [
    "ArcQuestion",
    "Kind",
    "QuantileQuestion",
    "Question",
    "Reply",
    "State",
    "StateQuestion",
    "question_id",
    "stamp",
]
