"""Comparing the options of a model's choices: the Decide tab and its call."""
