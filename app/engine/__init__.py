"""The mathematics of a network. Everything here is pure."""
