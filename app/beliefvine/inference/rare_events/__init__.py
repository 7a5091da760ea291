"""Integration over events of any rarity, in the standard normal space behind a network.

Sequential Monte Carlo finds the event, and a proposal is fitted to its particles. A fresh
importance sample from that proposal then gives an unbiased probability, with its standard error.
"""
