"""Beliefvine: expert elicitation of non-parametric Bayesian belief nets."""
