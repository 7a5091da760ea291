"""Rare events: generated problems with exact answers, and how Beliefvine does on them."""
