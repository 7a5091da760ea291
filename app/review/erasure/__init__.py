"""Erasing an expert's identity: their name, also wherever people typed it."""

from app.review.erasure.identity import erase

__all__ = ["erase"]
