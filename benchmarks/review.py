"""Versions, the report and the archive of a large study, over HTTP."""

NODES, EXPERTS = 200, 20
