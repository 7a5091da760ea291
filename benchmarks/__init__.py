"""Timings beside the peers: `uv run --group peers python -m benchmarks [NAME ...]`."""
