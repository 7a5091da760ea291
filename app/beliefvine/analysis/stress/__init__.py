"""The stress test's work on the graph: which arcs bear on a result, and which of them to change."""
