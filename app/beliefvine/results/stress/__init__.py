"""The stress test: what a result would be if arcs had other copulas."""
