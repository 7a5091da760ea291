"""Consent: the team's text, and each expert's decisions on it."""
