"""Readers of other tools' Bayesian networks and influence diagrams, as a model's starting point."""
