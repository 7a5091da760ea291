"""From a model and its experts' answers to a network. Everything here is pure."""
