"""Bytes to objects and back, one file a format. Everything here is pure."""
