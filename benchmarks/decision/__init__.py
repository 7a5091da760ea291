"""Decisions: their speed beside nested Monte Carlo, and their accuracy on generated problems."""
